/** One version's span of bars, and the sending of its events to the bus or out of the page. */

import type { Bus } from "../audio/bus";
import { sound } from "../audio/voice";
import type { Cue, Fault, Note, Take } from "../common/protocol";
import { explain } from "../strudel/compile";
import { cuesOf } from "../strudel/outputs";
import { type Piece, placesOf } from "../strudel/piece";
import type { Tempo } from "./tempo";

const MOST_NOTES_LIT = 256;
const MOST_FAULTS_TOLD = 10;

export type Batch = { cues: Cue[]; notes: Note[] };

export class Slot {
  until = Number.POSITIVE_INFINITY;
  /** Outside instruments cannot crossfade, so they change over at the line. */
  cuesUntil = Number.POSITIVE_INFINITY;
  begun = false;
  private told = new Set<string>();

  constructor(
    readonly piece: Piece,
    readonly change: Take,
    readonly bus: Bus,
    public from: number,
    private onFault: (fault: Fault) => void,
  ) {}

  /** `offset` leads from the audio clock to the daemon's. */
  send(haps: Loose[], tempo: Tempo, offset: number, { cues, notes }: Batch): void {
    this.piece.inside(() => {
      for (const hap of haps) {
        const [begin, end] = [hap.whole.begin.valueOf(), hap.endClipped.valueOf()];
        const at = tempo.timeAt(begin);
        const timing = { at, seconds: tempo.timeAt(end) - at, cps: tempo.cpsAt(at) };
        const { track, routes } = hap.context;
        if (!routes) sound(this.piece, this.bus, hap, timing).then((trouble) => this.tell(trouble, track));
        else if (begin < this.cuesUntil) {
          try {
            cues.push(...cuesOf(hap, timing.cps, timing.seconds).map((cue) => ({ ...cue, at: at + offset })));
          } catch (error) {
            this.tell(explain(error).message, track);
          }
        }
        if (notes.length < MOST_NOTES_LIT)
          notes.push({ version: this.change.version, begin, end, places: placesOf(hap) });
      }
    });
  }

  /** Something that costs single events, said once. */
  private tell(message: string | undefined, track?: string): void {
    if (!message || this.told.has(message) || this.told.size >= MOST_FAULTS_TOLD) return;
    this.told.add(message);
    this.onFault({ version: this.change.version, problem: { message, track }, fatal: false });
  }
}
