/** A set of the editor's decorations, which moves with the text until it is replaced. */
import { type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { view } from "./editor";

export type Marks = Range<Decoration>[];

/** Returns the function that shows the layer's marks. */
export function layer(): (marks: Marks) => void {
  const set = StateEffect.define<Marks>();
  const field = StateField.define({
    create: () => Decoration.none,
    update(marks, { effects, changes }) {
      const replacement = effects.find((each) => each.is(set));
      return replacement ? Decoration.set(replacement.value, true) : marks.map(changes);
    },
    provide: (own) => EditorView.decorations.from(own),
  });
  view.dispatch({ effects: StateEffect.appendConfig.of(field) });
  return (marks) => {
    if (marks.length || view.state.field(field).size) view.dispatch({ effects: set.of(marks) });
  };
}
