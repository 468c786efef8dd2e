/** The token, which only this outer page ever holds. It is never sent: each side proves that it has it. */

for (const [name, value] of new URLSearchParams(location.hash.slice(1)))
  if (name === "token" || name === "own") sessionStorage.setItem(name, value);
history.replaceState(null, "", location.pathname);
// Pasting the address into a tab that already shows the page changes only the fragment.
addEventListener("hashchange", () => location.reload());

export const token = sessionStorage.getItem("token");
/** Backline started this browser, and so may end it if the page cannot be silenced otherwise. */
export const isOwnBrowser = sessionStorage.getItem("own") !== null;

export async function sign(text: string): Promise<string> {
  const bytes = (of: string) => new TextEncoder().encode(of);
  const key = await crypto.subtle.importKey(
    "raw",
    bytes(token ?? "none"),
    { name: "HMAC", hash: "SHA-256" },
    false,
    ["sign"],
  );
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(text)));
  return Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** What the daemon wrote into the page when it served it. */
export function served(name: "link" | "stage" | "backstage" | "build" | "outputs"): string {
  return document.body.dataset[name] ?? "";
}
