/** Which browser engine this is, for the few differences that no feature test can find. */

function engineOf(userAgent: string): "chromium" | "firefox" | "webkit" {
  if (userAgent.includes("Chrome/")) return "chromium";
  return userAgent.includes("Firefox/") ? "firefox" : "webkit";
}

export const engine = engineOf(navigator.userAgent);

/** Whether the sandboxed frames run on the page's own thread, so that any of them can hold up all. */
export const framesShareThread = engine !== "chromium";
