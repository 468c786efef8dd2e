/** The daemon's actors as a musician would name them, and what can truly be said of each. */
import type { Status, SuperColliderRow } from "../../protocol";

export type Part = Status & { title: string; about: string };

/** In the order in which they are shown: what makes sound comes first. */
const KNOWN: Record<string, [title: string, about: string]> = {
  page: ["Page", "Plays the Strudel sounds"],
  samples: ["Sounds", "Finds and downloads samples"],
  midi: ["MIDI", "Finds the instruments"],
  sclang: ["SuperCollider", "Plays .sc() tracks"],
  osc: ["SuperDirt", "Sends .osc() tracks"],
  speech: ["Voice", "Speaks announcements"],
  transport: ["Clock", "Keeps every output in time"],
  piece: ["Piece", "Checks changes and keeps the history"],
  ear: ["Recorder", "Records and listens"],
  export: ["Export", "Writes WAV, stems and MIDI files"],
  show: ["Show", "Keeps the set list and the queue"],
  requests: ["Requests", "Passes your requests on"],
  library: ["DJ library", "Reads and edits your collection"],
};
const ORDER = Object.keys(KNOWN);
const PORT = "midi:";
const HOSTS = { managed: "Started by Backline", ide: "In your IDE" };

function describe(status: Status, sclang?: SuperColliderRow | null): Part {
  const { name, state, pid } = status;
  const [title, about] = name.startsWith(PORT)
    ? [name.slice(PORT.length), "MIDI port"]
    : (KNOWN[name] ?? [name, ""]);
  const part = { ...status, title, about };
  if (name !== "sclang") return part;
  if (sclang) return { ...part, about: `${HOSTS[sclang.host]}; server ${sclang.server}` };
  // Its actor also runs while it only waits to be used.
  return state === "running" ? { ...part, state: pid ? "starting" : "idle" } : part;
}

export function partsOf(statuses: Status[], sclang?: SuperColliderRow | null): Part[] {
  const rank = ({ name }: Status) =>
    ORDER.indexOf(name.startsWith(PORT) ? "midi" : name) + 1 || ORDER.length + 1;
  return statuses
    .toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name))
    .map((status) => describe(status, sclang));
}
