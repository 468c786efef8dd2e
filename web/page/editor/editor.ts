/** The editor. It shows this tab's draft, and tells it of each keystroke. */
import { closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { bracketMatching } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorSelection } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { changes, draft, draftChanged, typed } from "../draft";
import { takeBack } from "../gestures";
import { failure } from "../state";
import type { At } from "../text/changes";
import { changesOf, placeIn } from "../text/merge";
import type { Direction } from "../text/steps";
import { theme } from "./theme";

export { unplayed } from "../draft";

/** What the editor holds. It differs from the draft only while one of them tells the other. */
let shown = draft.mine;
/** While an undo runs, the cursor goes to what it changes. */
let undos = 0;

export const view: EditorView = new EditorView({
  doc: shown.text,
  extensions: [
    [lineNumbers(), drawSelection(), highlightActiveLine(), bracketMatching(), closeBrackets()],
    [javascript(), theme, EditorView.lineWrapping],
    EditorView.contentAttributes.of({ "aria-label": "Strudel code" }),
    placeholder('Ask Claude for music, or type s("bd*4") and press Ctrl+Enter.'),
    keymap.of([...defaultKeymap, ...searchKeymap]),
    EditorView.domEventHandlers({
      // The browser's own undo knows nothing of others' changes, and comes here even from another field.
      beforeinput(event) {
        const direction = ({ historyUndo: "undo", historyRedo: "redo" } as const)[
          event.inputType as "historyUndo"
        ];
        if (!direction) return false;
        if (view.hasFocus) undo(direction);
        return true;
      },
    }),
    EditorView.updateListener.of(({ docChanged, state }) => {
      const text = docChanged ? state.doc.toString() : shown.text;
      if (text === shown.text) return;
      draft.type(text, performance.now());
      shown = draft.mine;
      draftChanged();
    }),
  ],
});

typed.subscribe((now) => {
  const before = shown;
  shown = now;
  if (now.text === before.text) return;
  const changes = changesOf(before, now);
  const moved = (place: number) => placeIn(now, before, place) ?? changes.mapPos(place);
  const { anchor, head } = view.state.selection.main;
  let selection = EditorSelection.single(moved(anchor), moved(head));
  const followsUndo = undos > 0 && view.hasFocus;
  if (followsUndo)
    changes.iterChangedRanges((_from, _to, _begin, end) => (selection = EditorSelection.single(end)));
  view.dispatch({ changes, selection, scrollIntoView: followsUndo });
});

export function undo(direction: Direction): void {
  undos++;
  takeBack(direction).finally(() => undos--);
}

export async function playText(at: At = "now"): Promise<void> {
  const refusal = await changes.play(at);
  if (refusal) failure.value = { ...refusal, title: "Not played" };
}

/** Puts the head version back. Undo brings the typing back again. */
export function discardTyping(): void {
  draft.discard();
  draftChanged();
}
