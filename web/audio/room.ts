/** The settings of a reverb, and how Strudel compares them. */

/** An event's reverb controls. `ir` is a sample that serves as the impulse response. */
export type Room = {
  size?: number;
  fade?: number;
  lp?: number;
  dim?: number;
  ir?: AudioBuffer;
  irspeed?: number;
  irbegin?: number;
};
export type FullRoom = Room & Required<Pick<Room, "size" | "fade" | "lp" | "dim">>;

const NUMBERS = ["size", "fade", "lp", "dim", "irspeed", "irbegin"] as const;

export function withDefaults({ size = 2, fade = 0.1, lp = 15_000, dim = 1000, ...rest }: Room): FullRoom {
  return { size, fade, lp, dim, ...rest };
}

/** Strudel's rule: an event accepts the reverb that is there unless it names a different value. */
export function accepts(asked: Room, room: Room): boolean {
  return asked.ir === room.ir && NUMBERS.every((key) => asked[key] === undefined || asked[key] === room[key]);
}

export const sameRoom = (one: Room, other: Room) => accepts(one, other) && accepts(other, one);
