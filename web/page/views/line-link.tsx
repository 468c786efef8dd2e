/** A link to a line of the editor, which follows that line as the text changes. */
import { EditorView } from "@codemirror/view";
import { diffArrays } from "diff";
import { typed } from "../draft";
import { view } from "../editor/editor";

const DIFF_MILLISECONDS = 50;

/** Where a line of `before` is in `after`. One that was rewritten is still there; one that was deleted is not. */
function lineAfter(before: string, after: string, line: number): number | undefined {
  const parts = diffArrays(before.split("\n"), after.split("\n"), { timeout: DIFF_MILLISECONDS }) ?? [];
  let [left, passed] = [line, 0];
  for (const [index, { added, removed, count }] of parts.entries()) {
    if (!added && left <= count) {
      if (!removed) return passed + left;
      const rewritten = parts[index + 1];
      return rewritten?.added ? passed + Math.min(left, rewritten.count) : undefined;
    }
    if (!added) left -= count;
    if (!removed) passed += count;
  }
  return undefined;
}

function goToLine(line: number): void {
  const { from, text } = view.state.doc.line(line);
  const anchor = from + text.length - text.trimStart().length;
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  view.focus();
}

/** `line` is counted in `code`. */
export function LineLink({ code, line }: { code: string; line: number }) {
  const now = lineAfter(code, typed.value.text, line);
  if (!now) return null;
  return (
    <button type="button" class="line-link" title="Go to this line" onClick={() => goToLine(now)}>
      line {now}
    </button>
  );
}
