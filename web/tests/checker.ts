/** The checker's own code in Node, and every gesture that the page offers for a piece. */
import "../checker/no-dom";
import { setCpsFunc, setTime } from "@strudel/core";
import { setAudioContext } from "@strudel/webaudio";
import { compare } from "../checker/compare";
import { trial } from "../checker/trial";
import type { Compiled, Listed } from "../common/sandbox-messages";
import { type Track, tracksOf } from "../common/tracks";
import { effectsOf, levelOf, withEffect, withLevel } from "../page/source/levels";
import { stepped, stepsInOctave, type Word, withRest, withStep, wordOf, wordsOf } from "../page/source/notes";
import { travelOf } from "../page/source/numbers";
import { withMute, withSolo } from "../page/source/switches";
import type { Edit } from "../page/text/changes";
import { inert } from "../strudel/inert";
import { installScope } from "../strudel/scope";

export const outputs: Compiled["outputs"] = [
  { method: "midi", target: "name" },
  { method: "sc", target: "pattern" },
  { method: "osc", target: "none" },
];

export async function startChecker(): Promise<void> {
  // A list of samples changes no event.
  globalThis.fetch = async () => Response.json({});
  setAudioContext(inert);
  setTime(() => 0);
  setCpsFunc(() => 0.5);
  await installScope();
}

/** Undefined if the code does not run. */
export async function listed(code: string, bars = 4) {
  const found = await trial({ code, from_bar: 0, listed_bars: bars, with_muted: true, outputs }, () => {});
  return found.ok ? found : undefined;
}

export async function objectionTo(before: string, { code, claim }: Edit): Promise<string | undefined> {
  return claim && compare({ before, after: code, claim, from_bar: 0, outputs }, () => {});
}

export type Offer = { name: string; edit: Edit; track: Track; word?: Word; event?: Listed };

export async function offersIn(code: string): Promise<Offer[]> {
  const offers: (Omit<Offer, "edit"> & { edit?: Edit })[] = [];
  const [events, words] = [(await listed(code))?.events ?? [], new Set<Word>()];
  for (const track of tracksOf(code) ?? []) {
    offers.push(
      { name: "fader", track, edit: withLevel(code, track, levelOf(code, track) / 2) },
      { name: "mute", track, edit: withMute(code, track, !track.muted) },
      { name: "solo", track, edit: withSolo(code, track, !track.solo) },
    );
    for (const { id, name, range, written } of effectsOf(code, track)) {
      if (!written) continue;
      const { steps, stepOf, valueAt } = travelOf(range, written.value);
      const step = stepOf(written.value);
      offers.push({
        name,
        track,
        edit: withEffect(code, track, id, valueAt(step < steps ? step + 1 : step - 1)),
      });
    }
    for (const event of events.filter((each) => each.track === track.name)) {
      const word = wordOf(wordsOf(code), event);
      if (!word || words.has(word)) continue;
      words.add(word);
      const about = { track, word, event };
      offers.push({ name: "rest", ...about, edit: withRest(code, word) });
      if (!stepped(word, 1)) continue;
      offers.push(
        { name: "up", ...about, edit: withStep(code, word, 1) },
        { name: "octave", ...about, edit: withStep(code, word, stepsInOctave(word, event) ?? 7, 12) },
      );
    }
  }
  return offers.filter((offer): offer is Offer => !!offer.edit && offer.edit.code !== code);
}
