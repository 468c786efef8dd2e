/** Takes a piece through check, stage and take-over, and keeps the music going when the stage fails. */
import { effect } from "@preact/signals";
import * as v from "valibot";
import { within } from "../common/peer";
import { type Fault, Loaded, Problem, type Take, Taken } from "../common/protocol";
import { hasSpare, tryOut } from "./checker";
import { handlers, notify } from "./link";
import { Stage } from "./stage";
import { barNow, displayed, failure, playback, pulse, SILENT, taken, upcoming } from "./state";
import { judge, type Passed, type Verdict } from "./verdict";

/** A stage that takes longer to confirm a stop is thrown away, which is silence for certain. */
const STOP_MILLISECONDS = 700;
/** How far ahead, and how often, a playing piece is searched for sounds that it will need. */
const SCOUT_BARS = 2;
const FROZE = {
  message: "The code froze the page, which was reloaded.",
  fix: "Look for a loop that runs only in some bars.",
};

type Staged = { trial: Passed; problems: Problem[] };
type Played = Staged & { take: Take; retried?: boolean };

let staged: Staged | undefined;
let staging = false;
/** A change that a stop dropped may still be in its check, and must not be staged over the next one. */
let stagings = 0;
/** The versions that the stage was given, which are the only ones that it can be playing. */
const offered = new Set<number | null | undefined>([null, undefined, 0]);
let played: Played[] = [];
let join: Take["join"];
let recovering = false;
let scoutAt = 0;
/** The latest stop, or the change since. The frame's word is not taken for it. */
export let epoch = 0;
export let stage: Stage;

const volume = displayed<{ db: number }>("volume");

function report(fault: Fault): void {
  const known = played.find(({ take }) => take.version === fault.version)?.problems ?? staged?.problems;
  if (!fault.fatal && known?.some(({ track }) => track === fault.problem.track)) return;
  const title = fault.fatal ? `Version ${fault.version} failed while playing` : "An event did not sound";
  failure.value = { ...fault.problem, title };
  if (fault.fatal) played = played.filter(({ take }) => take.version !== fault.version);
  notify("fault", fault);
}

function setPlayback(now: typeof SILENT): void {
  playback.value = { ...now, epoch };
  notify("playback", playback.value);
}

export function openStage(): void {
  stage = new Stage({
    playback(now) {
      if (!recovering && offered.has(now.version) && offered.has(now.waiting?.version)) setPlayback(now);
    },
    anchor(anchor) {
      if (anchor.segments.length) join = anchor;
      if (!recovering) notify("anchor", { ...anchor, epoch });
    },
    cues: (cues) => notify("cues", { cues, epoch }),
    fault: report,
    frozen: recover,
  });
  stage.tell("linked");
  if (volume.peek()) stage.tell("volume", volume.peek());
}

function replaceStage(reason: string): void {
  stage.close(reason);
  upcoming.notes = [];
  pulse.value = { ...pulse.value, bar: null, peak: 0, levels: {} };
  openStage();
}

async function loadSounds(trial: Passed): Promise<Verdict> {
  return judge(trial, v.parse(v.array(Loaded), await stage.request("load", trial.sounds)));
}

async function putOnStage(next: Staged): Promise<Problem | undefined> {
  const { compiled, evaluationSeconds: seconds } = next.trial;
  const [frame, own] = [stage, stagings];
  frame.busySeconds = 3 * seconds;
  staging = true;
  try {
    const answer = v.parse(
      v.object({ failure: v.optional(Problem) }),
      await stage.request("stage", { compiled, seconds }),
    );
    if (own === stagings) staged = answer.failure ? undefined : next;
    return answer.failure;
  } finally {
    staging = false;
    frame.busySeconds = 0;
  }
}

/** With `stage`, code that passes is also evaluated in the frame, ready for `take`. Nothing changes yet. */
export async function check(order: { code: string; stage: boolean; grid_bars?: number }) {
  const own = order.stage ? ++stagings : 0;
  const trial = await tryOut({ ...order, from_bar: Math.max(Math.floor(barNow() ?? 0), 0) });
  if (!trial.ok) return { failure: trial.failure };
  const verdict = await loadSounds(trial);
  if (order.stage && own !== stagings) throw new Error("A later change came first.");
  if (order.stage && !verdict.failure)
    verdict.failure = await putOnStage({ trial, problems: verdict.problems });
  const { cps, bars, grid } = trial;
  const cues = trial.cues.map(({ output, ...cue }) => ({ output, cue }));
  const tracks = trial.tracks.map(({ name, line, muted, events }) => ({ name, line, muted, events }));
  return { ...verdict, cps, bars, tracks, cues, grid };
}

