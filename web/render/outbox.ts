/** What is rendered and not yet fetched. The daemon pulls, so a slow disk holds the rendering back. */
import { within } from "../common/peer";

export type Chunk = { part: string; frame: number; payload: ArrayBuffer };

const MOST_BYTES = 4 << 20;
/** An empty answer after this long shows that the frame is alive. */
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

  async next(): Promise<Chunk | { report?: object }> {
    if (!this.chunks.length && !this.report) await within(ANSWER_MILLISECONDS, this.changed.promise);
    const chunk = this.chunks.shift();
    if (!chunk) return { report: this.report };
    this.bytes -= chunk.payload.byteLength;
    this.wake();
    return chunk;
  }

  private wake(): void {
    this.changed.resolve();
    this.changed = Promise.withResolvers();
  }
}
