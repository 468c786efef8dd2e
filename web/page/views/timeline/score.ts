/** The events of the bars in view, from a trial in the checker's workers: the audio thread does no more work. */
import { computed, effect, signal } from "@preact/signals";
import { messageOf } from "../../../common/peer";
import type { Listed } from "../../../common/sandbox-messages";
import { source } from "../../gestures";
import { hasSpare, tryOut } from "../../playback/checker";
import { type Word, wordOf, wordsOf } from "../../source/notes";
import { type Track, tracksOf } from "../../source/tracks";
import { pulse } from "../../state";

export const BARS = 4;
/** Long enough that typing, or a run of gestures, causes one trial and not many. */
const SETTLE_MILLISECONDS = 80;

export type Step = Listed & { word?: Word };
/** `steps` are by track id, in order of time and pitch. */
type Score = { code: string; steps: Map<string, Step[]>; failure?: string };

export const firstBar = computed(() => Math.floor(Math.max(pulse.value.bar ?? 0, 0) / BARS) * BARS);
export const score = signal<Score | null>(null);

function stepsOf(code: string, events: Listed[], tracks: Track[]): Map<string, Step[]> {
  const words = wordsOf(code);
  const ids = new Map(tracks.map(({ name, id }) => [name, id]));
  const steps = events.map((event) => ({ ...event, word: wordOf(words, event) }));
  steps.sort((a, b) => a.begin - b.begin || (a.note ?? 0) - (b.note ?? 0));
  return Map.groupBy(steps, ({ track }) => ids.get(track) ?? track);
}

/** It takes in the following bars too, so that the page turns without a wait. */
async function scoreOf(code: string, from_bar: number): Promise<Score> {
  const tracks = tracksOf(code);
  try {
    if (!tracks?.length) return { code, steps: new Map() };
    const trial = await tryOut({ code, from_bar, listed_bars: 2 * BARS });
    if (!trial.ok) throw new Error(trial.failure.message);
    return { code, steps: stepsOf(code, trial.events, tracks) };
  } catch (error) {
    return { code, steps: new Map(), failure: messageOf(error) };
  }
}

/** Keeps `score` up to date until the function that it returns is called. */
export function followScore(): () => void {
  const dispose = effect(() => {
    const [code, bar] = [source.value, firstBar.value];
    let wanted = true;
    let timer = setTimeout(async function look() {
      if (document.hidden || !hasSpare()) {
        timer = setTimeout(look, SETTLE_MILLISECONDS);
        return;
      }
      const found = await scoreOf(code, bar);
      if (wanted) score.value = found;
    }, SETTLE_MILLISECONDS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  });
  return () => {
    dispose();
    score.value = null;
  };
}
