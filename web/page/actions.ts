/** What the person does. Through the daemon when it is there; and when it is not, it is told later. */
import { messageOf } from "../common/peer";
import type { Problem } from "../common/protocol";
import * as conductor from "./conductor";
import { callTool, handlers, notify } from "./link";
import { served } from "./secrets";
import { connection, failure, head, playback } from "./state";

const UNSENT = "unsent edits";
let stoppedAlone = false;
let wasStandby = false;

const unsentEdits = (): string[] => JSON.parse(localStorage.getItem(UNSENT) ?? "[]");

function fail(problem: Problem): false {
  failure.value = { ...problem, title: "Not played" };
  return false;
}

async function playAlone(code: string): Promise<boolean> {
  const epoch = conductor.epoch;
  const checked = await conductor.check({ code, stage: true });
  if (checked.failure) return fail(checked.failure);
  localStorage.setItem(UNSENT, JSON.stringify([...unsentEdits(), code]));
  const beats_per_bar = head.value?.beats_per_bar ?? 4;
  await conductor.take({
    version: 0,
    epoch,
    every_bars: 0,
    from_bar: 0,
    glide_bars: 0,
    fade_bars: 0,
    beats_per_bar,
  });
  head.value = { version: 0, code, label: null, origin: "hand", beats_per_bar };
  stoppedAlone = false;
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
  conductor.stop(conductor.epoch + 1);
  callTool("stop").catch(() => {
    stoppedAlone = true;
  });
}

/** `claim` takes the music over from the tab that has it. */
export function greet(claim = false): void {
  const edits = unsentEdits();
  notify("hello", {
    playback: playback.value,
    edits,
    stopped: stoppedAlone,
    claim,
    standby: wasStandby,
    build: served("build"),
  });
}

Object.assign(handlers, {
  role({ active }: { active: boolean }) {
    connection.value = active ? "active" : "standby";
    wasStandby = !active;
    if (active) conductor.stage.tell("linked");
    else conductor.stop(conductor.epoch);
  },
  /** The daemon has stored this many of the unsent edits, the last as `version`. */
  stored({ edits, version }: { edits: number; version: number | null }) {
    localStorage.setItem(UNSENT, JSON.stringify(unsentEdits().slice(edits)));
    stoppedAlone = false;
    if (version) conductor.renumber(version);
  },
  claim: () => greet(true),
  reload: () => void setTimeout(() => location.reload()),
});
