/** A frame in which pattern code may run: no origin, no storage, no way to navigate, and only a port to us. */
import { served, sign } from "../link/secrets";

export type Sandbox = { element: HTMLIFrameElement; port: MessagePort };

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
