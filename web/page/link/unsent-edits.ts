/**
 * What the person played while the daemon was away, kept until the daemon has stored it.
 *
 * It is in localStorage, so any tab can deliver what a closed tab has left. Each series of edits has a key of
 * its own, which only the tab that makes it writes, so tabs cannot overwrite each other's.
 */
import type { EditsStored, UnsentEdits } from "../../protocol";

const PREFIX = "unsent edits ";
/** The first release kept a plain list of codes under this key. */
const OLD_KEY = "unsent edits";

type Shelf = Pick<Storage, "getItem" | "setItem" | "removeItem" | "key" | "length">;

export class UnsentEditStore {
  /** This tab's series. It is offered even if storage is full, or another tab has delivered it. */
  private own?: UnsentEdits;

  constructor(private storage: Shelf) {}

  /** Oldest first. */
  get all(): UnsentEdits[] {
    const keys = Array.from({ length: this.storage.length }, (_, index) => this.storage.key(index) ?? "");
    const ids = keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
    const others = ids.sort().filter((id) => id !== this.own?.id);
    return [this.read(""), ...others.map((id) => this.read(id)), this.own].filter((each) => !!each);
  }

  /** `base` is the version that the code was made from. It counts only for the first of a series. */
  add(code: string, base: number | null): void {
    this.own ??= { id: `${Date.now()} ${crypto.randomUUID()}`, base, codes: [] };
    this.own.codes.push(code);
    try {
      this.storage.setItem(PREFIX + this.own.id, JSON.stringify(this.own));
    } catch {
      // Full storage is no reason not to play it.
    }
  }

  /** Returns whether the version that was stored last is this tab's latest edit. */
  confirm({ id, codes }: EditsStored): boolean {
    const isOwn = id === this.own?.id;
    const series = isOwn ? this.own : this.read(id);
    // One that has grown meanwhile is offered again whole, and the daemon skips what it has.
    if (!series || series.codes.length > codes) return false;
    this.storage.removeItem(id ? PREFIX + id : OLD_KEY);
    if (isOwn) this.own = undefined;
    return isOwn;
  }

  private read(id: string): UnsentEdits | undefined {
    const stored = JSON.parse(this.storage.getItem(id ? PREFIX + id : OLD_KEY) ?? "null");
    const series = id ? stored : { id, base: 0, codes: stored };
    return series?.codes?.length ? series : undefined;
  }
}
