/** Where someone else changed the words that the person is changing: both are shown, and the person chooses. */
import { Decoration, EditorView, WidgetType } from "@codemirror/view";
import { render } from "preact";
import { conflicts, draft, draftChanged, headText, typed } from "../draft";
import { placed } from "../text/blocks";
import { view } from "./editor";
import type { Marks } from "./layer";

const CONTESTED = Decoration.mark({ class: "contested" });

class Choice extends WidgetType {
  constructor(
    private id: string,
    private theirs: string | undefined,
    private isTyped: boolean,
  ) {
    super();
  }

  eq(other: Choice): boolean {
    return other.id === this.id && other.theirs === this.theirs && other.isTyped === this.isTyped;
  }

  toDOM(): HTMLElement {
    const { id, theirs, isTyped } = this;
    const choose = (choice: "keepMine" | "takeTheirs") => () => {
      draft[choice](id);
      draftChanged();
      view.focus();
    };
    const element = Object.assign(document.createElement("div"), { className: "conflict" });
    let says = "Someone else has changed this while you typed. The piece now has:";
    if (theirs === undefined) says = "Someone else has removed this while you typed in it.";
    else if (!isTyped) says = "Your text leaves this out, and someone else has just changed it:";
    render(
      <>
        <p>{says}</p>
        {theirs !== undefined && <pre>{theirs}</pre>}
        <button type="button" class="keep" onClick={choose("keepMine")}>
          Keep mine
        </button>
        <button type="button" class="take" onClick={choose("takeTheirs")}>
          {theirs === undefined ? "Remove it" : "Take theirs"}
        </button>
      </>,
      element,
    );
    return element;
  }
}

function conflictsNow() {
  const own = new Map(placed(typed.value).map((block) => [block.id, block]));
  const { blocks } = headText.value;
  return conflicts.value.map((id) => {
    const index = blocks.findIndex((block) => block.id === id);
    const [mine, theirs] = [own.get(id), blocks[index]];
    // What the person has deleted is shown after the block that it followed.
    const above = mine ?? own.get(blocks.slice(0, index).findLast((block) => own.has(block.id))?.id ?? "");
    return { id, mine, theirs, end: above && above.to + above.tail.length };
  });
}

export function conflictMarks(): Marks {
  if (!conflicts.value.length) return [];
  return conflictsNow().flatMap(({ id, mine, theirs, end }) => {
    const widget = new Choice(id, theirs && theirs.core + theirs.tail, mine !== undefined);
    return [
      ...(mine && mine.from < mine.to ? [CONTESTED.range(mine.from, mine.to)] : []),
      // As one of CodeMirror's block widgets, it would lose the line break after it when the line's end is typed at.
      Decoration.widget({ widget, side: end === undefined ? -1 : 1 }).range(end ?? 0),
    ];
  });
}

export function showConflict(): void {
  view.dispatch({
    effects: EditorView.scrollIntoView(conflictsNow()[0]?.end ?? 0, { y: "start", yMargin: 60 }),
  });
}
