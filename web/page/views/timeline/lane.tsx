/** One track's events. The chosen one can be moved in pitch or made a rest, by pointer or by key. */
import { computed, signal, useComputed, useSignal } from "@preact/signals";
import { useMemo, useRef } from "preact/hooks";
import { gesture, intended } from "../../gestures";
import { hasFlats, noteName, stepped, type Word, withRest, withStep } from "../../source/notes";
import { lineAt } from "../../source/syntax";
import type { Track } from "../../source/tracks";
import { hueOf } from "../hues";
import { point, pointAtTrack } from "../pointing";
import { Switches } from "../switches";
import { type Block, blockAt, layOut, outline } from "./layout";
import { BARS, firstBar, type Step, score } from "./score";

const PIXELS_A_STEP = 8;
const OCTAVE = { note: 12, n: 7, sound: 0 };

/** By its word and its time within the view, so that it lasts through an edit and a turn of the page. */
const choice = signal<{ track: Track; address?: string; offset: number; name: string } | null>(null);

const nameOf = ({ note, sound, word }: Step) =>
  note === undefined ? (sound ?? "event") : noteName(note, hasFlats(word?.phrase ?? ""));

export const chosen = computed(() => {
  if (!choice.value) return undefined;
  const { track, address, offset, name } = choice.value;
  const alike = (score.value?.steps.get(track.id) ?? []).filter(
    (step) =>
      step.begin >= firstBar.value &&
      step.begin < firstBar.value + BARS &&
      (address ? step.word?.address === address : nameOf(step) === name),
  );
  const step = alike.find(({ begin }) => begin - firstBar.value >= offset - 1e-9) ?? alike[0];
  return step && { track, step, name: nameOf(step) };
});

export function move(track: Track, word: Word, steps: number): void {
  if (!steps || stepped(word, steps) === undefined) return;
  const label = `${track.title} note ${steps > 0 ? "up" : "down"} ${Math.abs(steps)}`;
  gesture({ label, edit: (code) => withStep(code, word.address, steps) });
}

export function makeRest(track: Track, word: Word): void {
  gesture({ label: `${track.title} rest for ${word.text}`, edit: (code) => withRest(code, word.address) });
}

const percent = (share: number) => `${100 * share}%`;

export function Lane({ track, index }: { track: Track; index: number }) {
  const [steps, bar] = [score.value?.steps.get(track.id), firstBar.value];
  const { blocks, rows } = useMemo(() => layOut(steps ?? [], bar), [steps, bar]);
  const step = useComputed(() => (chosen.value?.track.id === track.id ? chosen.value.step : undefined)).value;
  const block = blocks.find((each) => each.step === step);
  const word = step?.word;
  const notes = useRef<HTMLDivElement>(null);
  const drag = useSignal<{ from: number; steps: number } | null>(null);

  function choose(next: Block | undefined): void {
    const { step } = next ?? {};
    choice.value = step
      ? { track, address: step.word?.address, offset: step.begin - bar, name: nameOf(step) }
      : null;
  }

  const under = (event: MouseEvent) =>
    blockAt(blocks, (notes.current as Element).getBoundingClientRect(), event);

  function onPointerDown(event: PointerEvent): void {
    const found = under(event);
    choose(found);
    if (event.button || !found?.step.word) return;
    notes.current?.setPointerCapture(event.pointerId);
    drag.value = { from: event.clientY, steps: 0 };
  }

  function onPointerMove({ clientY }: PointerEvent): void {
    if (drag.value)
      drag.value = { ...drag.value, steps: Math.trunc((drag.value.from - clientY) / PIXELS_A_STEP) };
  }

  function onKeyDown(event: KeyboardEvent): void {
    const along = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const up = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (along) {
      // After a rest nothing is chosen, and the way goes on from where it was.
      const from = choice.value?.track.id === track.id ? choice.value.offset + bar : bar;
      const next = Math.max(
        blocks.findIndex((each) => each.step.begin >= from),
        0,
      );
      choose(blocks.at((block ? blocks.indexOf(block) + along : next + Math.min(along, 0)) % blocks.length));
    } else if (up && word) {
      if (!event.repeat) move(track, word, up * (event.shiftKey ? OCTAVE[word.role] : 1));
    } else if (word && ["Delete", "Backspace"].includes(event.key)) makeRest(track, word);
    else return;
    event.preventDefault();
  }

  function onContextMenu(event: MouseEvent): void {
    const [code, pointed] = [score.value?.code ?? "", chosen.value];
    if (pointed?.track.id !== track.id) return;
    const { word, begin } = pointed.step;
    const text = word && word.text !== pointed.name ? `${pointed.name}, written ${word.text}` : pointed.name;
    const line = lineAt(code, word?.from ?? track.from);
    const anchor = notes.current?.querySelector(".chosen")?.getBoundingClientRect();
    point(event, { kind: "note", text, track: track.title, line, bar: Number(begin.toFixed(3)) }, anchor);
  }

  const dragged = word && drag.value?.steps ? stepped(word, drag.value.steps) : undefined;
  return (
    <fieldset
      class={track.heard ? "lane" : "lane silent"}
      style={`${hueOf(index)}; --rows: ${rows}`}
      aria-label={track.title}
      data-track={track.title}
      onContextMenu={(event) => pointAtTrack(event, intended.value, track)}
    >
      <div class="lane-head">
        <h3 title={track.title}>{track.title}</h3>
        <Switches track={track} />
      </div>
      <div
        ref={notes}
        class="notes"
        role="application"
        aria-label={`Notes of ${track.title}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the arrow keys
        tabIndex={0}
        onPointerUp={() => word && drag.value && move(track, word, drag.value.steps)}
        onLostPointerCapture={() => (drag.value = null)}
        {...{ onPointerDown, onPointerMove, onKeyDown, onContextMenu }}
      >
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
          <path class="fixed" d={outline(blocks.filter(({ step }) => !step.word))} />
          <path class="editable" d={outline(blocks.filter(({ step }) => step.word))} />
          {word && <path class="alike" d={outline(blocks.filter(({ step }) => step.word === word))} />}
        </svg>
        {block && (
          <i
            class="chosen"
            style={{
              left: percent(block.x),
              top: percent(block.y),
              width: percent(block.width),
              height: percent(block.height),
              translate: `0 ${dragged ? -(drag.value?.steps ?? 0) * PIXELS_A_STEP : 0}px`,
            }}
          >
            {dragged && <b>{dragged}</b>}
          </i>
        )}
      </div>
    </fieldset>
  );
}
