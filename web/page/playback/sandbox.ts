/** A frame in which pattern code may run: no origin, no storage, no way to navigate, and only a port to us. */
import { served, sign } from "../link/secrets";

export type Sandbox = { element: HTMLIFrameElement; port: MessagePort };

const FOCUS_WATCH_MILLISECONDS = 250;

let lastFocused: EventTarget | null = null;

/**
 * Firefox lets even an inert frame take the focus, and with it the person's typing. A frame that does is hidden,
 * which ends its visuals but not its sound, and cannot be focused again.
 */
function takeFocusBack(): void {
  const frame = document.activeElement;
  if (!(frame instanceof HTMLIFrameElement)) return;
  frame.style.display = "none";
  frame.blur();
  if (lastFocused instanceof HTMLElement) lastFocused.focus();
}

addEventListener("focusin", ({ target }) => (lastFocused = target));
addEventListener("blur", () => setTimeout(takeFocusBack));
// No event tells of it while another window is in front.
setInterval(takeFocusBack, FOCUS_WATCH_MILLISECONDS);

/**
 * The stage and the backstage are served from two ports, because Chromium then gives each a process of
 * its own: a check that eats all memory cannot take the sound with it.
 */
export async function openSandbox(where: "stage" | "backstage", bundle: string): Promise<Sandbox> {
  const element = document.createElement("iframe");
  element.sandbox.add("allow-scripts");
  element.allow = "autoplay";
  element.className = where;
  element.inert = true;
  element.src = `http://${served(where)}/${await sign("sandbox")}/${bundle}.html`;
  const { port1, port2 } = new MessageChannel();
  element.addEventListener("load", () => element.contentWindow?.postMessage(null, "*", [port2]), {
    once: true,
  });
  document.body.prepend(element);
  return { element, port: port1 };
}
