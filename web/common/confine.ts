/** Closes what a frame's own content security policy leaves open. */
import { engine } from "./engine";

/** Call it once Backline's worklets have loaded, and before any pattern code runs. */
export function confine(): void {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(window, name);
  if (engine !== "webkit") return;
  // WebKit lets a worklet import from any address, so no more scripts may load, here or in a frame inside.
  const policy = {
    httpEquiv: "content-security-policy",
    content: "script-src 'unsafe-eval'; worker-src blob:",
  };
  document.head.append(Object.assign(document.createElement("meta"), policy));
}
