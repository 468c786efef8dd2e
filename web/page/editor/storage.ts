/**
 * Each tab's draft, kept through a reload, a closed tab and a crash. A tab holds a lock on its draft's key, so
 * a draft with no lock has lost its tab, and the next tab that opens with nothing typed takes it over.
 */
import { Draft } from "../text/draft";

const PREFIX = "draft";
/** After a reload, the page before may hold the lock for a moment longer. */
const RELEASE_MILLISECONDS = 2000;

const newKey = () => `${PREFIX} ${crypto.randomUUID()}`;
const read = (from: string) => JSON.parse(localStorage.getItem(from) ?? "null");

let key = sessionStorage.getItem(PREFIX) ?? newKey();
let isOwn = !sessionStorage.getItem(PREFIX);

/** Resolves to whether it got the lock, which it then holds for as long as the page lives. */
function hold(name: string, options: LockOptions = {}): Promise<boolean> {
  return new Promise((resolve) => {
    const keep = (lock: Lock | null) => {
      resolve(lock !== null);
      return lock && new Promise(() => {});
    };
    navigator.locks.request(name, options, keep).catch(() => resolve(false));
  });
}

export function storedDraft(): Draft {
  const stored = read(key);
  return stored ? Draft.from(stored) : new Draft();
}

export function store({ saved }: Draft): void {
  if (!isOwn) return;
  if (saved) localStorage.setItem(key, JSON.stringify(saved));
  else localStorage.removeItem(key);
}

/** `adopt` is offered the drafts that have lost their tab, and says whether it takes one. */
export async function claimDraft(adopt: (orphan: Draft) => boolean): Promise<void> {
  sessionStorage.setItem(PREFIX, key);
  // A duplicated tab starts with the key of the tab that it copies.
  if (!(await hold(key, { signal: AbortSignal.timeout(RELEASE_MILLISECONDS) }))) {
    key = newKey();
    sessionStorage.setItem(PREFIX, key);
    await hold(key);
  }
  isOwn = true;
  for (const other of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX) && each !== key)) {
    await navigator.locks.request(other, { ifAvailable: true }, (lock) => {
      const orphan = lock && read(other) && Draft.from(read(other));
      if (orphan && (!orphan.saved || adopt(orphan))) localStorage.removeItem(other);
    });
  }
}
