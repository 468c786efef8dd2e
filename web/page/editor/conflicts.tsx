/** Where someone else changed the words that the person is changing: both are shown, and the person chooses. */
import { Decoration, WidgetType } from "@codemirror/view";
import { render } from "preact";
import { draft, draftChanged } from "../draft";
import type { Outline, placed } from "../text/blocks";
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

export function conflictMarks(ids: string[], typed: ReturnType<typeof placed>, head: Outline): Marks {
  const own = new Map(typed.map((block) => [block.id, block]));
  return ids.flatMap((id) => {
    const index = head.blocks.findIndex((block) => block.id === id);
    const [mine, theirs] = [own.get(id), head.blocks[index]];
    const above = mine ?? head.blocks.slice(0, index).findLast((block) => own.has(block.id));
    const end = above && own.get(above.id);
    const widget = new Choice(id, theirs && theirs.core + theirs.tail, mine !== undefined);
    return [
      ...(mine && mine.from < mine.to ? [CONTESTED.range(mine.from, mine.to)] : []),
      Decoration.widget({ widget, block: true, side: end ? 1 : -1 }).range(
        end ? end.to + end.tail.length : 0,
      ),
    ];
  });
}
