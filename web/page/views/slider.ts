/** A range input whose move, by pointer or by held keys, ends as one gesture. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";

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
