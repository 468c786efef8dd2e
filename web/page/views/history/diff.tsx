/** What changed between two versions: the lines, and within a rewritten line the words. */
import { diffLines, diffWordsWithSpace } from "diff";
import type { ComponentChildren } from "preact";

const LIMIT = { timeout: 100 };
const CONTEXT_LINES = 2;

/** Keeps only the lines next to a change, which may be above the unchanged text, below it or both. */
function shortened(same: string, above: boolean, below: boolean): string {
  const lines = same.split("\n").slice(0, -1);
  const [first, last] = [above ? CONTEXT_LINES : 0, lines.length - (below ? CONTEXT_LINES : 0)];
  if (last - first < 2) return same;
  return lines.toSpliced(first, last - first, `⋯ ${last - first} lines`).join("\n");
}

/** `text`, with the words that `other` lacks marked. */
function marked(text: string, other: string | undefined): ComponentChildren {
  const words = other && diffWordsWithSpace(other, text, LIMIT);
  if (!words) return text;
  return words
    .filter(({ removed }) => !removed)
    .map(({ added, value }) => (added ? <mark>{value}</mark> : value));
}

export function Diff({ before, after }: { before: string; after: string }) {
  const [old, fresh] = [before, after].map((code) => code.replace(/([^\n])$/, "$1\n")) as [string, string];
  const parts = diffLines(old, fresh, LIMIT) ?? [
    { value: old, removed: true, added: false },
    { value: fresh, removed: false, added: true },
  ];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <pre class="diff" tabIndex={0}>
      {parts.map(({ value, added, removed }, index) => {
        const [previous, next] = [parts[index - 1], parts[index + 1]];
        if (removed) return <del>{marked(value, next?.added ? next.value : undefined)}</del>;
        if (added) return <ins>{marked(value, previous?.removed ? previous.value : undefined)}</ins>;
        if (!previous && !next) return <span>{value}</span>;
        return <span class="context">{shortened(value, !!previous, !!next)}</span>;
      })}
    </pre>
  );
}
