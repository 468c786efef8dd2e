/** Record and Export: the two ways of keeping the music as files. */
import { effect, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { callTool } from "../link/connection";
import { attempt, notice } from "../notices";
import { head, topic } from "../state";
import { closeBox, opens, withFields } from "./floating";
import { duration } from "./time";

type Exported = { paths: string[]; only_record_catches?: string[]; note?: string };

const FORMATS = { wav: "WAV", stems: "Stems", midi: "MIDI file", code: "Code" };

const recording = topic("recording");
/** A job of the page's stays listed, with its `result`, until a page has shown that. */
const jobs = topic("jobs");

function Elapsed({ since }: { since: number }) {
  const now = useSignal(Date.now());
  useEffect(() => {
    const timer = setInterval(() => (now.value = Date.now()), 1000);
    return () => clearInterval(timer);
  }, [now]);
  return <>{duration(now.value / 1000 - since)}</>;
}

async function toggleRecording(): Promise<void> {
  const running = recording.value;
  const order = running ? { action: "stop", source: running.source } : { action: "start" };
  const answer = await attempt("Recording failed", "record", order);
  if (answer && running) notice.value = { title: "Recorded", text: answer.data.path ?? running.path };
}

export function Record() {
  const now = recording.value;
  return (
    <button type="button" id="record" aria-pressed={!!now} title={now?.path} onClick={toggleRecording}>
      {now ? <Elapsed since={now.since} /> : "Record"}
    </button>
  );
}

function showExported({ paths, only_record_catches: absent = [], note = "" }: Exported): void {
  const leftOut = absent.length ? `Left out, as they sound outside the page: ${absent.join(", ")}.` : "";
  notice.value = { title: "Exported", text: [...paths, leftOut, note].filter(Boolean).join("\n") };
}

async function exportMusic({ format, bars }: Record<string, string>): Promise<void> {
  closeBox();
  await attempt("Not exported", "export_music", { format, bars: Number(bars) });
}

const exports = () => (jobs.value ?? []).filter(({ tool }) => tool === "export_music");

// Results are taken from the list of jobs, since a reload would lose the call's reply.
effect(() => {
  for (const { job, result } of exports()) {
    if (!result) continue;
    if (result.error) notice.value = { title: "Not exported", text: String(result.error), bad: true };
    else showExported(result as Exported);
    // If the link is down, the result is simply shown again later.
    callTool("dismiss_job", { job }).catch(() => {});
  }
});

function ExportForm() {
  return (
    <form class="form" onSubmit={withFields(exportMusic)}>
      <h2>Export version {head.value?.version}</h2>
      <label>
        Bars <input name="bars" type="number" min={1} defaultValue={8} required />
      </label>
      <div class="choices">
        {Object.entries(FORMATS).map(([format, name]) => (
          <button key={format} type="submit" name="format" value={format}>
            {name}
          </button>
        ))}
      </div>
    </form>
  );
}

/** Exports run in order, so the first is the one at work. Any client's is shown, and can be cancelled. */
function Exporting() {
  const [first, ...waiting] = exports().filter(({ result }) => !result);
  if (!first) return null;
  return (
    <button
      type="button"
      id="cancel-export"
      title={`Exporting: ${first.doing}${waiting.length ? `; ${waiting.length} more waiting` : ""}`}
      onClick={() => attempt("Not cancelled", "cancel_job", { job: first.job })}
    >
      Cancel {Math.round(100 * (first.fraction ?? 0))}%{waiting.length > 0 && ` +${waiting.length}`}
    </button>
  );
}

export function Export() {
  return (
    <>
      <button type="button" id="export" disabled={!head.value} {...opens("Export", <ExportForm />)}>
        Export
      </button>
      <Exporting />
    </>
  );
}
