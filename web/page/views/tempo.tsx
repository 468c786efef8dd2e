/** The box that sets the tempo. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { SLOWEST_CPS } from "../../common/tempo-limits";
import { attempt } from "../notices";
import { tryOut } from "../playback/checker";
import { head, pulse } from "../state";
import { closeBox, withFields } from "./floating";

/** The most that the daemon's `set_tempo` takes. */
const FASTEST_BPM = 2000;

export const bpmOf = (cps: number, beats: number) => Number((cps * 60 * beats).toFixed(1));

/** A stopped piece's tempo may be any expression, so only running its code tells it. */
async function writtenBpm(): Promise<number | undefined> {
  const piece = head.peek();
  const trial = piece && (await tryOut({ code: piece.code, from_bar: 0 }).catch(() => undefined));
  return piece && trial?.ok ? bpmOf(trial.cps, piece.beats_per_bar) : undefined;
}

const send = withFields(async ({ bpm, glide = 0 }) => {
  closeBox();
  await attempt("Tempo not changed", "set_tempo", { bpm: Number(bpm), glide_bars: Number(glide) });
});

export function TempoForm() {
  const [{ bar, cps, beats }] = useState(pulse.peek());
  const isPlaying = bar !== null;
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    // It is selected, so that typing replaces it. What the person has typed meanwhile stays.
    const offer = (bpm: number | undefined) => {
      if (!bpm || !field.current || field.current.value) return;
      field.current.value = String(bpm);
      if (document.activeElement === field.current) field.current.select();
    };
    if (isPlaying) offer(bpmOf(cps, beats));
    else writtenBpm().then(offer);
  }, [isPlaying, cps, beats]);
  const slowest = Math.ceil(SLOWEST_CPS * 60 * (head.value?.beats_per_bar ?? beats));
  return (
    <form class="form" onSubmit={send}>
      <h2>Tempo</h2>
      <label>
        BPM{" "}
        <input
          ref={field}
          name="bpm"
          type="number"
          min={slowest}
          max={FASTEST_BPM}
          step="any"
          required
          onFocus={({ currentTarget }) => currentTarget.select()}
        />
      </label>
      <label>
        Glide, in bars
        <input name="glide" type="number" min={0} max={256} defaultValue={0} disabled={!isPlaying} />
      </label>
      <button type="submit">Set tempo</button>
    </form>
  );
}
