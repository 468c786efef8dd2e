/** The changes between two texts, in whole words, and two people's changes of one text put together. */
import { ChangeSet } from "@codemirror/state";
import { diffArrays } from "diff";

export type Change = { from: number; to: number; insert: string };
/** `before` and `after` are the items of the two lists that lie between the same common items. */
export type Stretch<Item> = { isCommon: boolean; before: Item[]; after: Item[] };

/**
 * A method with its dot and bracket, a number or a word, a space, or any other character. A call with one number
 * is kept whole, or `.pan(1)` put before `.pan(2)` would be read as `1).pan(` put inside it.
 */
const TOKEN = /\.[\p{L}_$][\p{L}\d_$]*(?:\((?:[-\d.]+\))?)?|\d*\.\d+|[\p{L}\d_$#]+|[^\S\n]+|./gsu;
/** Beyond this many differences, the whole of what lies between the first and the last counts as replaced. */
const MOST_DIFFERENCES = 600;
const MOST_REWRITTEN = 1 / 3;
/** Text that adds a method to a chain leaves the words beside it alone. */
const NEW_LINK = /^\s*\.[\p{L}_$]/u;
const BETWEEN_LINKS = /(?<=\))(?=\s*\.[\p{L}_$])/u;

/**
 * Lines two lists up by their items' keys. Among twins the first is matched, so that `.room(1)` after `.lpf(8)`
 * is not read as `).room(1`. With `fromBothEnds`, a change to the first of two twins is read as that.
 */
export function align<Item>(
  before: Item[],
  after: Item[],
  keyOf: (item: Item) => string,
  fromBothEnds = true,
): Stretch<Item>[] {
  const [old, fresh] = [before.map(keyOf), after.map(keyOf)];
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (fromBothEnds && head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const middle = (keys: string[]) => keys.slice(head, keys.length - tail);
  const parts: { count: number; added?: boolean; removed?: boolean }[] = [
    { count: head },
    ...(diffArrays(middle(old), middle(fresh), { maxEditLength: MOST_DIFFERENCES }) ?? [
      { count: middle(old).length, removed: true },
      { count: middle(fresh).length, added: true },
    ]),
    { count: tail },
  ];
  const stretches: Stretch<Item>[] = [];
  let [oldAt, freshAt] = [0, 0];
  for (const { count, added, removed } of parts.filter((part) => part.count)) {
    const isCommon = !added && !removed;
    if (stretches.at(-1)?.isCommon !== isCommon) stretches.push({ isCommon, before: [], after: [] });
    const last = stretches.at(-1) as Stretch<Item>;
    last.before = last.before.concat(added ? [] : before.slice(oldAt, oldAt + count));
    last.after = last.after.concat(removed ? [] : after.slice(freshAt, freshAt + count));
    if (!added) oldAt += count;
    if (!removed) freshAt += count;
  }
  return stretches;
}

export function changesIn(before: string, after: string): Change[] {
  if (before === after) return [];
  let at = 0;
  return align<string>(before.match(TOKEN) ?? [], after.match(TOKEN) ?? [], String, false).flatMap(
    (stretch) => {
      const from = at;
      at += stretch.before.join("").length;
      return stretch.isCommon ? [] : { from, to: at, insert: stretch.after.join("") };
    },
  );
}

export function changesBetween(before: string, after: string): ChangeSet {
  return ChangeSet.of(changesIn(before, after), before.length);
}

const isInsertion = ({ from, to }: Change) => from === to;

/** One change that does what both do, if they are at the same place. What both have added counts once. */
function united(mine: Change, theirs: Change): Change | undefined {
  if (mine.from !== theirs.from || mine.to !== theirs.to) return undefined;
  if (mine.insert === theirs.insert) return mine;
  if (!isInsertion(mine)) return undefined;
  // As when typing has gone on after it was played.
  if (/\S\S/.test(theirs.insert) && mine.insert.startsWith(theirs.insert)) return mine;
  if (!NEW_LINK.test(mine.insert) || !NEW_LINK.test(theirs.insert)) return undefined;
  const links = align(theirs.insert.split(BETWEEN_LINKS), mine.insert.split(BETWEEN_LINKS), String);
  const both = links.flatMap(({ isCommon, before, after }) => (isCommon ? before : [...before, ...after]));
  return { ...mine, insert: both.join("") };
}

function collide(one: Change, other: Change, end: number): boolean {
  if (one.from < other.to && other.from < one.to) return true;
  if (one.from > other.to || other.from > one.to) return false;
  const insertions = [one, other].filter(isInsertion);
  const standsAlone = ({ from, insert }: Change) => from === end || NEW_LINK.test(insert);
  return !insertions.length || !insertions.every(standsAlone);
}

/** Where both have changed the same words it keeps mine. Where both add to a chain, theirs comes first. */
export function mergeText(
  base: string,
  mine: string,
  theirs: string,
): { text: string; hasConflict: boolean } {
  if (mine === base || mine === theirs) return { text: theirs, hasConflict: false };
  if (theirs === base) return { text: mine, hasConflict: false };
  const arrived = changesIn(base, theirs);
  const own = changesIn(base, mine).filter((change) => {
    const index = arrived.findIndex((other) => united(change, other));
    if (index >= 0) arrived[index] = united(change, arrived[index] as Change) as Change;
    return index < 0;
  });
  const fitting = arrived.filter((other) => !own.some((change) => collide(change, other, base.length)));
  const hasConflict = fitting.length < arrived.length;
  // Of a text that they have written anew, what happens to fit would make no sense.
  const rewritten = arrived.reduce((sum, { from, to }) => sum + to - from, 0) / base.length;
  if (hasConflict && rewritten > MOST_REWRITTEN) return { text: mine, hasConflict };
  const isComment = ({ insert }: Change) => Number(/^\s*\//.test(insert));
  const all = [...fitting, ...own].sort(
    (a, b) => a.from - b.from || a.to - b.to || isComment(a) - isComment(b),
  );
  const text = all.reduceRight(
    (made, { from, to, insert }) => made.slice(0, from) + insert + made.slice(to),
    base,
  );
  return { text, hasConflict };
}
