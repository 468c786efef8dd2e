/** A link to a line of the editor, which follows that line as the text changes. */
import { EditorView } from "@codemirror/view";
import { typed } from "../draft";
import { view } from "../editor/editor";
import { align } from "../text/diff";

/** Where a line of `old` is in `fresh`. One that was rewritten is still there; one that was deleted is not. */
function lineAfter(old: string, fresh: string, line: number): number | undefined {
  let [left, passed] = [line, 0];
  for (const { before, after } of align(old.split("\n"), fresh.split("\n"), String)) {
    if (left <= before.length) return after.length ? passed + Math.min(left, after.length) : undefined;
    left -= before.length;
    passed += after.length;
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
