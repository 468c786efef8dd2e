/** The shortcuts that work anywhere in the page, unless it is locked. */
import { stop } from "./actions";
import { playText, undo, view } from "./editor/editor";
import { locked } from "./lock";
import { choose, VIEWS, type ViewName } from "./navigation";
import type { Direction } from "./text/steps";

export const focusRequestBar = () => document.getElementById("request")?.focus();

/** As the menu key does, which not every keyboard has. */
function askAboutFocus(): void {
  const unanswered = document.activeElement?.dispatchEvent(
    new MouseEvent("contextmenu", { bubbles: true, cancelable: true }),
  );
  if (unanswered !== false) focusRequestBar();
}

function enter(name: ViewName): void {
  choose(name);
  requestAnimationFrame(() => {
    if (name === "Code") view.focus();
    else if (name === "Show") focusRequestBar();
    else document.getElementById("dock")?.focus();
  });
}

const isFormField = (target: EventTarget | null) =>
  target instanceof Element && target.matches("form :is(input, textarea)");

function shortcutFor({ key, code, ctrlKey, shiftKey, target }: KeyboardEvent): (() => unknown) | undefined {
  if (key === ".") return stop;
  // In a form, Enter sends what was typed, and must not start the music.
  if (key === "Enter" && !isFormField(target)) return () => playText(shiftKey ? "bar" : "now");
  if (key === "k") return askAboutFocus;
  const direction = { z: shiftKey ? "redo" : "undo", y: ctrlKey ? "redo" : undefined }[key.toLowerCase()];
  // A field of text has an undo of its own.
  const isInField = document.activeElement?.matches("input:not([type=range], [type=number]), textarea");
  if (direction && !isInField && !isFormField(target)) return () => undo(direction as Direction);
  const name = ctrlKey && VIEWS.find((_, index) => code === `Digit${index + 1}`);
  return name ? () => enter(name) : undefined;
}

export function onKey(event: KeyboardEvent): void {
  // With Alt it may be AltGr, which types brackets on many keyboards.
  const modified = (event.ctrlKey || event.metaKey) && !event.altKey;
  const shortcut = modified && shortcutFor(event);
  if (shortcut) {
    event.preventDefault();
    event.stopPropagation();
    if (!locked.value) shortcut();
  } else if (locked.value && !modified && document.activeElement === document.body) focusRequestBar();
}
