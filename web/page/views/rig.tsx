/** The daemon's actors and the MIDI instruments: how each is doing, and its switch. */
import { useEffect, useRef } from "preact/hooks";
import type { InstrumentRow, Status } from "../../protocol";
import { callTool } from "../link/connection";
import { attempt } from "../notices";
import { topic } from "../state";
import { point } from "./pointing";

const FLASH_MILLISECONDS = 700;

const actors = topic("actors");
const instruments = topic("instruments");

function restart(name: string): void {
  // The page's own actor takes the link with it, so its answer never comes.
  if (name === "page") callTool("restart_device", { name }).catch(() => {});
  else attempt("Not restarted", "restart_device", { name });
}

function ActorRow({ name, state, restarts = 0, pid, last_error }: Status) {
  return (
    <tr
      data-actor={name}
      onContextMenu={(event) => last_error && point(event, { kind: "error", text: `${name}: ${last_error}` })}
    >
      <th scope="row" title={pid ? `Process ${pid}` : undefined}>
        {name}
      </th>
      <td>
        <span class={`state ${state}`}>{state}</span>
      </td>
      <td class="said">
        {restarts > 0 && <b>{restarts === 1 ? "1 restart" : `${restarts} restarts`}</b>} {last_error}
      </td>
      <td>
        <button type="button" class="quiet" onClick={() => restart(name)}>
          {state === "idle" ? "Start" : "Restart"}
        </button>
      </td>
    </tr>
  );
}

function Activity({ sent }: { sent: number }) {
  const light = useRef<HTMLElement>(null);
  const before = useRef(sent);
  useEffect(() => {
    if (sent > before.current) light.current?.animate({ opacity: [1, 0.15] }, FLASH_MILLISECONDS);
    before.current = sent;
  }, [sent]);
  return (
    <span class="activity">
      {sent} sent <i ref={light} />
    </span>
  );
}

function Instrument({ id, port, state, enabled, sent, problem }: InstrumentRow) {
  return (
    <tr
      data-instrument={id}
      onContextMenu={(event) => problem && point(event, { kind: "error", text: `${id}: ${problem}` })}
    >
      <th scope="row">{id}</th>
      <td>
        <span class={`state ${enabled ? state : "off"}`}>{enabled ? state : "off"}</span>
      </td>
      <td class="said">{problem ?? port}</td>
      <td>
        <Activity sent={sent} />
      </td>
      <td>
        <button
          type="button"
          role="switch"
          aria-label={id}
          aria-checked={enabled}
          onClick={() => attempt("Not switched", "switch_midi_instrument", { id, on: !enabled })}
        />
      </td>
    </tr>
  );
}

function NoInstruments() {
  if (instruments.value)
    return <p class="empty">None yet. Ask for one to be added, or list it in instruments.json.</p>;
  return <p class="empty">They are listed once the midi actor has started.</p>;
}

export function Rig() {
  return (
    <div class="rig">
      <section>
        <h2>Actors</h2>
        <table>
          <tbody>
            {actors.value
              ?.toSorted((a, b) => a.name.localeCompare(b.name))
              .map((actor) => (
                <ActorRow key={actor.name} {...actor} />
              ))}
          </tbody>
        </table>
      </section>
      <section>
        <h2>Instruments</h2>
        <table>
          <tbody>
            {instruments.value?.map((instrument) => (
              <Instrument key={instrument.id} {...instrument} />
            ))}
          </tbody>
        </table>
        {!instruments.value?.length && <NoInstruments />}
      </section>
    </div>
  );
}
