/** A strip for each track. Every control shows a place in the text, and edits it. */
import { intended } from "../draft";
import { audition } from "../gestures";
import { refusal } from "../notices";
import { type Track, trackIn } from "../source/addresses";
import {
  type Effect,
  effectsOf,
  faderOf,
  levelControl,
  levelOf,
  withEffect,
  withLevel,
} from "../source/levels";
import { allowed, rounded } from "../source/numbers";
import { hueOf } from "./hues";
import { decibels, Meter } from "./meter";
import { aboutTrack, point } from "./pointing";
import { useSlider, useTravel } from "./slider";
import { NoTracks, Refusal, Switches, setControl, tracks } from "./switches";

const [OFF_DB, MOST_DB] = [-48, 6];
const MARKS = [0, -12, -24, -36];

function inDecibels(gain: number): string {
  const db = Math.round(decibels(gain) * 10) / 10;
  return gain > 0 ? `${db > 0 ? "+" : ""}${db.toFixed(1).replace("-", "−")} dB` : "off";
}

function Fader({ code, track }: { code: string; track: Track }) {
  const { id, title, name } = track;
  const [written, level] = [faderOf(code, track), Math.abs(levelOf(code, track))];
  function gainAt(db: number): number {
    const gain = db <= OFF_DB ? 0 : rounded(10 ** (db / 20));
    return written ? allowed(written, gain) : gain;
  }
  function onEnd(db: number): void {
    const gain = gainAt(db);
    setControl(track, "level", `${title} ${inDecibels(gain)}`, (code, now) => withLevel(code, now, gain));
  }
  function onMove(db: number): void {
    audition(`${id} level`, (text) => {
      const now = trackIn(text, id);
      const found = now && {
        track: now.name,
        control: levelControl(text.text, now),
        from: levelOf(text.text, now),
      };
      return found && { kind: "level", ...found, to: gainAt(db) };
    });
  }
  const { moved, props } = useSlider(Math.max(decibels(level), OFF_DB), { onMove, onEnd });
  const reading = inDecibels(moved.value === null ? level : gainAt(moved.value));
  return (
    <>
      <div class="travel">
        <div class="marks" aria-hidden="true">
          {MARKS.map((db) => (
            <span key={db} style={{ top: `${(100 * (MOST_DB - db)) / (MOST_DB - OFF_DB)}%` }}>
              {-db}
            </span>
          ))}
        </div>
        <div class="slot">
          <input
            type="range"
            class="fader"
            aria-orientation="vertical"
            aria-label={`${title} level`}
            aria-valuetext={reading}
            min={OFF_DB}
            max={MOST_DB}
            step={0.5}
            onDblClick={() => onEnd(0)}
            {...props}
          />
        </div>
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

function EffectControl({ track, effect, written }: { track: Track; effect: Effect; written: number }) {
  const { id, name, range } = effect;
  const onEnd = (to: number) =>
    setControl(track, id, `${track.title} ${name} ${to}`, (code, now) => withEffect(code, now, id, to));
  const onMove = (to: number) =>
    audition(`${track.id} ${id}`, (text) => {
      const now = trackIn(text, track.id);
      const from = now && effectsOf(text.text, now).find((each) => each.id === id)?.written?.value;
      return now && from !== undefined
        ? { kind: "effect", track: now.name, control: name, from, to }
        : undefined;
    });
  const { value, share, props } = useTravel(range, written, { onMove, onEnd });
  function onTyped({ currentTarget: field }: { currentTarget: HTMLInputElement }): void {
    const typed = field.valueAsNumber;
    field.value = String(value);
    if (Number.isFinite(typed)) onEnd(typed);
  }
  return (
    <div class="effect" style={`--filled: ${100 * share}%`}>
      <span title={name}>{name}</span>
      <input
        type="number"
        step="any"
        aria-label={`${track.title} ${name} value`}
        style={{ width: `${String(value).length + 1}ch` }}
        value={value}
        onFocus={({ currentTarget }) => currentTarget.select()}
        onChange={onTyped}
      />
      <input type="range" aria-label={`${track.title} ${name}`} aria-valuetext={String(value)} {...props} />
    </div>
  );
}

function Strip({ code, track, index }: { code: string; track: Track; index: number }) {
  return (
    <fieldset
      class={`strip${track.heard ? "" : " silent"}${refusal.value?.subject === track.id ? " refused" : ""}`}
      style={hueOf(index)}
      aria-label={track.title}
      data-track={track.title}
      data-subject={track.id}
      onContextMenu={(event) => point(event, aboutTrack(code, track))}
    >
      <div class="face">
        <h3 title={track.title}>{track.title}</h3>
        <Fader code={code} track={track} />
        <Switches track={track} />
        <div class="effects">
          {effectsOf(code, track).map((effect) =>
            effect.written ? (
              <EffectControl key={effect.id} track={track} effect={effect} written={effect.written.value} />
            ) : (
              <p key={effect.id} class="effect patterned" title={`${effect.name}(${effect.text})`}>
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

/** A plain wheel has only one axis. It moves the strips, unless it is over effects that scroll themselves. */
function onWheel({ currentTarget, target, deltaX, deltaY, ctrlKey }: WheelEvent): void {
  const effects = (target as Element).closest(".effects");
  if (deltaX || ctrlKey || (effects && effects.scrollHeight > effects.clientHeight)) return;
  (currentTarget as Element).scrollBy({ left: deltaY });
}

export function Mixer() {
  if (!tracks.value?.length) return <NoTracks />;
  return (
    <div class="mixer">
      <Refusal />
      <div class="strips" onWheel={onWheel}>
        {tracks.value.map((track, index) => (
          <Strip key={track.id} code={intended.value.text} track={track} index={index} />
        ))}
      </div>
    </div>
  );
}
