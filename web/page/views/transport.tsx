/** The top bar: play and stop, tempo and bar, the countdown, the master level and the link. */
import { useComputed } from "@preact/signals";
import { stop } from "../actions";
import { discardTyping, playText, unplayed } from "../editor/editor";
import { callTool } from "../link";
import { connection, displayed, head, playback, pulse } from "../state";

const LINK_WORDS = {
  connecting: "Reconnecting",
  active: "Connected",
  standby: "Standby",
  refused: "No access",
};
const QUIETEST_DB = -60;

function Position() {
  const beats = useComputed(() => pulse.value.beats).value;
  const bpm = useComputed(() => Number((pulse.value.cps * 60 * pulse.value.beats).toFixed(1))).value;
  const beat = useComputed(() =>
    pulse.value.bar === null ? null : Math.floor(Math.max(pulse.value.bar, 0) * pulse.value.beats),
  ).value;
  const { waiting } = playback.value;
  return (
    <>
      <div class="readout">
        <b id="bpm">{beat === null ? "–" : bpm}</b>BPM
      </div>
      <div class="readout">
        <b id="bar">{beat === null ? "–" : Math.floor(beat / beats)}</b>bar
      </div>
      <div class="beats">
        {Array.from({ length: Math.ceil(beats) }, (_, index) => (
          <i key={index} class={beat !== null && Math.floor(beat % beats) === index ? "on" : ""} />
        ))}
      </div>
      {waiting && beat !== null && (
        <div id="countdown" class="chip">
          v{waiting.version} in {Math.max(Math.ceil(waiting.bar * beats - beat), 1)}
        </div>
      )}
    </>
  );
}

function Level() {
  const volume = displayed<{ db: number }>("volume").value?.db ?? 0;
  const meter = useComputed(() => {
    const share = Math.max(1 - (20 * Math.log10(pulse.value.peak)) / QUIETEST_DB, 0);
    return `transform: scaleX(${share.toFixed(2)}); background: var(${pulse.value.reduction < 0.9 ? "--warn" : "--accent"})`;
  });
  return (
    <label class="level">
      <span class="meter">
        <i style={meter} />
      </span>
      <input
        type="range"
        aria-label="Master volume"
        min={QUIETEST_DB}
        max={0}
        value={volume}
        onInput={(event) => callTool("set_volume", { db: event.currentTarget.valueAsNumber })}
      />
      <span>{volume} dB</span>
    </label>
  );
}

export function Transport() {
  const playing = playback.value.version !== null && playback.value.audio === "running";
  return (
    <header>
      <h1>Backline</h1>
      <button
        type="button"
        id="play"
        class={playing ? "on" : ""}
        title="Ctrl+Enter; with Shift, on the next bar"
        onClick={() => playText()}
      >
        {playing ? "Update" : "Play"}
      </button>
      <button type="button" id="stop" title="Ctrl+." onClick={stop}>
        Stop
      </button>
      <Position />
      <div class="title">
        {!!head.value?.version && <span>v{head.value.version}</span>} {head.value?.label}
      </div>
      {unplayed.value && (
        <button type="button" id="discard" class="quiet" onClick={discardTyping}>
          Discard typing
        </button>
      )}
      <Level />
      <div id="connection" class={connection.value}>
        {LINK_WORDS[connection.value]}
      </div>
    </header>
  );
}
