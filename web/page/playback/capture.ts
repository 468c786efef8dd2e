/** Passes the stage's sound on to the daemon, for `listen` and `record`. */
import * as v from "valibot";
import { type Handlers, notify } from "../link/connection";
import { connection } from "../state";
import { tryOut } from "./checker";
import { stage } from "./setup";
import { stageHandlers } from "./stage-frame";

const number = v.pipe(v.number(), v.finite());
const Captured = v.object({
  id: v.string(),
  frame: number,
  frames: number,
  rate: number,
  at: number,
  payload: v.optional(v.instance(ArrayBuffer)),
});
const totals = { frames: number, squares: number, peak: number, lowestGain: number, limitedFrames: number };
const Ended = v.object({
  until: number,
  output: v.object(totals),
  tracks: v.array(v.object({ name: v.string(), ...totals })),
  heard: v.array(v.object({ version: number, code: v.string() })),
});

function renamed<Measured extends v.InferOutput<typeof Ended>["output"]>(totals: Measured) {
  return { ...totals, lowest_gain: totals.lowestGain, limited_frames: totals.limitedFrames };
}

/** Each track's events in these bars. A checker counts them, which keeps the work off the stage. */
async function countEvents(code: string, [from, until]: [number, number]) {
  const from_bar = Math.max(Math.floor(from), 0);
  const trial = await tryOut({ code, from_bar, listed_bars: Math.max(Math.ceil(until) - from_bar, 0) });
  if (!trial.ok) return [];
  const inside = trial.events.filter(({ begin }) => begin >= from && begin < until);
  const events = Map.groupBy(inside, ({ track }) => track);
  return trial.tracks
    .filter(({ muted }) => !muted)
    .map(({ name, from, to }) => ({
      name,
      // A meter hears only the dry sound, and such a track may be all reverb, delay or bus.
      may_be_wet: /\bdry\b/.test(code.slice(from, to)),
      events: events.get(name)?.length ?? 0,
      output: trial.cues.find(({ track }) => track === name)?.output,
    }));
}

stageHandlers.captured = (said) => notify("captured", v.parse(Captured, said));

export const captureHandlers = {
  async "capture.start"({ id, moment, tracks }) {
    await stage.request("capture.start", { id, moment, tracks });
  },
  async "capture.end"({ id, moment, bars }) {
    const { heard, until, output, tracks } = v.parse(
      Ended,
      await stage.request("capture.end", { id, moment }),
    );
    const only = heard.length === 1 ? heard[0] : undefined;
    const counts = only && bars ? await countEvents(only.code, bars) : [];
    const versions = heard.map(({ version }) => version);
    return { until, output: renamed(output), tracks: tracks.map(renamed), counts, versions };
  },
} satisfies Partial<Handlers>;

// A daemon that still wants the sound asks for it again.
let wasActive = false;
connection.subscribe((state) => {
  if (wasActive && state !== "active") stage.tell("capture.drop");
  wasActive = state === "active";
});
