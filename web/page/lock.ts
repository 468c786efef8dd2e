/** The lock that leaves guests only the request bar. It outlasts a reload and a restart of the browser. */
import { computed, signal } from "@preact/signals";
import { token } from "./link/secrets";

const KEY = "lock";
/** Makes trying every PIN take hours. */
const WRONG_PIN_MILLISECONDS = 1000;

const digest = signal(localStorage.getItem(KEY));
addEventListener("storage", () => {
  digest.value = localStorage.getItem(KEY);
});

export const locked = computed(() => digest.value !== null);

async function digestOf(pin: string): Promise<string> {
  return String(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(pin))));
}

export async function lock(pin: string): Promise<void> {
  digest.value = await digestOf(pin);
  localStorage.setItem(KEY, digest.value);
}

let lastTry: Promise<unknown> = Promise.resolve();

/** The page's address, which holds the token, stands in for a forgotten PIN. */
export function unlock(pin: string): Promise<boolean> {
  const outcome = lastTry.then(async () => {
    if (!(token && pin.includes(token)) && (await digestOf(pin)) !== digest.value) return false;
    localStorage.removeItem(KEY);
    digest.value = null;
    return true;
  });
  lastTry = outcome.then((right) => right || new Promise((go) => setTimeout(go, WRONG_PIN_MILLISECONDS)));
  return outcome;
}
