/** Ends a query that would take the memory or the time of the whole page. */
import { TimeSpan } from "@strudel/core";

export const MOST_EVENTS_A_CYCLE = 2000;
/** Inner cycles that one query may walk. A dense 100-line piece walks about 10,000 in a bar. */
const MOST_CYCLES_WALKED = 150_000;

export const TOO_DENSE = `The pattern is too dense: the limit is ${MOST_EVENTS_A_CYCLE} events a cycle, and as many a second.`;

let allowance = Number.POSITIVE_INFINITY;

/** `fast(1e7)` splits a span into ten million cycles before it makes one event, so that is where to count. */
export function installLimits(): void {
  const cycles = Object.getOwnPropertyDescriptor(TimeSpan.prototype, "spanCycles")?.get;
  Object.defineProperty(TimeSpan.prototype, "spanCycles", {
    get() {
      const count = this.end.valueOf() - this.begin.valueOf();
      allowance -= Math.max(count, 0);
      if (allowance < 0 || count > MOST_CYCLES_WALKED) throw new Error(TOO_DENSE);
      return cycles?.call(this);
    },
  });
}

export function budgeted<Result>(work: () => Result): Result {
  allowance = MOST_CYCLES_WALKED;
  try {
    return work();
  } finally {
    allowance = Number.POSITIVE_INFINITY;
  }
}
