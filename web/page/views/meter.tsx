/** A level meter. It moves by a transform alone, so it causes neither layout nor a render. */
import { useEffect, useRef } from "preact/hooks";
import type { Pulse } from "../../common/sandbox-messages";
import { pulse } from "../state";

const FALL_DB_A_SECOND = 50;

type Props = { read(pulse: Pulse): number | undefined; least: number; most: number };

export const decibels = (gain: number) => 20 * Math.log10(gain);

export function Meter({ read, least, most }: Props) {
  const cover = useRef<HTMLElement>(null);
  const latestRead = useRef(read);
  latestRead.current = read;
  useEffect(() => {
    let [shown, then] = [least, 0];
    return pulse.subscribe((now) => {
      const fallen = shown - (FALL_DB_A_SECOND * (now.at - then)) / 1000;
      shown = Math.min(Math.max(decibels(Math.abs(latestRead.current(now) ?? 0)), fallen, least), most);
      then = now.at;
      cover.current?.style.setProperty("--dark", ((most - shown) / (most - least)).toFixed(2));
    });
  }, [least, most]);
  return (
    <span class="meter">
      <i ref={cover} />
    </span>
  );
}
