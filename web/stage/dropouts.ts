/**
 * Notices that the output lost sound, and merges the losses into at most one report a second.
 *
 * When the audio thread is late, Chromium does one of two things. It lets the audio clock fall behind for
 * good, which shows against the system's clock. Or it throws sound away and catches up, which it counts
 * as underruns. A gap at the speakers is the sum of the two.
 */

/** One look at the clocks, in seconds. `time` is the system's steady clock. */
export type Reading = {
  time: number;
  /** `time` less the audio clock. It is a sawtooth, because the audio clock moves a buffer at a time. */
  lag: number;
  /** The same by the output's timestamp. It is smooth, but also moves when the device's latency does. */
  outputLag: number;
  /** The browser's running total, which is up to a second old. Not every browser has one. */
  underruns: number;
  /** How much sound lies ready between the audio clock and the speakers. */
  buffered: number;
};

export type Loss = { at: number; seconds: number; cause: "overload" | "late_events" };

/** Enough readings to find the bottom and the top of the sawtooth. */
const WINDOW_READINGS = 10;
/** A busy main thread takes fewer readings, which must not delay a report. */
const LONGEST_WINDOW_SECONDS = 0.5;
/** So few that the drift between two clocks never adds up to a loss. */
const WINDOWS_KEPT = 4;
const SECONDS = { leastLoss: 0.008, leastStall: 0.08, betweenReports: 1, underrunsAge: 1.2, episode: 2 };

type Window = { lag: number; outputLag: number; peak: number };

/** A run of losses. Stalls are seen first, but only the large ones, so the larger of two counts holds. */
const newEpisode = () => ({ stalled: 0, measured: 0, counted: 0, beganAt: 0, grewAt: 0 });

export class Dropouts {
  private readings: Reading[] = [];
  private unjudged = 0;
  private judgedAt = 0;
  /** Their lags are moved up with each loss that is counted, so that none is counted twice. */
  private windows: Window[] = [];
  private underruns = 0;
  private startedAt?: number;
  private episode = newEpisode();
  private overload?: Loss;
  private late?: Loss;
  private reportedAt = Number.NEGATIVE_INFINITY;

  /** Starts measuring afresh, for when the clocks jump without a loss. */
  reset(): void {
    [this.readings, this.windows, this.unjudged, this.episode] = [[], [], 0, newEpisode()];
    this.startedAt = this.overload = undefined;
  }

  /** Events from `at` were dropped, because they were so many seconds overdue. */
  addLateEvents(at: number, seconds: number): void {
    const known = this.late ?? { at, seconds: 0 };
    const end = Math.max(known.at + known.seconds, at + seconds);
    const begin = Math.min(known.at, at);
    this.late = { at: begin, seconds: Math.min(end - begin, known.seconds + seconds), cause: "late_events" };
  }

  /** Gives a loss when it is time to report one. */
  read(reading: Reading): Loss | undefined {
    this.readings = [...this.readings.slice(-2 * WINDOWS_KEPT * WINDOW_READINGS), reading];
    this.startedAt ??= reading.time;
    if (++this.unjudged < WINDOW_READINGS && reading.time < this.judgedAt + LONGEST_WINDOW_SECONDS)
      return undefined;
    this.judge(reading);
    [this.unjudged, this.judgedAt] = [0, reading.time];
    const { overload, late } = this;
    // One stall can cause both, and is then reported as the larger.
    const loss = overload && late ? (late.seconds > overload.seconds ? late : overload) : (overload ?? late);
    if (!loss || reading.time < this.reportedAt + SECONDS.betweenReports) return undefined;
    this.overload = this.late = undefined;
    this.reportedAt = reading.time;
    return loss;
  }

  private judge({ time, underruns, buffered }: Reading): void {
    const latest = this.readings.slice(-this.unjudged);
    const peak = Math.max(...latest.map(({ lag }) => lag));
    const window = { lag: least(latest, "lag"), outputLag: least(latest, "outputLag"), peak };
    if (time > this.episode.grewAt + SECONDS.episode) this.episode = newEpisode();
    const { episode } = this;
    const stall = peak - (this.windows.at(-1)?.peak ?? peak);
    if (stall > Math.max(SECONDS.leastStall, buffered)) episode.stalled += stall;
    episode.measured += this.fellBehind(window, buffered);
    if (time > (this.startedAt ?? time) + SECONDS.underrunsAge)
      episode.measured += underruns - this.underruns;
    this.underruns = underruns;
    this.windows = [...this.windows.slice(1 - WINDOWS_KEPT), window];

    // In a lasting overload both counts cover the same silence, which cannot be longer than it has lasted.
    if (episode.counted) episode.measured = Math.min(episode.measured, time - episode.beganAt);
    const seconds = Math.max(episode.stalled, episode.measured) - episode.counted;
    if (seconds < SECONDS.leastLoss) return;
    if (!episode.counted) episode.beganAt = time - seconds - LONGEST_WINDOW_SECONDS;
    episode.counted += seconds;
    episode.grewAt = time;
    this.overload ??= { at: this.beginning(), seconds: 0, cause: "overload" };
    this.overload.seconds += seconds;
  }

  /** How far the audio clock has fallen behind. Either lag alone can move with no loss, so both must. */
  private fellBehind({ lag, outputLag }: Window, buffered: number): number {
    const { windows } = this;
    const bySawtooth = lag - least(windows, "lag");
    const byOutput = outputLag - least(windows, "outputLag");
    if (Math.min(bySawtooth, byOutput) < SECONDS.leastLoss) return 0;
    for (const window of windows) Object.assign(window, { lag, outputLag });
    return Math.min(bySawtooth + buffered / 2, byOutput);
  }

  /** When the lag began its climb since the last report. */
  private beginning(): number {
    const recent = this.readings.filter(({ time }) => time >= this.reportedAt);
    const top = recent.reduce((most, each) => (each.lag > most.lag ? each : most));
    const bottom = least(recent.slice(0, recent.indexOf(top) + 1), "lag");
    const climbed = recent.find(({ lag }) => lag - bottom >= 0.75 * (top.lag - bottom)) ?? top;
    return climbed.time - (climbed.lag - bottom);
  }
}

function least<Key extends string>(items: Record<Key, number>[], key: Key): number {
  return Math.min(...items.map((item) => item[key]));
}
