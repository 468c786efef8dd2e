/** A range input whose move, by pointer or by held keys, ends as one gesture. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { type Range, travelOf } from "../source/numbers";

type Moves = { onMove?(position: number): void; onEnd(position: number): void };

/** `moved` is where the control is while it is held, and null otherwise. */
export function useSlider(position: number, { onMove, onEnd }: Moves) {
  const moved = useSignal<number | null>(null);
  const keyIsDown = useRef(false);
  function end(): void {
    keyIsDown.current = false;
    if (moved.value !== null) onEnd(moved.value);
    moved.value = null;
  }
  // A control that goes while it is held, as when the view changes, ends its move like any other.
  const latestEnd = useRef(end);
  latestEnd.current = end;
  useEffect(() => () => latestEnd.current(), []);
  return {
    moved,
    props: {
      value: moved.value ?? position,
      onInput({ currentTarget }: { currentTarget: HTMLInputElement }) {
        moved.value = currentTarget.valueAsNumber;
        onMove?.(moved.value);
      },
      onKeyDown() {
        keyIsDown.current = true;
      },
      onChange: () => keyIsDown.current || end(),
      onKeyUp: end,
      // A drag that comes back to where it began fires no change.
      onPointerUp: end,
      onBlur: end,
    },
  };
}

/** A slider for a number in the text. `value` is where it is held, or else that number. */
export function useTravel(range: Range, written: number, { onMove, onEnd }: Moves) {
  // The range holds still under the person's own moves. A value from anywhere else is the new home.
  const known = useRef({ home: written, own: new Set([written]) });
  if (!known.current.own.has(written)) known.current = { home: written, own: new Set([written]) };
  const { steps, stepOf, valueAt } = travelOf(range, known.current.home);
  const { moved, props } = useSlider(stepOf(written), {
    onMove: (step) => onMove?.(valueAt(step)),
    onEnd(step) {
      known.current.own.add(valueAt(step));
      onEnd(valueAt(step));
    },
  });
  return {
    value: moved.value === null ? written : valueAt(moved.value),
    share: (moved.value ?? stepOf(written)) / steps,
    props: { max: steps, ...props },
  };
}
