/** Keeps a person's unplayed typing when the piece changes under it. */
import { ChangeSet, Text } from "@codemirror/state";
import { diffLines, diffWordsWithSpace } from "diff";

type Differ = typeof diffLines | typeof diffWordsWithSpace;

const DIFF_MILLISECONDS = 100;

function changesBy(differ: Differ, before: string, after: string): ChangeSet {
  const parts = (differ as typeof diffLines)(before, after, { timeout: DIFF_MILLISECONDS });
  if (!parts) return ChangeSet.of({ from: 0, to: before.length, insert: after }, before.length);
  const changes = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    if (added) changes.push({ from: at, insert: value });
    else if (removed) changes.push({ from: at, to: at + value.length });
    if (!added) at += value.length;
  }
  return ChangeSet.of(changes, before.length);
}

/** The smallest edit that is cheap to find, so that the cursor and the marks stay where they belong. */
export function changesBetween(before: string, after: string): ChangeSet {
  return changesBy(diffWordsWithSpace, before, after);
}

/** Line by line. Where both changed one line, both versions of it are kept. */
export function merge(base: string, typed: string, incoming: string): string {
  if (typed === base || typed === incoming) return incoming;
  const [from, mine, theirs] = [base, typed, incoming].map((text) => `${text}\n`) as [string, string, string];
  const arrived = changesBy(diffLines, from, theirs);
  const typing = changesBy(diffLines, from, mine).map(arrived);
  return typing
    .apply(Text.of(theirs.split("\n")))
    .toString()
    .replace(/\n$/, "");
}
