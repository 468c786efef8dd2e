/**
 * One tab's text: the head version, with whatever the person has typed and not played on top of it.
 * Every change goes through here, whoever made it. It knows nothing of the browser, so it is tested in Node.
 */
import type { Head } from "../../protocol";
import type { Block, Outline } from "./blocks";
import { changesIn } from "./diff";
import { outlineOf } from "./identity";
import { byId, isSame, merge } from "./merge";
import { Steps } from "./steps";

/** A text that the person has asked to play. It follows the head until its turn has come. */
export type Asked = { outline: Outline; isSent: boolean; hasConflict: boolean };

/** What outlasts a reload. */
export type Saved = Pick<Draft, "head" | "mine" | "version" | "playing" | "conflicts" | "beforePlay">;

function distance(one: Block | undefined, other: Block | undefined): number {
  const [before = "", after = ""] = [one, other].map((block) => block && block.core + block.tail);
  return changesIn(before, after).reduce((sum, { from, to, insert }) => sum + to - from + insert.length, 0);
}

export class Draft {
  head = outlineOf("");
  /** What the editor shows. */
  mine = this.head;
  version = 0;
  /** The version that plays while the head waits for its bar. */
  playing?: { version: number; outline: Outline };
  /** The ids of blocks that someone else changed while the person was changing them too. */
  conflicts: string[] = [];
  /**
   * The blocks that the person's latest played typing changed, as they were before, or null if it added them.
   * If that version is dropped before it is heard, or fails later, these give the typing back.
   */
  beforePlay: Record<string, Block | null> = {};
  readonly steps = new Steps();
  readonly asked = new Set<Asked>();
  /** The results of a gesture that is on its way. Their blocks' ids are known for certain. */
  expected: Outline[] = [];

  /** Version 0.1 stored two plain texts. */
  static from(stored: Saved | { base: string; text: string }): Draft {
    if ("head" in stored) return Object.assign(new Draft(), stored);
    const head = outlineOf(stored.base);
    return Object.assign(new Draft(), { head, mine: outlineOf(stored.text, { previous: head }) });
  }

  get isUnplayed(): boolean {
    return this.mine.text !== this.head.text;
  }

  /** Undefined if the head says it all. */
  get saved(): Saved | undefined {
    const { head, mine, version, playing, conflicts, beforePlay } = this;
    const mayBeDropped = playing && Object.keys(beforePlay).length > 0;
    return this.isUnplayed || mayBeDropped
      ? { head, mine, version, playing, conflicts, beforePlay }
      : undefined;
  }

  /** Keystrokes that come close together are undone together. `at` is in milliseconds. */
  type(text: string, at?: number): void {
    const origin = {
      piece: this.head,
      previous: this.mine,
      isOneStep: true,
      others: [this.playing?.outline],
    };
    this.change(outlineOf(text, origin), at);
  }

  discard(): void {
    this.change(this.head);
  }

  keepMine(id: string): void {
    this.conflicts = this.conflicts.filter((each) => each !== id);
  }

  /** Puts the head's block in place of the person's. */
  takeTheirs(id: string): void {
    const own = this.mine.blocks.find((block) => block.id === id);
    const base = this.head.blocks.flatMap((block) => (block.id === id ? (own ?? []) : block));
    this.change(merge(own && !base.includes(own) ? [...base, own] : base, this.mine, this.head).outline);
  }

  /** Shows an outline that an undo or a redo has made. */
  show(outline: Outline): void {
    this.mine = outline.text === this.head.text ? this.head : outline;
    const [own, others] = [byId(this.mine.blocks), byId(this.head.blocks)];
    this.conflicts = this.conflicts.filter((id) => !isSame(own.get(id), others.get(id)));
  }

  /** Takes in the daemon's word on the head version. */
  arrive({ version, code, origin, playing }: Pick<Head, "version" | "code" | "origin" | "playing">): void {
    const own = [...this.asked].find(({ isSent, outline }) => isSent && outline.text === code);
    const head = own?.outline ?? this.recognise(code, this.head);
    const heard = playing && {
      ...playing,
      outline: this.recognise(playing.code, this.playing?.outline ?? head),
    };
    const wentBack = version > 0 && version < this.version;
    if (head.text !== this.head.text) {
      const mayBeDropped = wentBack || this.playing !== undefined;
      const base = own ? head.blocks : mayBeDropped ? this.baseFor(head) : this.head.blocks;
      if (own) this.notePlayed(head);
      else if (origin !== "hand" && !wentBack && !(this.playing && playing)) this.beforePlay = {};
      this.rebase(base, head);
    }
    this.version = version;
    this.playing = heard ? { version: heard.version, outline: heard.outline } : undefined;
  }

  private change(outline: Outline, at?: number): void {
    const before = this.mine;
    this.show(outline);
    if (this.mine.text !== before.text) this.steps.add({ before, after: this.mine, isHeard: false, at });
  }

  private recognise(code: string, previous: Outline): Outline {
    const known = [this.head, this.playing?.outline, ...this.expected];
    const others = [this.mine, this.playing?.outline];
    return known.find((each) => each?.text === code) ?? outlineOf(code, { previous, others });
  }

  private rebase(base: Block[], head: Outline): void {
    for (const asked of this.asked) {
      const { outline, conflicts } = merge(base, asked.outline, head);
      Object.assign(asked, { outline, hasConflict: asked.hasConflict || conflicts.length > 0 });
    }
    const { outline, conflicts } = merge(base, this.mine, head);
    this.head = head;
    this.conflicts = [...new Set([...this.conflicts, ...conflicts])];
    this.show(outline);
  }

  private notePlayed(played: Outline): void {
    const [before, after] = [byId(this.head.blocks), byId(played.blocks)];
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (id) => !isSame(before.get(id), after.get(id)),
    );
    const stillWaiting = this.playing ? this.beforePlay : {};
    this.beforePlay = {
      ...Object.fromEntries(changed.map((id) => [id, before.get(id) ?? null])),
      ...stillWaiting,
    };
  }

  /** A block that is nearer to what it was before the person's change was made without that change. */
  private baseFor(next: Outline): Block[] {
    const [base, arrived] = [byId(this.head.blocks), byId(next.blocks)];
    for (const [id, stored] of Object.entries(this.beforePlay)) {
      const [old, now, other] = [stored ?? undefined, base.get(id), arrived.get(id)];
      if (!isSame(old, other) && distance(old, other) >= distance(now, other)) continue;
      if (old) base.set(id, old);
      else base.delete(id);
    }
    return [...base.values()];
  }
}
