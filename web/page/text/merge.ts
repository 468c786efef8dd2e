/** Two texts that grew from one, made one again. Blocks are matched by id, so none is doubled or mixed up. */
import { ChangeSet } from "@codemirror/state";
import { treeOf } from "../../common/syntax";
import { type Block, isCode, nameOfBlock, type Outline, outlineFrom, placed, textOf } from "./blocks";
import { align, changesBetween, changesIn, mergeText } from "./diff";

/** Where the two cannot both be had, the outline has mine, and `conflicts` has that block's id. */
export type Merged = { outline: Outline; conflicts: string[] };

export const byId = (blocks: Block[]) => new Map(blocks.map((block) => [block.id, block]));

const separatorOf = ({ tail }: Block) => tail.match(/^[\s,;]*[,;]/)?.[0] ?? "";
const afterSeparator = (block: Block) => block.tail.slice(separatorOf(block).length);
const remarkOf = (block: Block) => afterSeparator(block).trim();

/** Apart from the space and the separator around it, which change when a neighbour comes or goes. */
export function isSame(one: Block | undefined, other: Block | undefined): boolean {
  return one?.core === other?.core && (one && remarkOf(one)) === (other && remarkOf(other));
}

function mergeBlock(base: Block | undefined, mine: Block, theirs: Block, isWary: boolean) {
  if (!base) return isSame(mine, theirs) ? { block: theirs } : { block: mine, hasConflict: true };
  if (isWary && new Set([base.core, mine.core, theirs.core]).size === 3)
    return { block: mine, hasConflict: true };
  const core = mergeText(base.core, mine.core, theirs.core);
  const remark = mergeText(afterSeparator(base), afterSeparator(mine), afterSeparator(theirs));
  const latest = (read: (block: Block) => string) => read(read(mine) === read(base) ? theirs : mine);
  const block = {
    ...theirs,
    lead: latest(({ lead }) => lead),
    core: core.text,
    tail: latest(separatorOf) + remark.text,
  };
  return { block, hasConflict: core.hasConflict || remark.hasConflict };
}

/** The kept ids in the order of `first`, with each that only `second` has after the one that it follows there. */
function inOrder(first: Block[], second: Block[], kept: Map<string, Block>): string[] {
  const order = first.map(({ id }) => id).filter((id) => kept.has(id));
  const placedAlready = new Set(order);
  const following = new Map<string | undefined, string[]>();
  let anchor: string | undefined;
  for (const { id } of second) {
    if (placedAlready.has(id)) anchor = id;
    else if (kept.has(id)) following.set(anchor, [...(following.get(anchor) ?? []), id]);
  }
  const [unanchored, sharesAny] = [following.get(undefined) ?? [], anchor !== undefined];
  const anchored = order.flatMap((id) => [id, ...(following.get(id) ?? [])]);
  return sharesAny ? [...unanchored, ...anchored] : [...anchored, ...unanchored];
}

/** The parts that another part follows with no comma between them. */
function lackingComma(blocks: Block[]): Block[] {
  const code = blocks.filter(isCode);
  return code.filter(
    ({ kind, tail }, index) => kind === "part" && code[index + 1]?.kind === "part" && !/^\s*,/.test(tail),
  );
}

/** The opening and the closing of the stack that a part stands in. */
function stackAround(part: Block, blocks: Block[]): Block[] {
  const index = blocks.indexOf(part);
  const opening = blocks.slice(0, index).findLast(({ kind }) => kind === "opening");
  return [opening ?? [], blocks.slice(index).find(({ kind }) => kind === "closing") ?? []].flat();
}

/** Blocks that have new neighbours get the line break or the comma that keeps them apart. */
function joined(blocks: Block[], sources: Block[][]): Outline {
  const pairsIn = (some: Block[]) => some.map(({ id }, index) => `${some[index - 1]?.id} ${id}`);
  const werePairs = new Set(sources.flatMap(pairsIn));
  const beingTyped = new Set(lackingComma(sources[0] ?? []).map(({ id }) => id));
  const needsComma = new Set(lackingComma(blocks).filter(({ id }) => !beingTyped.has(id)));
  return outlineFrom(
    blocks.map((block, index) => {
      const before = blocks[index - 1];
      const afterComment = !before || (before.kind === "comment" ? before.core : before.tail).includes("//");
      const mayShareLine =
        block.isInStack || block.kind === "closing" || werePairs.has(`${before?.id} ${block.id}`);
      const lead = block.lead.startsWith("\n") || (mayShareLine && !afterComment) ? block.lead : "\n";
      return { ...block, lead, tail: needsComma.has(block) ? `,${block.tail}` : block.tail };
    }),
  );
}

