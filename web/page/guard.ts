/**
 * Keeps input where it is typed. `inert` alone is not enough for the lock: the browser's own undo reaches into
 * inert elements, and its shortcuts, Tab and drops lead away from the page.
 */
import { locked } from "./lock";

const GUESTS_FIELDS = "#request, #pin";
const GUESTS_TAB_STOPS = ":is(footer, dialog) :is(input, button), .wishes [tabindex]";
/** What goes with Ctrl, Cmd or Alt to edit a line of text. The code is for layouts without Latin letters. */
const EDITING_KEYS = /^(Key[ACVXYZ]|[acvxyz]|Arrow\w+|Home|End|Backspace|Delete|Insert)$/i;
const BROWSER_KEYS = /^(F\d+|Browser\w+)$/;

const isGuestsField = (target: EventTarget | null) =>
  target instanceof Element && target.matches(GUESTS_FIELDS);

function block(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** The browser has one undo history for the whole page, and goes on to the editor when a field's is used up. */
function onBeforeInput(event: InputEvent): void {
  const focus = document.activeElement;
  const leavesField = focus instanceof HTMLInputElement && event.target !== focus;
  if (leavesField || (locked.peek() && !isGuestsField(event.target))) block(event);
}

function moveFocus(step: number): void {
  const stops = [...document.querySelectorAll<HTMLElement>(GUESTS_TAB_STOPS)];
  stops.at((stops.indexOf(document.activeElement as HTMLElement) + step) % stops.length)?.focus();
}

function onGuestsKey(event: KeyboardEvent): void {
  const { key, code, ctrlKey, metaKey, altKey, shiftKey, target } = event;
  // With Alt, a single character is text: AltGr and a Mac's Option key type those.
  const isShortcut = altKey ? metaKey || (key.length > 1 && key !== "Dead") : ctrlKey || metaKey;
  if (key === "Tab") {
    block(event);
    moveFocus(shiftKey ? -1 : 1);
  } else if (BROWSER_KEYS.test(key)) block(event);
  else if (isShortcut && !(key === "Enter" && isGuestsField(target))) {
    // Alt with an arrow or Home goes to another page, except on a Mac.
    const navigates = altKey && !navigator.platform.startsWith("Mac") && key !== "Backspace";
    const edits = isGuestsField(target) && !navigates && EDITING_KEYS.test(/^[ -~]+$/.test(key) ? key : code);
    if (edits) event.stopImmediatePropagation();
    else block(event);
  }
}

/** Call it before adding any other listener for keys, since it must come first. */
export function guardInput(): void {
  const whileLocked = <Name extends keyof WindowEventMap>(
    name: Name,
    listener: (event: WindowEventMap[Name]) => unknown,
  ) => addEventListener(name, (event) => locked.peek() && listener(event), true);
  addEventListener("beforeinput", onBeforeInput, true);
  whileLocked("keydown", onGuestsKey);
  for (const name of ["paste", "cut"] as const) {
    whileLocked(name, (event) => isGuestsField(event.target) || block(event));
  }
  // The browser would open a dropped link or file, and its menu would offer Back and Reload.
  for (const name of ["dragstart", "dragenter", "dragover", "drop", "contextmenu"] as const) {
    whileLocked(name, block);
  }
}
