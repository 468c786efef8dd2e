/** Closes what a frame's content security policy cannot. Call it before any pattern code runs. */
export function confine(): void {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(window, name);
}
