/** What is rendered and not yet fetched. The daemon pulls, so a slow disk holds the rendering back. */
import { within } from "../common/peer";

export type Chunk = { part: string; frame: number; payload: ArrayBuffer };

const MOST_BYTES = 16 << 20;
/** Half a megabyte of sound. Cues share the link, and must not wait long behind it. */
const CHUNKS_AN_ANSWER = 8;
/** After this long it answers even with nothing, so that the daemon knows the frame is alive. */
const ANSWER_MILLISECONDS = 1000;

export class Outbox {
  private chunks: Chunk[] = [];
  private bytes = 0;
  private report?: object;
  private changed = Promise.withResolvers<void>();

  put(chunk: Chunk): void {
    this.chunks.push(chunk);
    this.bytes += chunk.payload.byteLength;
    this.wake();
  }

  finish(report: object): void {
    this.report = report;
    this.wake();
  }

  async room(): Promise<void> {
    while (this.bytes > MOST_BYTES) await this.changed.promise;
  }

  /** Several chunks share one payload, since a hundred stems would otherwise wait on round trips. */
  async next(): Promise<object> {
    if (!this.chunks.length && !this.report) await within(ANSWER_MILLISECONDS, this.changed.promise);
    if (!this.chunks.length) return { chunks: [], report: this.report };
    const taken = this.chunks.splice(0, CHUNKS_AN_ANSWER);
    const payload = new Uint8Array(taken.reduce((sum, chunk) => sum + chunk.payload.byteLength, 0));
    let place = 0;
    const chunks = taken.map(({ part, frame, payload: bytes }) => {
      payload.set(new Uint8Array(bytes), place);
      place += bytes.byteLength;
      return { part, frame, bytes: bytes.byteLength };
    });
    this.bytes -= place;
    this.wake();
    return { chunks, payload: payload.buffer };
  }

  private wake(): void {
    this.changed.resolve();
    this.changed = Promise.withResolvers();
  }
}