export async function take(order: Take): Promise<Taken> {
  const next = staged;
  if (order.epoch < epoch) throw new Error("A stop came first, so the change was dropped.");
  if (!next) throw new Error("The page was reloaded during the change. Try again.");
  epoch = order.epoch;
  offered.add(order.version);
  if (playback.peek().audio === "locked") await stage.request("unlock");
  const answer = v.parse(Taken, await stage.request("take", order));
  played = [
    ...played.filter(({ take }) => take.version !== playback.peek().waiting?.version).slice(-4),
    { ...next, take: order },
  ];
  const { compiled, tracks } = next.trial;
  taken.value = {
    version: order.version,
    code: compiled.code,
    widgets: compiled.widgets,
    tracks,
    problems: next.problems,
  };
  if (!recovering) failure.value = null;
  scoutAt = answer.bar + SCOUT_BARS;
  return answer;
}

export async function stop(newEpoch: number): Promise<void> {
  epoch = Math.max(epoch, newEpoch);
  [played, join, upcoming.notes] = [[], undefined, []];
  const sounded = recovering || playback.peek().version !== null;
  recovering = false;
  const confirmed = await within(
    STOP_MILLISECONDS,
    stage.request("stop", { epoch }).then(
      () => true,
      () => true,
    ),
  );
  if (!confirmed && sounded) replaceStage("A stop came first, so the change was dropped.");
  if (!confirmed || playback.peek().version !== null)
    setPlayback({ ...SILENT, audio: playback.peek().audio });
}

export function renumber(version: number): void {
  offered.add(version);
  for (const { take } of played) take.version ||= version;
  if (taken.value?.version === 0) taken.value = { ...taken.value, version };
  stage.tell("renumber", { version });
}

/** Brings a frozen or crashed stage back on the next bar, without the version that is to blame. */
async function recover(): Promise<void> {
  const heard = played.findIndex(({ take }) => take.version === playback.peek().version);
  const blamed = staging ? undefined : played[heard];
  played = played.slice(0, heard + 1);
  const began = epoch;
  notify("lost");
  if (blamed) report({ version: blamed.take.version, problem: FROZE, fatal: true });
  recovering = true;
  replaceStage(FROZE.message);
  const replacement = stage;
  // With nothing to go back to, the same version gets one more chance: the fault may be the browser's.
  const next = played.at(-1) ?? (blamed && !blamed.retried ? { ...blamed, retried: true } : undefined);
  try {
    if (next) {
      await loadSounds(next.trial);
      await replacement.request("linked");
      if (!(await putOnStage(next)) && epoch === began) {
        const { playback: now } = await take({
          ...next.take,
          epoch,
          every_bars: 0,
          from_bar: 0,
          fade_bars: 0,
          glide_bars: 0,
          join,
        });
        recovering = false;
        setPlayback(now);
        return;
      }
    }
  } catch (error) {
    console.error("could not bring the music back", error);
  }
  if (stage !== replacement || epoch !== began) return;
  recovering = false;
  setPlayback(SILENT);
}

/** The check saw only some bars. A sound that first comes later is loaded here, before it is due. */
async function scout(bar: number): Promise<void> {
  const latest = played.at(-1);
  if (!latest || bar < scoutAt || !hasSpare()) return;
  scoutAt = bar + Math.max(latest.trial.bars - 2 * SCOUT_BARS, SCOUT_BARS);
  const trial = await tryOut({ code: latest.trial.compiled.code, from_bar: Math.floor(bar) + SCOUT_BARS });
  if (trial.ok) stage.tell("load", trial.sounds);
}

pulse.subscribe(({ bar }) => bar !== null && scout(bar));
effect(() => {
  if (volume.value) stage.tell("volume", volume.value);
});

Object.assign(handlers, {
  check,
  take,
  stop: (order: { epoch: number }) => stop(order.epoch),
  follow: (leader: unknown) => stage.tell("follow", leader),
  async audio() {
    await stage.request("unlock");
    return playback.peek();
  },
});
