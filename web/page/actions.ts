/** What the person does. Through the daemon when it is there; and when it is not, it is told later. */
import { callTool, type Handlers, notify } from "./link/connection";
import { isOwnBrowser, served } from "./link/secrets";
import { clearChangeBanners } from "./notices";
import { clearPulse, showPlayback } from "./playback/mirror";
import { controller, stage } from "./playback/setup";
import { connection, isStandby } from "./state";

const UNSENT = "unsent edits";
let daemonId: string | null = null;

export const unsentEdits = (): string[] => JSON.parse(localStorage.getItem(UNSENT) ?? "[]");

export function addUnsentEdit(code: string): void {
  localStorage.setItem(UNSENT, JSON.stringify([...unsentEdits(), code]));
}

/** Why this tab must not play a change by itself while the daemon is away. */
export function whyNotAlone(): string | undefined {
  return isStandby.peek() ? "Backline is away, and the music is in another tab. Play it there." : undefined;
}

/** The page falls silent first, and does not wait for anyone. */
export function stop(): void {
  controller.stopByPerson();
  clearChangeBanners();
  callTool("stop").catch(() => {}); // a daemon that is away learns of it from the next greeting
}

/** `claim` takes the music over from the tab that has it. */
export function greet(claim = false): void {
  const edits = unsentEdits();
  notify("hello", {
    playback: controller.playback,
    edits,
    stopped: controller.hasUntoldStop,
    claim,
    standby: isStandby.peek(),
    daemon_id: daemonId,
    build: served("build"),
    own_browser: isOwnBrowser,
  });
}

export const tabHandlers = {
  role({ active, daemon_id, epoch, missed_stop }) {
    daemonId = daemon_id;
    connection.value = active ? "active" : "standby";
    if (active && isStandby.peek()) {
      showPlayback(controller.playback);
      clearPulse();
    }
    isStandby.value = !active;
    controller.setEpoch(epoch, missed_stop);
    if (active) stage.measureClock();
    else controller.stop();
  },
  stored({ edits, version }) {
    localStorage.setItem(UNSENT, JSON.stringify(unsentEdits().slice(edits)));
    controller.renumber(version);
  },
  claim: () => greet(true),
  reload: () => void setTimeout(() => location.reload()),
} satisfies Partial<Handlers>;
