/** The editor. Its text is the head version, plus whatever the person has typed and not played. */
import { closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { bracketMatching } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { ChangeSet, type Range, StateEffect, StateField, Transaction } from "@codemirror/state";
import {
  Decoration,
  drawSelection,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { signal } from "@preact/signals";
import { play } from "../hand-edits";
import { barNow, failure, head, latestVersion, playback, pulse, upcoming } from "../state";
import { changesBetween, merge } from "./merge";
import { theme } from "./theme";
import { decorationFor } from "./widgets";

const DRAFT = "draft";
const FRAME_MILLISECONDS = 16;
const LIT = Decoration.mark({ class: "lit" });

/** Whether there is unplayed typing. */
export const unplayed = signal(false);

const draft: { base: string; text: string } = JSON.parse(
  localStorage.getItem(DRAFT) ?? '{"base": "", "text": ""}',
);
/** The text that the person last asked to play. When it comes back as the head, it is not news. */
let submitted: string | undefined;
/** From the code that the stage took to the text as it is now. */
let sinceTaken = ChangeSet.empty(0);

function layer() {
  const set = StateEffect.define<Range<Decoration>[]>();
  const field = StateField.define({
    create: () => Decoration.none,
    update(marks, { effects, changes }) {
      const replacement = effects.find((each) => each.is(set));
      return replacement ? Decoration.set(replacement.value, true) : marks.map(changes);
    },
    provide: (own) => EditorView.decorations.from(own),
  });
  return { field, show: (marks: Range<Decoration>[]) => view.dispatch({ effects: set.of(marks) }) };
}

const [lights, widgets, problemLines, failedLine] = [layer(), layer(), layer(), layer()];

function keepDraft(): void {
  draft.text = view.state.doc.toString();
  unplayed.value = draft.text !== draft.base;
  localStorage.setItem(DRAFT, JSON.stringify(draft));
}

export const view: EditorView = new EditorView({
  doc: draft.text,
  extensions: [
    [lineNumbers(), history(), drawSelection(), highlightActiveLine(), bracketMatching(), closeBrackets()],
    [
      javascript(),
      theme,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Strudel code" }),
    ],
    placeholder('Ask Claude for music, or type s("bd*4") and press Ctrl+Enter.'),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
    [lights.field, widgets.field, problemLines.field, failedLine.field],
    EditorView.updateListener.of(({ docChanged, changes }) => {
      if (!docChanged) return;
      if (sinceTaken.newLength === changes.length) sinceTaken = sinceTaken.compose(changes);
      keepDraft();
    }),
  ],
});

export async function playText(at: "now" | "bar" = "now"): Promise<void> {
  const text = view.state.doc.toString();
  submitted = text;
  if (await play(text, { at })) return;
  submitted = undefined;
  failedLine.show(lineMarks("failed-line", [failure.peek()?.line]));
}

function lineMarks(name: string, lines: (number | undefined | null)[]): Range<Decoration>[] {
  const { doc } = view.state;
  const valid = lines.filter((line): line is number => !!line && line <= doc.lines);
  return valid.map((line) => Decoration.line({ class: name }).range(doc.line(line).from));
}

/** Where a place in the code that the stage took is now. */
export function placeNow(place: number, side: -1 | 1 = -1): number {
  return sinceTaken.mapPos(Math.max(Math.min(place, sinceTaken.length), 0), side);
}

function markLatest(): void {
  const { code = "", widgets: found = [], problems = [] } = latestVersion.peek() ?? {};
  sinceTaken = changesBetween(code, view.state.doc.toString());
  const shown = code === draft.base ? found : [];
  widgets.show(shown.map((widget) => decorationFor(widget, code).range(placeNow(widget.from ?? widget.to))));
  problemLines.show(
    unplayed.peek()
      ? []
      : lineMarks("problem-line", code === draft.base ? problems.map(({ line }) => line) : []),
  );
}

head.subscribe((now) => {
  if (!now) return;
  const text = view.state.doc.toString();
  const merged = now.code === submitted ? text : merge(draft.base, text, now.code);
  if (now.code === submitted) submitted = undefined;
  draft.base = now.code;
  view.dispatch({ changes: changesBetween(text, merged), annotations: Transaction.addToHistory.of(false) });
  keepDraft();
  markLatest();
});
latestVersion.subscribe(markLatest);
failure.subscribe((now) => now || failedLine.show([]));

/** Puts the head version back. Undo brings the typing back again. */
export function discardTyping(): void {
  view.dispatch({ changes: changesBetween(view.state.doc.toString(), draft.base) });
}

let lit = "";
let nextLight: number | undefined;

/** Runs with each pulse, and where a note begins or ends. A loop of frames would keep the browser drawing. */
function light(): void {
  clearTimeout(nextLight);
  const bar = (playback.peek().version === null || document.hidden ? null : barNow()) ?? Number.NaN;
  const version = latestVersion.peek()?.version;
  const notes = upcoming.notes.filter((note) => note.version === version && bar < note.end);
  const edge = Math.min(...notes.map(({ begin, end }) => (begin > bar ? begin : end)));
  const milliseconds = (1000 * (edge - bar)) / pulse.peek().cps;
  if (notes.length) nextLight = setTimeout(light, Math.max(milliseconds, FRAME_MILLISECONDS));
  const places = new Map(notes.flatMap((note) => (note.begin <= bar ? note.places : [])));
  if (lit === String([...places])) return;
  lit = String([...places]);
  const ranges = [...places].map(([from, to]) => [placeNow(from, 1), placeNow(to)] as const);
  lights.show(ranges.filter(([from, to]) => from < to).map(([from, to]) => LIT.range(from, to)));
}

pulse.subscribe(light);
