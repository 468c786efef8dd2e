/** A strip for each track. Every control shows a place in the text, and edits it. */

import { gesture, intended, source } from "../gestures";
import { stage } from "../playback/setup";
import {
  type Effect,
  effectsOf,
  faderOf,
  levelControl,
  rounded,
  travelOf,
  withEffect,
  withLevel,
} from "../source/levels";
import { type Track, trackIn } from "../source/tracks";
import { hueOf } from "./hues";
import { decibels, Meter } from "./meter";
import { pointAtTrack } from "./pointing";
import { useSlider } from "./slider";
import { NoTracks, Switches, tracks } from "./switches";

const [OFF_DB, MOST_DB] = [-48, 6];
const MARKS = [6, 0, -12, -24, -36];

const gainAt = (db: number) => (db <= OFF_DB ? 0 : rounded(10 ** (db / 20)));

function inDecibels(gain: number): string {
  const db = Math.round(decibels(gain) * 10) / 10;
  return gain > 0 ? `${db > 0 ? "+" : ""}${db.toFixed(1).replace("-", "−")} dB` : "off";
}

function levelOf(code: string, track: Track | undefined): number {
  return Math.abs((track && faderOf(code, track)?.value) ?? 1);
}

function Fader({ code, track }: { code: string; track: Track }) {
  const { id, title, name } = track;
  const level = levelOf(code, track);
  async function set(db: number): Promise<void> {
    const gain = gainAt(db);
    const label = `${title} ${inDecibels(gain)}`;
    await gesture({ label, control: `level ${id}`, edit: (now) => withLevel(now, id, gain) });
    if (moved.peek() === null) stage.tell("audition", { track: name, ratio: 1 });
  }
  function audition(db: number): void {
    if (levelControl(code, track) !== "postgain") return;
    const written = levelOf(source.value, trackIn(source.value, id));
    stage.tell("audition", {
      track: name,
      ...(written ? { ratio: gainAt(db) / written } : { gain: gainAt(db) }),
    });
  }
  const { moved, props } = useSlider(Math.max(decibels(level), OFF_DB), { onMove: audition, onEnd: set });
  const reading = inDecibels(moved.value === null ? level : gainAt(moved.value));
  return (
    <>
      <div class="travel">
        <div class="marks" aria-hidden="true">
          {MARKS.map((db) => (
            <span key={db} style={{ top: `${(100 * (MOST_DB - db)) / (MOST_DB - OFF_DB)}%` }}>
              {db > 0 ? `+${db}` : -db}
            </span>
          ))}
        </div>
        <input
          type="range"
          class="fader"
          aria-label={`${title} level`}
          aria-valuetext={reading}
          min={OFF_DB}
          max={MOST_DB}
          step={0.5}
          onDblClick={() => set(0)}
          {...props}
        />
        <Meter
          read={({ levels }) => (track.heard ? Number(levels[name]) || 0 : 0)}
          least={OFF_DB}
          most={MOST_DB}
        />
      </div>
      <span class="reading">{reading}</span>
    </>
  );
}

function EffectControl({ track, effect, value }: { track: Track; effect: Effect; value: number }) {
  const { steps, step, valueAt } = travelOf(effect.range, value);
  const { moved, props } = useSlider(step, {
    onEnd: (last) =>
      gesture({
        label: `${track.title} ${effect.name} ${valueAt(last)}`,
        control: `${effect.id} ${track.id}`,
        edit: (code) => withEffect(code, track.id, effect.id, valueAt(last)),
      }),
  });
  const reading = String(moved.value === null ? value : valueAt(moved.value));
  return (
    <label class="effect" style={`--filled: ${(100 * (moved.value ?? step)) / steps}%`}>
      <span>{effect.name}</span>
      <b>{reading}</b>
      <input
        type="range"
        aria-label={`${track.title} ${effect.name}`}
        aria-valuetext={reading}
        max={steps}
        {...props}
      />
    </label>
  );
}

function Strip({ code, track, index }: { code: string; track: Track; index: number }) {
  return (
    <fieldset
      class={track.heard ? "strip" : "strip silent"}
      style={hueOf(index)}
      aria-label={track.title}
      data-track={track.title}
      onContextMenu={(event) => pointAtTrack(event, code, track)}
    >
      <div class="face">
        <h3 title={track.title}>{track.title}</h3>
        <Fader code={code} track={track} />
        <Switches track={track} />
        <div class="effects">
          {effectsOf(code, track).map((effect) =>
            effect.written ? (
              <EffectControl key={effect.id} track={track} effect={effect} value={effect.written.value} />
            ) : (
              <p key={effect.id} class="effect patterned" title={effect.text}>
                <span>{effect.name}</span>
                <b>{effect.text}</b>
              </p>
            ),
          )}
        </div>
      </div>
    </fieldset>
  );
}

export function Mixer() {
  if (!tracks.value?.length) return <NoTracks />;
  return (
    <div class="mixer">
      {tracks.value.map((track, index) => (
        <Strip key={track.id} code={intended.value} track={track} index={index} />
      ))}
    </div>
  );
}
