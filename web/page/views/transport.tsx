/** The top bar: play and stop, tempo and bar, the countdown, the master level and the link. */
import { useComputed } from "@preact/signals";
import { stop } from "../actions";
import { discardTyping, playText, unplayed } from "../editor/editor";
import { callTool } from "../link/connection";
import { attempt } from "../notices";
import { connection, head, playback, pulse, topic } from "../state";
import { closeBox, opens, withFields } from "./floating";
import { Meter } from "./meter";
import { Export, Record } from "./record-export";

const LINK_WORDS = {
  connecting: "Reconnecting",
  active: "Connected",
  standby: "Standby",
  refused: "No access",
};
const QUIETEST_DB = -60;

function TempoForm({ bpm }: { bpm: number }) {
  const send = withFields(async ({ bpm, glide }) => {
    const values = { bpm: Number(bpm), glide_bars: Number(glide) };
    closeBox();
    await attempt("Tempo not changed", "set_tempo", values);
  });
  return (
    <form class="form" onSubmit={send}>
      <h2>Tempo</h2>
      <label>
        BPM <input name="bpm" type="number" min={1} max={2000} step="any" defaultValue={bpm} required />
      </label>
      <label>
        Glide, in bars <input name="glide" type="number" min={0} max={256} defaultValue={0} />
      </label>
      <button type="submit">Set tempo</button>
    </form>
  );
}

function Position() {
  const beats = useComputed(() => pulse.value.beats).value;
  const bpm = useComputed(() => Number((pulse.value.cps * 60 * pulse.value.beats).toFixed(1))).value;
  const beat = useComputed(() =>
    pulse.value.bar === null ? null : Math.floor(Math.max(pulse.value.bar, 0) * pulse.value.beats),
  ).value;
  const { waiting } = playback.value;
  return (
    <>
      <button type="button" id="tempo" class="readout quiet" {...opens("Tempo", <TempoForm bpm={bpm} />)}>
        <b id="bpm">{beat === null ? "–" : bpm}</b>BPM
      </button>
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
  const volume = topic("volume").value?.db ?? 0;
  const limiting = useComputed(() => (pulse.value.reduction < 0.9 ? "level limiting" : "level"));
  return (
    <label class={limiting}>
      <Meter read={({ peak }) => peak} least={QUIETEST_DB} most={0} />
      <input
        type="range"
        aria-label="Master volume"
        min={QUIETEST_DB}
        max={0}
        value={volume}
        onInput={(event) => callTool("set_volume", { db: event.currentTarget.valueAsNumber })}
      />
      <span>{String(volume).replace("-", "−")} dB</span>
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
      <Record />
      <Export />
      <Level />
      <div id="connection" class={connection.value}>
        <span>{LINK_WORDS[connection.value]}</span>
      </div>
    </header>
  );
}

export function Discard() {
  return unplayed.value ? (
    <button type="button" id="discard" onClick={discardTyping}>
      Discard typing
    </button>
  ) : null;
}
