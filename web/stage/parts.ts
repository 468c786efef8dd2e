import type { Master } from "../audio/master";
import type { Clocks } from "./clocks";
import type { Player } from "./player";

/** What the parts of the frame besides the music work with. `notify` goes to the page's `stageHandlers`. */
export type StageParts = {
  context: AudioContext;
  master: Master;
  player: Player;
  clocks: Clocks;
  notify(method: string, params?: unknown): void;
};
