/** A level meter. It moves by a transform alone, so it causes neither layout nor a render. */
import { useEffect, useRef } from "preact/hooks";
import type { Pulse } from "../../common/sandbox-messages";
import { pulse } from "../state";

const FALL_DB_A_SECOND = 50;
/** Each move makes the browser draw a frame, so a move of less than this share of the scale is left out. */
const LEAST_MOVE = 0.03;

type Props = { read(pulse: Pulse): number | undefined; least: number; most: number };

export const decibels = (gain: number) => 20 * Math.log10(gain);

export function Meter({ read, least, most }: Props) {
  const cover = useRef<HTMLElement>(null);
  const latestRead = useRef(read);
  latestRead.current = read;
  useEffect(() => {
    let [shown, then, drawn] = [least, 0, Number.NaN];
    return pulse.subscribe((now) => {
      const fallen = shown - (FALL_DB_A_SECOND * (now.at - then)) / 1000;
      shown = Math.min(Math.max(decibels(Math.abs(latestRead.current(now) ?? 0)), fallen, least), most);
      then = now.at;
      const dark = (most - shown) / (most - least);
      if (dark > 0 && dark < 1 && Math.abs(dark - drawn) < LEAST_MOVE) return;
      drawn = dark;
      cover.current?.style.setProperty("--dark", dark.toFixed(2));
    });
  }, [least, most]);
  return (
    <span class="meter">
      <i ref={cover} />
    </span>
  );
}
