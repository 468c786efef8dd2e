/** Every version there has been: its place in the tree, what it changed, and the way back to it. */
import { useSignal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { attempt } from "../../notices";
import { connection, head } from "../../state";
import { withFields } from "../floating";
import { duration } from "../time";
import { Diff } from "./diff";
import { Branches, junctionsOf, MOST_COLUMNS } from "./tree";

type Version = {
  id: number;
  parent: number | null;
  time: string;
  seconds_played: number;
  origin: string;
  first_line: string;
  label?: string;
  favorite?: string;
};
type Page = { versions: Version[]; next_offset?: number };

const PAGE_SIZE = 60;
const UNREAD = "History not read";
const ORIGINS: Record<string, string> = { hand: "by hand", command: "by command", show: "by the show" };

/** The latest result of `load`, which runs again when one of `inputs` changes or the daemon is back. */
function useLoaded<Data>(load: () => Promise<Data | undefined>, inputs: unknown[]): Data | undefined {
  const [data, setData] = useState<Data>();
  const linked = connection.value !== "connecting";
  useEffect(() => {
    let wanted = true;
    if (linked) load().then((loaded) => wanted && loaded && setData(loaded));
    return () => {
      wanted = false;
    };
  }, [linked, ...inputs]);
  return data;
}

async function list(query: object, pages: number): Promise<Page | undefined> {
  const all: Page = { versions: [], next_offset: 0 };
  for (let page = 0; page < pages && all.next_offset !== undefined; page++) {
    const answer = await attempt<Page>(UNREAD, "list_history", {
      ...query,
      limit: PAGE_SIZE,
      offset: all.next_offset,
    });
    if (!answer) return undefined;
    all.versions.push(...answer.data.versions);
    all.next_offset = answer.data.next_offset;
  }
  return all;
}

async function codeOf(version: number | null): Promise<string> {
  return (version && (await attempt(UNREAD, "get_code", { version }))?.text) || "";
}

const restore = (id: number, at = "now") => attempt("Not restored", "restore_version", { id, at });

type Naming = (id: number, name: string) => void;

function Detail({ version, name }: { version: Version; name: Naming }) {
  const { id, parent, time, origin, seconds_played, favorite = "" } = version;
  const againstNow = useSignal(false);
  const base = againstNow.value ? (head.value?.version ?? null) : parent;
  const codes = useLoaded(() => Promise.all([codeOf(base), codeOf(id)]), [base, id]);
  return (
    <div class="detail">
      <div class="tools">
        <h3>Version {id}</h3>
        <span class="facts">
          {ORIGINS[origin] ?? "by a client"}, {time.slice(0, -3)}, played {duration(seconds_played)}
        </span>
        <button type="button" id="restore" onClick={() => restore(id)}>
          Restore
        </button>
        <button type="button" onClick={() => restore(id, "bar")}>
          On the bar
        </button>
      </div>
      {codes && <Diff before={codes[0]} after={codes[1]} />}
      <div class="tools">
        <button
          type="button"
          class="quiet"
          aria-pressed={!againstNow.value}
          onClick={() => (againstNow.value = false)}
        >
          What it changed
        </button>
        <button
          type="button"
          class="quiet"
          aria-pressed={againstNow.value}
          onClick={() => (againstNow.value = true)}
        >
          Against now
        </button>
        <form key={`${id} ${favorite}`} onSubmit={withFields((fields) => name(id, fields.name ?? ""))}>
          <input
            name="name"
            maxLength={200}
            defaultValue={favorite}
            aria-label="Name as a favourite"
            placeholder="Name as a favourite"
          />
        </form>
      </div>
    </div>
  );
}

function onArrow(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

export function History() {
  const [filter, favorites, pages, renamings] = [useSignal(""), useSignal(false), useSignal(1), useSignal(0)];
  const picked = useSignal<number | null>(null);
  const query = { filter: filter.value || undefined, favorites: favorites.value };
  const now = head.value?.version;
  const page = useLoaded(
    () => list(query, pages.value),
    [...Object.values(query), pages.value, renamings.value, now],
  );
  const versions = page?.versions ?? [];
  const shown = versions.find(({ id }) => id === (picked.value ?? now)) ?? versions[0];
  // A filtered list has no tree to show.
  const junctions = query.filter || query.favorites ? [] : junctionsOf(versions);
  const columns = Math.min(junctions.at(-1)?.below.length ?? 0, MOST_COLUMNS);
  const name: Naming = async (id, name) => {
    await attempt("Not marked", "favorite_version", { id, name });
    renamings.value++;
  };
  return (
    <div class="history">
      <div class="list">
        <div class="tools">
          <input
            type="search"
            maxLength={200}
            aria-label="Search the history"
            placeholder="Search code, labels and names"
            onInput={({ currentTarget }) => (filter.value = currentTarget.value)}
          />
          <button
            type="button"
            class="quiet"
            aria-pressed={favorites.value}
            onClick={() => (favorites.value = !favorites.value)}
          >
            Favourites
          </button>
        </div>
        <ol class="versions" onKeyDown={onArrow}>
          {versions.map(({ id, label, favorite, first_line, time }, index) => {
            const tabIndex = id === shown?.id ? 0 : -1;
            const pick = () => (picked.value = id);
            return (
              <li
                key={id}
                data-version={id}
                class={id === shown?.id ? "picked" : ""}
                aria-current={id === now}
              >
                <button type="button" class="version" tabIndex={tabIndex} onFocus={pick} onClick={pick}>
                  {junctions[index] && <Branches junction={junctions[index]} columns={columns} />}
                  <span class="number">{id}</span>
                  <span class="label">
                    {favorite && favorite !== label && <b>{favorite}</b>} {label ?? <code>{first_line}</code>}
                  </span>
                  <time>{time.slice(-8, -3)}</time>
                </button>
                <button
                  type="button"
                  class="quiet star"
                  tabIndex={tabIndex}
                  aria-label={`Favourite version ${id}`}
                  aria-pressed={!!favorite}
                  onClick={() => name(id, favorite ? "" : (label ?? `Version ${id}`))}
                >
                  {favorite ? "★" : "☆"}
                </button>
                <button type="button" class="quiet restore" tabIndex={tabIndex} onClick={() => restore(id)}>
                  Restore
                </button>
              </li>
            );
          })}
          {page?.next_offset !== undefined && (
            <li>
              <button type="button" id="older" class="quiet" onClick={() => pages.value++}>
                Older versions
              </button>
            </li>
          )}
        </ol>
      </div>
      {shown ? <Detail version={shown} name={name} /> : page && <p class="empty">No versions here yet.</p>}
    </div>
  );
}
