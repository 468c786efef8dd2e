/** Exports. Each has a frame of its own in the backstage's process, away from the one that plays. */
import * as v from "valibot";
import { Peer } from "../common/peer";
import { Problem } from "../common/protocol";
import type { Order } from "../render/order";
import { tryOut } from "./checker";
import { handlers } from "./link";
import { openSandbox } from "./sandbox";
import { connection } from "./state";

const number = v.pipe(v.number(), v.finite());
const names = v.array(v.string());
const Step = v.object({
  chunks: v.array(v.object({ part: v.string(), frame: number, bytes: number })),
  payload: v.optional(v.instance(ArrayBuffer)),
  report: v.optional(
    v.object({
      failure: v.optional(Problem),
      problems: v.array(Problem),
      tracks: names,
      stand_ins: names,
      in_page: names,
      outside: names,
      peak: v.optional(number),
      lowestGain: v.optional(number),
    }),
  ),
});

let rendering: { element: HTMLIFrameElement; peer: Peer } | undefined;

function close(): void {
  rendering?.peer.close("The export was ended.");
  rendering?.element.remove();
  rendering = undefined;
}

Object.assign(handlers, {
  /** Code that runs away can be ended in a checker but not in a frame, so every bar goes there first. */
  async "render.check"(order: { code: string; from_bar: number; listed_bars: number }) {
    const trial = await tryOut(order);
    return trial.ok ? { cps: trial.cps, problems: trial.problems } : { failure: trial.failure };
  },
  async "render.open"({ code, ...order }: Omit<Order, "compiled"> & { code: string }) {
    close();
    const trial = await tryOut({ code, from_bar: order.from_bar });
    if (!trial.ok) throw new Error(trial.failure.message);
    const { element, port } = await openSandbox("backstage", "render");
    rendering = { element, peer: Peer.over(port, {}) };
    rendering.peer.notify("begin", { ...order, compiled: trial.compiled });
  },
  async "render.next"() {
    if (!rendering) throw new Error("The page was reloaded during the export. Try again.");
    return v.parse(Step, await rendering.peer.request("next"));
  },
  "render.close": close,
});

connection.subscribe((state) => state === "active" || close());
