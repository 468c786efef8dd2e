import type { Master } from "../audio/master";
import type { Clocks } from "./clocks";
import type { Player } from "./player";

/** What announcements, captures and the like need of the stage. `notify` sends to the outer page. */
export type StageParts = {
  context: AudioContext;
  master: Master;
  player: Player;
  clocks: Clocks;
  notify(method: string, params?: unknown): void;
};
