/** The editor's text as a signal, and each track's colour on its label. */
import { StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { signal } from "@preact/signals";
import { tracksOf } from "../source/tracks";
import { hueOf } from "../views/hues";
import { view } from "./editor";

export const typed = signal(view.state.doc.toString());

const UNHEARD = Decoration.mark({ class: "unheard" });

function trackMarks(doc: Text): DecorationSet | undefined {
  const marks = tracksOf(doc.toString())?.flatMap(({ label, heard, from, to }, index) => {
    const coloured = Decoration.mark({ class: "track-label", attributes: { style: hueOf(index) } });
    return [
      ...(heard ? [] : [UNHEARD.range(from, to)]),
      ...(label && label.from < label.to ? [coloured.range(label.from, label.to)] : []),
    ];
  });
  return marks && Decoration.set(marks, true);
}

const marks = StateField.define<DecorationSet>({
  create: ({ doc }) => trackMarks(doc) ?? Decoration.none,
  update: (old, { docChanged, newDoc, changes }) =>
    docChanged ? (trackMarks(newDoc) ?? old.map(changes)) : old,
  provide: (own) => EditorView.decorations.from(own),
});

const listener = EditorView.updateListener.of(({ docChanged, state }) => {
  if (docChanged) typed.value = state.doc.toString();
});

view.dispatch({ effects: StateEffect.appendConfig.of([marks, listener]) });
