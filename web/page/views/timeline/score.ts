/** The events of the bars in view, from a trial in the checker's workers: the audio thread does no more work. */
import { computed, effect, signal } from "@preact/signals";
import { messageOf } from "../../../common/peer";
import type { Listed } from "../../../common/sandbox-messages";
import { source } from "../../draft";
import { hasSpare, tryOut } from "../../playback/checker";
import { tracksIn, wordsIn } from "../../source/addresses";
import { wordOf } from "../../source/notes";
import { pulse } from "../../state";
import type { Outline } from "../../text/blocks";
import { forPerson } from "../../wording";
import { BARS, type Step } from "./layout";

/** Long enough that typing, or a run of gestures, causes one trial and not many. */
const SETTLE_MILLISECONDS = 80;

/** `steps` are by track id, in order of time and pitch. */
type Score = { text: Outline; steps: Map<string, Step[]>; failure?: string };

/** The first of the bars that the music is in. */
export const playingBar = computed(() => Math.floor(Math.max(pulse.value.bar ?? 0, 0) / BARS) * BARS);
/** Where the person has paged to, or holds the view. */
export const heldBar = signal<number | null>(null);
/** The view also holds still under a note that is being dragged. */
export const draggedBar = signal<number | null>(null);
export const firstBar = computed(() => heldBar.value ?? draggedBar.value ?? playingBar.value);
export const score = signal<Score | null>(null);

function stepsOf(text: Outline, events: Listed[]): Map<string, Step[]> {
  const words = new Map(wordsIn(text).map((word) => [word.from, word]));
  const ids = new Map(tracksIn(text)?.map(({ name, id }) => [name, id]));
  const steps = events.map((event) => ({ ...event, word: wordOf(words, event) }));
  steps.sort((a, b) => a.begin - b.begin || (a.note ?? 0) - (b.note ?? 0));
  return Map.groupBy(steps, ({ track }) => ids.get(track) ?? track);
}

/** It takes in the following bars too, so that the page turns without a wait. */
async function scoreOf(text: Outline, from_bar: number): Promise<Score> {
  try {
    if (!tracksIn(text)?.length) return { text, steps: new Map() };
    const trial = await tryOut({ code: text.text, from_bar, listed_bars: 2 * BARS, with_muted: true });
    if (!trial.ok) throw new Error(trial.failure.message);
    return { text, steps: stepsOf(text, trial.events) };
  } catch (error) {
    return { text, steps: new Map(), failure: forPerson(messageOf(error)) };
  }
}

/** Keeps `score` up to date until the function that it returns is called. */
export function followScore(): () => void {
  const dispose = effect(() => {
    const [text, bar] = [source.value, firstBar.value];
    let wanted = true;
    let timer = setTimeout(async function look() {
      if (document.hidden || !hasSpare()) {
        timer = setTimeout(look, SETTLE_MILLISECONDS);
        return;
      }
      const found = await scoreOf(text, bar);
      if (wanted) score.value = found;
    }, SETTLE_MILLISECONDS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  });
  return () => {
    dispose();
    score.value = heldBar.value = draggedBar.value = null;
  };
}
