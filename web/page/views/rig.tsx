/** Long work, the MIDI instruments and the parts of Backline: how each is doing, and its button. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { InstrumentRow, JobRow } from "../../protocol";
import { callTool } from "../link/connection";
import { attempt } from "../notices";
import { isStale, topic } from "../state";
import { forPerson } from "../wording";
import { point } from "./pointing";
import { type Part, partsOf } from "./rig-parts";

const FLASH_MILLISECONDS = 700;
/** An instrument's state is that of its port's actor, if it has one. */
const INSTRUMENT_STATES: Record<string, string> = { waiting: "unplugged", idle: "starting" };

const actors = topic("actors");
const instruments = topic("instruments");
const jobs = topic("jobs");
const supercollider = topic("supercollider");

type RowProps = {
  title: string;
  about: ComponentChildren;
  state: string;
  trouble?: string | null;
  restarts?: number;
  children: ComponentChildren;
};

function Row({ title, about, state, trouble, restarts = 0, children, ...attributes }: RowProps) {
  const shown = isStale.value ? "unknown" : state;
  const ask = (event: MouseEvent) => trouble && point(event, { kind: "error", text: `${title}: ${trouble}` });
  return (
    <li onContextMenu={ask} {...attributes}>
      <h3>{title}</h3>
      <span class={`state ${shown}`}>{shown}</span>
      {children}
      <p>{about}</p>
      {(trouble || restarts > 0) && (
        <p class="trouble">
          {restarts > 0 && <b>{restarts === 1 ? "1 restart" : `${restarts} restarts`}</b>}{" "}
          {trouble && forPerson(trouble)}
        </p>
      )}
    </li>
  );
}

async function start({ name, state }: Part): Promise<void> {
  // The page's own actor takes the link with it, so its answer never comes.
  if (name === "page") return void callTool("restart_device", { name }).catch(() => {});
  const title = state === "idle" ? "Not started" : "Not restarted";
  if (name === "sclang" && state === "idle") await attempt(title, "sc_start");
  else if ((await attempt(title, "restart_device", { name })) && name === "sclang")
    await attempt(title, "sc_start");
}

function PartRow({ part }: { part: Part }) {
  const { name, title, about, state = "idle", restarts, last_error } = part;
  const isBusy = useSignal(false);
  const action = state === "idle" ? "Start" : "Restart";
  async function onClick({ detail: clicks }: MouseEvent): Promise<void> {
    if (isBusy.value || clicks > 1) return;
    isBusy.value = true;
    await start(part);
    isBusy.value = false;
  }
  return (
    <Row data-actor={name} {...{ title, about, state, restarts }} trouble={last_error}>
      <button
        type="button"
        class="quiet"
        aria-label={`${action} ${title}`}
        title={`Replies call it ${name}`}
        disabled={isStale.value}
        onClick={onClick}
      >
        {action}
      </button>
    </Row>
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
      <i ref={light} /> {sent} sent
    </span>
  );
}

function Instrument({ id, port, state, enabled, sent, problem }: InstrumentRow) {
  const shown = enabled ? (INSTRUMENT_STATES[state] ?? state) : "off";
  const about = (
    <>
      {port} <Activity sent={sent} />
    </>
  );
  return (
    <Row data-instrument={id} title={id} about={about} state={shown} trouble={problem}>
      <button
        type="button"
        role="switch"
        aria-label={id}
        aria-checked={enabled}
        disabled={isStale.value}
        onClick={() => attempt("Not switched", "switch_midi_instrument", { id, on: !enabled })}
      />
    </Row>
  );
}

function Job({ job, tool, doing, fraction }: JobRow) {
  const title = tool.replace(/^sc_/, "SuperCollider ").replaceAll("_", " ");
  const about = (
    <>
      <progress aria-label={title} {...(fraction === null ? {} : { value: fraction })} /> {doing}
    </>
  );
  return (
    <Row data-job={job} title={title} about={about} state="working">
      <button type="button" class="quiet" onClick={() => attempt("Not cancelled", "cancel_job", { job })}>
        Cancel
      </button>
    </Row>
  );
}

function Section({ title, rows, empty }: { title: string; rows: ComponentChildren[]; empty?: string }) {
  if (!rows.length && !empty) return null;
  return (
    <section>
      <h2>{title}</h2>
      {rows.length ? <ol>{rows}</ol> : <p class="empty">{empty}</p>}
    </section>
  );
}

export function Rig() {
  const running = (jobs.value ?? []).filter(({ result }) => !result && !isStale.value);
  const noInstruments = instruments.value
    ? "None yet. Ask for one to be added, or list it in instruments.json."
    : "They are listed once MIDI has started.";
  return (
    // With its buttons disabled, it must still scroll by keyboard.
    <div class={isStale.value ? "rig stale" : "rig"} tabIndex={isStale.value ? 0 : undefined}>
      <Section
        title="Instruments"
        rows={(instruments.value ?? []).map((each) => <Instrument key={each.id} {...each} />)}
        empty={noInstruments}
      />
      <Section
        title="Parts of Backline"
        rows={partsOf(actors.value ?? [], supercollider.value).map((part) => (
          <PartRow key={part.name} part={part} />
        ))}
      />
      <Section title="At work" rows={running.map((job) => <Job key={job.job} {...job} />)} />
    </div>
  );
}
