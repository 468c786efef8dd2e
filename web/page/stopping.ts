/** The person's Stop. It reaches the tab that plays through the daemon and, in case that is away, directly. */
import { within } from "../common/peer";
import { callTool } from "./link/connection";
import { clearChangeBanners, notice } from "./notices";
import { showSilence } from "./playback/mirror";
import { controller } from "./playback/setup";
import { isStale, isStandby } from "./state";

/** A little longer than the daemon waits for its own confirmations. */
const CONFIRM_MILLISECONDS = 2500;
const UNREACHED = {
  title: "Not stopped",
  text: "Backline is away, and no tab of this browser has the music. If you still hear it, stop it in the window that plays it.",
  bad: true,
  ofChange: true,
};

/** `epoch` is the daemon's count of stops, as the sender knew it. */
type Word = { says: "stop"; epoch: number } | { says: "silent" };

const otherTabs = new BroadcastChannel("stop");
let silence = Promise.withResolvers<true>();

const tellOtherTabs = (word: Word) => otherTabs.postMessage(word);

async function stopHere(): Promise<void> {
  await controller.stopByPerson();
  if (!isStandby.peek()) tellOtherTabs({ says: "silent" });
}

function noteSilence(): void {
  silence.resolve(true);
  silence = Promise.withResolvers();
  if (notice.peek() === UNREACHED) notice.value = null;
}

otherTabs.onmessage = ({ data: word }: MessageEvent<Word>) => {
  if (word.says === "silent") {
    noteSilence();
    if (isStandby.peek() && isStale.peek()) showSilence();
  } else if (!isStandby.peek() && word.epoch >= controller.playback.epoch) {
    // With a higher epoch, the daemon has carried out this stop here already.
    stopHere();
  }
};

async function stopRig(): Promise<void> {
  const { data } = await callTool<{ unconfirmed?: Record<string, string> }>("stop");
  noteSilence();
  if (!data.unconfirmed) return;
  const doubts = Object.entries(data.unconfirmed).map(([part, doubt]) => `${part}: ${doubt}`);
  notice.value = { title: "Something may still sound", text: doubts.join("\n"), bad: true };
}

/** The page falls silent first, and does not wait for anyone. */
export async function stop(): Promise<void> {
  const confirmed = silence.promise;
  clearChangeBanners();
  stopHere();
  stopRig().catch(() => {}); // a daemon that is away learns of it from the next greeting
  if (!isStandby.peek()) return;
  tellOtherTabs({ says: "stop", epoch: controller.playback.epoch });
  if (!(await within(CONFIRM_MILLISECONDS, confirmed))) notice.value = UNREACHED;
}
