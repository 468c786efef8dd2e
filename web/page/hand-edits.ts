/** Plays the person's changes: through the daemon when it is there, and otherwise in this page alone. */
import { messageOf } from "../common/peer";
import type { Problem } from "../protocol";
import { addUnsentEdit, greet, whyNotAlone } from "./actions";
import { callTool } from "./link/connection";
import { controller } from "./playback/setup";
import { beatsPerBar } from "./source/metre";
import { connection, failure, head } from "./state";

function fail(problem: Problem): false {
  failure.value = { ...problem, title: "Not played" };
  return false;
}

async function playAlone(code: string): Promise<boolean> {
  const hindrance = whyNotAlone();
  if (hindrance) return fail({ message: hindrance });
  const checked = await controller.check({ code, stage: true, grid_bars: 0 });
  if (checked.failure) return fail(checked.failure);
  addUnsentEdit(code);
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
