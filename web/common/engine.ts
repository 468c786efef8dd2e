/** Which browser engine this is, for the few differences that no feature test can find. */

function engineOf(userAgent: string): "chromium" | "firefox" | "webkit" {
  if (userAgent.includes("Chrome/")) return "chromium";
  return userAgent.includes("Firefox/") ? "firefox" : "webkit";
}

export const engine = engineOf(navigator.userAgent);