function hasMoved(base: Block[], blocks: Block[]): boolean {
  const common = (some: Block[], others: Map<string, Block>) =>
    some.flatMap(({ id }) => (others.has(id) ? id : [])).join();
  return common(base, byId(blocks)) !== common(blocks, byId(base));
}

function attempt(base: Block[], mine: Block[], theirs: Block[], isWary: boolean): Merged {
  const [was, typed, arrived] = [byId(base), byId(mine), byId(theirs)];
  const [kept, conflicts] = [new Map<string, Block>(), new Set<string>()];
  for (const [id, own] of typed) {
    const [old, other] = [was.get(id), arrived.get(id)];
    const isUntouched = isSame(old, own) && (own.kind !== "empty" || old?.lead === own.lead);
    if (!other && isUntouched) continue;
    const merged = other && mergeBlock(old, own, other, isWary);
    kept.set(id, merged?.block ?? own);
    if (merged ? merged.hasConflict : old && isCode(own)) conflicts.add(id);
  }
  // A part cannot stand without its stack.
  for (const part of mine.filter(({ id, kind }) => kind === "part" && kept.has(id) && !arrived.has(id)))
    for (const end of stackAround(part, mine)) if (!kept.has(end.id)) kept.set(end.id, end);
  const ownNames = new Set(
    [...kept.values()]
      .filter(
        (block) =>
          !arrived.has(block.id) || nameOfBlock(block) !== nameOfBlock(arrived.get(block.id) as Block),
      )
      .filter(({ kind }) => kind === "statement")
      .map(nameOfBlock),
  );
  for (const [id, other] of arrived) {
    const [old, name] = [was.get(id), nameOfBlock(other)];
    if (typed.has(id) || isSame(old, other)) continue;
    const lacksStack =
      other.kind === "part" && stackAround(other, theirs).some((end) => was.has(end.id) && !kept.has(end.id));
    if ((old && isCode(other)) || (name && ownNames.has(name)) || lacksStack) conflicts.add(id);
    else kept.set(id, other);
  }
  const isMyOrder = hasMoved(base, mine) && !hasMoved(base, theirs);
  const order = isMyOrder ? inOrder(mine, theirs, kept) : inOrder(theirs, mine, kept);
  const blocks = order.map((id) => kept.get(id) as Block);
  return { outline: joined(blocks, [mine, theirs]), conflicts: [...conflicts] };
}

export function merge(base: Block[], mine: Outline, theirs: Outline): Merged {
  const merged = attempt(base, mine.blocks, theirs.blocks, false);
  if (merged.outline.text === theirs.text) return { outline: theirs, conflicts: [] };
  // Changes that do not touch can still break each other, as when one takes a bracket that the other needs.
  const isBroken = !treeOf(merged.outline.text) && treeOf(mine.text) && treeOf(theirs.text);
  return isBroken ? attempt(base, mine.blocks, theirs.blocks, true) : merged;
}

/** The changes that lead from one text to the other, block by block, so that marks stay with their own. */
export function changesOf(before: Outline, after: Outline): ChangeSet {
  const textsOf = ({ blocks }: Outline) =>
    blocks.map((block, index) => ({ id: block.id, text: textOf(block).slice(index ? 0 : 1) }));
  const whole = (some: { text: string }[]) => some.map(({ text }) => text).join("");
  let at = 0;
  const changes = align(textsOf(before), textsOf(after), ({ id }) => id).flatMap((stretch) => {
    const pairs = stretch.isCommon
      ? stretch.before.map(({ text }, index) => [text, stretch.after[index]?.text ?? ""] as const)
      : [[whole(stretch.before), whole(stretch.after)] as const];
    return pairs.flatMap(([old, fresh]) => {
      const start = at;
      at += old.length;
      const inside = stretch.isCommon ? changesIn(old, fresh) : [{ from: 0, to: old.length, insert: fresh }];
      return inside.map(({ from, to, insert }) => ({ from: start + from, to: start + to, insert }));
    });
  });
  return ChangeSet.of(changes, before.text.length);
}

/** Where a place in one text is in the other, also if its block has moved. Undefined if that block has gone. */
export function placeIn(after: Outline, before: Outline, place: number): number | undefined {
  const old = placed(before).find(({ to, tail }) => place <= to + tail.length);
  const fresh = old && placed(after).find(({ id }) => id === old.id);
  if (!old || !fresh) return undefined;
  if (place <= old.from) return Math.max(fresh.from - Math.min(old.from - place, fresh.lead.length - 1), 0);
  if (place <= old.to) return fresh.from + changesBetween(old.core, fresh.core).mapPos(place - old.from, -1);
  return fresh.to + changesBetween(old.tail, fresh.tail).mapPos(place - old.to, 1);
}
