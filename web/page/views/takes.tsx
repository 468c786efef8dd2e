/** Record and Export: the two ways of keeping the music as files. */
import { signal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { attempt, notice } from "../notices";
import { displayed, head } from "../state";
import { closeBox, opens, withFields } from "./floating";
import { duration } from "./time";

/** Without `paths`, it is a long export that goes on in the daemon. */
type Exported = { paths?: string[]; only_record_catches?: string[] };

const FORMATS = { wav: "WAV", stems: "Stems", midi: "MIDI file", code: "Code" };

const recording = displayed<{ source: string; path: string; since: number } | null>("recording");
const exporting = signal(false);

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

async function exportMusic({ format, bars }: Record<string, string>): Promise<void> {
  closeBox();
  exporting.value = true;
  const answer = await attempt<Exported>("Not exported", "export_music", {
    format,
    bars: Number(bars),
  });
  exporting.value = false;
  if (!answer) return;
  const { paths, only_record_catches: absent = [] } = answer.data;
  const note = absent.length ? `Left out, as they sound outside the page: ${absent.join(", ")}.` : "";
  notice.value = paths
    ? { title: "Exported", text: [...paths, note].join("\n").trim() }
    : { title: "Still exporting", text: "The files will be in Backline's exports folder." };
}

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

export function Export() {
  return (
    <button
      type="button"
      id="export"
      disabled={exporting.value || !head.value}
      {...opens("Export", <ExportForm />)}
    >
      {exporting.value ? "Exporting…" : "Export"}
    </button>
  );
}
