/** Joins the playback controller to the real stage, checker, link and views. */
import { effect } from "@preact/signals";
import { type Handlers, notify } from "../link/connection";
import { barNow, failure, latestVersion, playback, pulse, topic, upcoming } from "../state";
import { hasSpare, tryOut } from "./checker";
import { PlaybackController } from "./controller";
import { StageFrame } from "./stage-frame";

/** How far ahead, and how often, a playing piece is searched for sounds that it will need. */
const PREFETCH_BARS = 2;

export let controller: PlaybackController;
/** The frame that plays. It is replaced when it freezes. */
export let stage: StageFrame;
let prefetchAt = 0;

const volume = topic("volume");

export function startPlayback(): void {
  controller = new PlaybackController({
    openStage(listeners) {
      upcoming.notes = [];
      pulse.value = { ...pulse.value, bar: null, peak: 0, levels: {} };
      stage = new StageFrame(listeners);
      if (volume.peek()) stage.tell("volume", volume.peek());
      return stage;
    },
    tryOut: (code, grid_bars) =>
      tryOut({ code, grid_bars, from_bar: Math.max(Math.floor(barNow() ?? 0), 0) }),
    position: () => pulse.peek(),
    notify,
    showPlayback(now) {
      if (now.version === null) upcoming.notes = [];
      playback.value = now;
    },
    showVersion({ trial: { compiled, tracks }, problems, order: { version } }, isNew) {
      latestVersion.value = { version, code: compiled.code, widgets: compiled.widgets, tracks, problems };
      if (isNew) failure.value = null;
      prefetchAt = (playback.peek().waiting?.bar ?? barNow() ?? 0) + PREFETCH_BARS;
    },
    showFault({ version, problem, fatal }) {
      const title = fatal ? `Version ${version} failed while playing` : "An event did not sound";
      failure.value = { ...problem, title };
    },
  });
  pulse.subscribe(({ bar }) => bar !== null && prefetch(bar));
  effect(() => {
    if (volume.value) stage.tell("volume", volume.value);
  });
}

/** The check saw only some bars. A sound that first comes later is loaded here, before it is due. */
async function prefetch(bar: number): Promise<void> {
  const { latest } = controller;
  if (!latest || bar < prefetchAt || !hasSpare()) return;
  prefetchAt = bar + Math.max(latest.trial.bars - 2 * PREFETCH_BARS, PREFETCH_BARS);
  const trial = await tryOut({ code: latest.trial.compiled.code, from_bar: Math.floor(bar) + PREFETCH_BARS });
  if (trial.ok) stage.tell("load", trial.sounds);
}

export const playbackHandlers = {
  check: (order) => controller.check(order),
  activate: (order) => controller.activate(order),
  stop: ({ epoch }) => controller.setEpoch(epoch),
  follow: ({ segments }) => stage.tell("follow", { segments }),
  async unlock() {
    await stage.request("unlock");
    return controller.playback;
  },
} satisfies Partial<Handlers>;
