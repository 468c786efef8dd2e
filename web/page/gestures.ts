/** A control's edits of the text. They are played in order, each on the result of the one before. */
import { computed, effect, signal } from "@preact/signals";
import { view } from "./editor/editor";
import { changesBetween } from "./editor/merge";
import { typed } from "./editor/typed";
import { play } from "./hand-edits";
import { notice } from "./notices";
import { controller } from "./playback/setup";
import { head, playback } from "./state";

export type Gesture = {
  label: string;
  /** Undefined if what it edits is not in this code. */
  edit(code: string): string | undefined;
  /** For an edit that sets a control outright. A later one takes its place in the queue. */
  control?: string;
};

const LONGEST_TITLE = 120;
const LONGEST_LABEL = 200;
const SEPARATOR = " · ";
const MOST_TRIES = 3;

const queue = signal<(Gesture & { done: PromiseWithResolvers<void> })[]>([]);
const hasMusic = computed(() => playback.value.version !== null || playback.value.waiting !== null);

/** The text that the controls stand for. No control starts the music: without any, they edit as typing does. */
export const source = computed(() => (hasMusic.value ? (head.value?.code ?? "") : typed.value));

/** `source` with the controls where the person has put them, so that none jumps back while it is checked. */
export const intended = computed(() =>
  queue.value.reduce((code, { control, edit }) => (control && edit(code)) || code, source.value),
);

/** The head version's label, less what a gesture added to it. */
export const pieceTitle = computed(() => {
  const label = head.value?.label ?? "";
  return head.value?.origin === "hand" ? (label.split(SEPARATOR)[0] ?? "") : label;
});

/** Whether gestures are held back, since playing one now would bring a waiting change in early. */
export const heldBack = computed(() => queue.value.length > 0 && playback.value.waiting !== null);

async function waitingChangeLands(): Promise<void> {
  const landed = Promise.withResolvers<void>();
  const dispose = effect(() => void (playback.value.waiting || landed.resolve()));
  await landed.promise;
  dispose();
}

async function perform({ label, edit }: Gesture): Promise<void> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    await waitingChangeLands();
    // The controller forgets its versions at a stop, some moments before the stage confirms it.
    const playing = hasMusic.value && controller.latest !== undefined;
    const before = playing ? source.value : typed.value;
    const after = edit(before);
    if (after === undefined) {
      notice.value = {
        title: "Not changed",
        text: `The code has moved on, so this was left out: ${label}.`,
        bad: true,
      };
    }
    if (after === undefined || after === before) return;
    if (!playing) return view.dispatch({ changes: changesBetween(before, after) });
    const base = head.value?.version;
    const title = [...pieceTitle.value].slice(0, LONGEST_TITLE).join("") || "Untitled";
    const whole = [...(title + SEPARATOR + label)].slice(0, LONGEST_LABEL).join("");
    // If someone else's change came first, the gesture is made again on top of it.
    if ((await play(after, { label: whole })) || head.value?.version === base) return;
  }
}

async function drain(): Promise<void> {
  for (let next = queue.value[0]; next; next = queue.value[0]) {
    await perform(next).catch(reportError);
    queue.value = queue.value.slice(1);
    next.done.resolve();
  }
}

/** Resolves once the gesture has been played, or has failed and said so. */
export function gesture(made: Gesture): Promise<void> {
  const waiting = queue.value;
  const outdone = made.control && waiting.length > 1 && waiting.at(-1)?.control === made.control;
  const done = (outdone && waiting.at(-1)?.done) || Promise.withResolvers<void>();
  queue.value = [...(outdone ? waiting.slice(0, -1) : waiting), { ...made, done }];
  if (!waiting.length) drain();
  return done.promise;
}
