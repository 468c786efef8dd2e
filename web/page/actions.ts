/** What the person does. Through the daemon when it is there; and when it is not, it is told later. */
import { messageOf } from "../common/peer";
import type { Problem } from "../protocol";
import { callTool, type Handlers, notify } from "./link/connection";
import { isOwnBrowser, served } from "./link/secrets";
import { controller, stage } from "./playback/setup";
import { beatsPerBar } from "./source/metre";
import { connection, failure, head } from "./state";

const UNSENT = "unsent edits";
let daemonId: string | null = null;
let wasStandby = false;

const unsentEdits = (): string[] => JSON.parse(localStorage.getItem(UNSENT) ?? "[]");

function fail(problem: Problem): false {
  failure.value = { ...problem, title: "Not played" };
  return false;
}

async function playAlone(code: string): Promise<boolean> {
  const checked = await controller.check({ code, stage: true, grid_bars: 0 });
  if (checked.failure) return fail(checked.failure);
  localStorage.setItem(UNSENT, JSON.stringify([...unsentEdits(), code]));
  const beats_per_bar = beatsPerBar(code);
  const atOnce = { every_bars: 0, from_bar: 0, glide_bars: 0, fade_bars: 0 };
  await controller.activate({ version: 0, ...atOnce, beats_per_bar, join: null });
  head.value = { version: 0, code, label: null, origin: "hand", beats_per_bar };
  if (connection.value === "active") greet(); // the daemon came back meanwhile
  return true;
}

/** Plays code as a hand edit of the head version. Resolves to whether it took over. */
export async function play(
  code: string,
  options: { label?: string; at?: "now" | "bar" } = {},
): Promise<boolean> {
  try {
    if (connection.value === "connecting") return await playAlone(code);
    const { data, failed } = await callTool("set_code", {
      code,
      base: head.value?.version || undefined,
      ...options,
    });
    return !failed || fail({ ...data, message: data.error });
  } catch (error) {
    return fail({ message: messageOf(error) });
  }
}

/** The page falls silent first, and does not wait for anyone. */
export function stop(): void {
  controller.stopByPerson();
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
    standby: wasStandby,
    daemon_id: daemonId,
    build: served("build"),
    own_browser: isOwnBrowser,
  });
}

export const tabHandlers = {
  role({ active, daemon_id, epoch, missed_stop }) {
    daemonId = daemon_id;
    connection.value = active ? "active" : "standby";
    wasStandby = !active;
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
