/** What the editor shows on top of its text: tracks' colours, problems, controls, and the notes that sound. */
import { Decoration } from "@codemirror/view";
import { computed, effect } from "@preact/signals";
import { headText, typed } from "../draft";
import { inlineSlidersIn, tracksIn } from "../source/addresses";
import { barNow, failure, latestVersion, playback, pulse, upcoming } from "../state";
import { outlineOf } from "../text/identity";
import { changesOf } from "../text/merge";
import { hueOf } from "../views/hues";
import { conflictMarks } from "./conflicts";
import { view } from "./editor";
import { layer, type Marks } from "./layer";
import { pictureAt, sliderAt } from "./widgets";

const FRAME_MILLISECONDS = 16;
const LIT = Decoration.mark({ class: "lit" });
const UNHEARD = Decoration.mark({ class: "unheard" });

/** From the code that the stage took last to the editor's text. */
const sinceTaken = computed(() => changesOf(taken.value, typed.value));
const taken = computed(() => outlineOf(latestVersion.value?.code ?? "", { previous: headText.value }));

function placeNow(place: number, side: -1 | 1 = -1): number {
  const changes = sinceTaken.value;
  return changes.mapPos(Math.max(Math.min(place, changes.length), 0), side);
}

function lineMarks(name: string, places: number[]): Marks {
  return places.map((place) => Decoration.line({ class: name }).range(view.state.doc.lineAt(place).from));
}

function startOfLine(code: string, line: number | null | undefined): number[] {
  const above = code.split("\n", line ?? 0);
  return line && above.length === line
    ? [above.slice(0, -1).reduce((at, text) => at + text.length + 1, 0)]
    : [];
}

function trackMarks(): Marks | undefined {
  return tracksIn(typed.value)?.flatMap(({ label, heard, from, to }, index) => {
    const coloured = Decoration.mark({ class: "track-label", attributes: { style: hueOf(index) } });
    return [
      ...(heard ? [] : [UNHEARD.range(from, to)]),
      ...(label && label.from < label.to ? [coloured.range(label.from, label.to)] : []),
    ];
  });
}

let lit = "";
let nextLight: number | undefined;

/** Runs with each pulse, and where a note begins or ends. A loop of frames would keep the browser drawing. */
function light(show: (marks: Marks) => void): void {
  clearTimeout(nextLight);
  const bar = (playback.peek().version === null || document.hidden ? null : barNow()) ?? Number.NaN;
  const version = latestVersion.peek()?.version;
  const notes = upcoming.notes.filter((note) => note.version === version && bar < note.end);
  const edge = Math.min(...notes.map(({ begin, end }) => (begin > bar ? begin : end)));
  const milliseconds = (1000 * (edge - bar)) / pulse.peek().cps;
  if (notes.length) nextLight = setTimeout(light, Math.max(milliseconds, FRAME_MILLISECONDS), show);
  const places = new Map(notes.flatMap((note) => (note.begin <= bar ? note.places : [])));
  if (lit === String([...places])) return;
  lit = String([...places]);
  const ranges = [...places].map(([from, to]) => [placeNow(from, 1), placeNow(to)] as const);
  show(ranges.filter(([from, to]) => from < to).map(([from, to]) => LIT.range(from, to)));
}

/** Shows `find`'s marks whenever what it reads has changed, once the editor holds the new text. */
function follow(find: () => Marks | undefined): void {
  const [show, marks] = [layer(), computed(() => ({ found: find() }))];
  let isDue = false;
  effect(() => {
    marks.value;
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      const { found } = marks.peek();
      if (found) show(found);
    });
  });
}

export function startMarks(): void {
  // While the text does not parse, the marks that need a parse stay as they were.
  follow(trackMarks);
  follow(() => tracksIn(typed.value) && inlineSlidersIn(typed.value).map(sliderAt));
  follow(conflictMarks);
  follow(() => {
    const pictures = latestVersion.value?.widgets ?? [];
    const isCurrent = pictures.length > 0 && taken.value === headText.value;
    return isCurrent ? pictures.map(({ id, to }) => pictureAt(id, placeNow(to))) : [];
  });
  const [problemLines, failedLine, lights] = [layer(), layer(), layer()];
  latestVersion.subscribe((now) => {
    const places = now?.problems.flatMap(({ line }) => startOfLine(now.code, line)) ?? [];
    queueMicrotask(() =>
      problemLines(
        lineMarks(
          "problem-line",
          places.map((place) => placeNow(place, 1)),
        ),
      ),
    );
  });
  failure.subscribe((now) =>
    queueMicrotask(() => failedLine(lineMarks("failed-line", startOfLine(typed.peek().text, now?.line)))),
  );
  pulse.subscribe(() => light(lights));
}
