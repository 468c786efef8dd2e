/** What people ask of the client that runs the music, and what became of it. */
import { computed, signal } from "@preact/signals";
import { messageOf } from "../common/peer";
import type { PointedAt, RequestRow } from "../protocol";
import { callTool } from "./link/connection";
import { openView } from "./navigation";
import { topic } from "./state";
import { forPerson } from "./wording";

export type Pointed = PointedAt;

/** Newest first. */
export const requests = topic("requests");

export const isOpen = ({ state }: RequestRow) => ["waiting", "taken", "scheduled"].includes(state);

const lastChanged = signal<number | undefined>(undefined);
/** The ids of requests that have been answered since the list was last open. */
export const unread = signal<number[]>([]);

/** The request with the latest news, which need not be the newest. */
export const latestRequest = computed(() => {
  const kept = requests.value?.filter(({ state }) => state !== "dismissed");
  return kept?.find(({ id }) => id === lastChanged.value) ?? kept?.[0];
});

let rowsBefore: RequestRow[] | undefined;

requests.subscribe((rows) => {
  const before = rowsBefore;
  rowsBefore = rows;
  if (!before || !rows) return;
  const differs = (field: "state" | "answer") => (row: RequestRow) =>
    row[field] !== (before.find(({ id }) => id === row.id)?.[field] ?? null);
  const answered = rows.filter(differs("answer"));
  const changed = answered[0] ?? rows.filter(differs("state")).find(({ state }) => state !== "expired");
  if (changed) lastChanged.value = changed.id;
  if (answered.length) unread.value = [...unread.peek(), ...answered.map(({ id }) => id)];
});

/** Resolves to why the request was not stored, or to nothing if it was. */
export async function submit(text: string, pointed?: Pointed): Promise<string | undefined> {
  // A question about the code is the host's, wherever it is asked.
  const from_guest = openView.peek() === "Show" && !pointed;
  try {
    const { data, failed } = await callTool("submit_request", { text, pointed, from_guest });
    return failed ? forPerson(data.error) : undefined;
  } catch (error) {
    return messageOf(error);
  }
}
