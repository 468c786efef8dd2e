/**
 * One tab's text: the head version, with whatever the person has typed and not played on top of it.
 * Every change goes through here, whoever made it. It knows nothing of the browser, so it is tested in Node.
 */
import type { Head } from "../../protocol";
import type { Block, Outline } from "./blocks";
import { type Change, changesBetween, changesIn } from "./diff";
import { outlineOf } from "./identity";
import { byId, isSame, merge } from "./merge";
import { Steps } from "./steps";

/** A text that the person has asked to play. It follows the head until its turn has come. */
export type Asked = { outline: Outline; isSent: boolean; hasConflict: boolean };

/** What outlasts a reload. */
export type Saved = Pick<Draft, "head" | "mine" | "version" | "playing" | "conflicts" | "played">;

/** Whether the last of three states of a block still has all that the second changed in the first. */
function keepsChange(...blocks: (Block | undefined)[]): boolean {
  const [first = "", second = "", last = ""] = blocks.map((block) => block && block.core + block.tail);
  const later = changesIn(second, last);
  let isKept = true;
  changesBetween(first, second).iterChangedRanges((_from, _to, begin, end) => {
    const touches = ({ from, to }: Change) =>
      begin < end ? from < to && from < end && begin < to : from <= end && begin <= to;
    isKept &&= !later.some(touches);
  });
  return isKept;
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
   * The blocks that the person's latest played typing changed, by id. If that version is dropped before it is
   * heard, or fails later, these give the typing back.
   */
  played: Record<string, { before?: Block; after?: Block }> = {};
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

  get heard(): Outline {
    return this.playing?.outline ?? this.head;
  }

  get isUnplayed(): boolean {
    return this.mine.text !== this.head.text;
  }

  /** Undefined if the head says it all. */
  get saved(): Saved | undefined {
    const { head, mine, version, playing, conflicts, played } = this;
    const mayBeDropped = playing && Object.keys(played).length > 0;
    return this.isUnplayed || mayBeDropped ? { head, mine, version, playing, conflicts, played } : undefined;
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
      outline: this.recognise(playing.code, this.playing?.outline ?? head, head),
    };
    const wentBack = version > 0 && version < this.version;
    if (head.text !== this.head.text) {
      const [isGesture, earlier] = [this.expected.includes(head), this.played];
      const mayBeDropped = (wentBack || this.playing !== undefined) && !isGesture;
      const base = own ? head.blocks : mayBeDropped ? this.baseFor(head) : this.head.blocks;
      if (own) this.notePlayed(head, () => true);
      else if (isGesture) this.notePlayed(head, (id) => id in earlier);
      // After a reload, a waiting version that brings what was typed here is this tab's own as well.
      else if (origin === "hand" && playing) this.notePlayed(head, (_, ...states) => keepsChange(...states));
      else if (origin !== "hand" && !wentBack && !(this.playing && playing)) this.played = {};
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

  private recognise(code: string, previous: Outline, piece?: Outline): Outline {
    const known = [piece, this.head, this.playing?.outline, ...this.expected];
    const others = [this.mine, this.playing?.outline];
    return known.find((each) => each?.text === code) ?? outlineOf(code, { piece, previous, others });
  }

  private rebase(base: Block[], head: Outline): void {
    for (const asked of this.asked) {
      const { outline, conflicts } = merge(base, asked.outline, head);
      Object.assign(asked, { outline, hasConflict: asked.hasConflict || conflicts.length > 0 });
    }
    const hasNothingToKeep = this.mine.blocks === base;
    const { outline, conflicts } = hasNothingToKeep
      ? { outline: head, conflicts: [] }
      : merge(base, this.mine, head);
    this.head = head;
    this.conflicts = [...new Set([...this.conflicts, ...conflicts])];
    this.show(outline);
  }

  /** `isOwn` is given a changed block's id, and that block in the old head, the new one and the editor. */
  private notePlayed(head: Outline, isOwn: (id: string, ...states: (Block | undefined)[]) => boolean): void {
    const [old, fresh, typed] = [byId(this.head.blocks), byId(head.blocks), byId(this.mine.blocks)];
    const unheard = this.playing || this.expected.includes(head) ? this.played : {};
    this.played = { ...unheard };
    for (const id of new Set([...old.keys(), ...fresh.keys()])) {
      const [before, after] = [old.get(id), fresh.get(id)];
      if (!isSame(before, after) && isOwn(id, before, after, typed.get(id)))
        this.played[id] = { before: (unheard[id] ?? { before }).before, after };
    }
  }

  /** Where the next version lacks the person's change, that change counts as not played. */
  private baseFor(next: Outline): Block[] {
    const [base, arrived] = [byId(this.head.blocks), byId(next.blocks)];
    for (const [id, { before, after }] of Object.entries(this.played)) {
      if (keepsChange(before, after, arrived.get(id))) continue;
      if (before) base.set(id, before);
      else base.delete(id);
    }
    return [...base.values()];
  }
}
