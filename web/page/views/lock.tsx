/** The button that locks the Show view for guests, and unlocks it again. */
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { focusRequestBar } from "../keys";
import { lock, locked, unlock } from "../lock";
import { opens, withFields } from "./floating";

const SHORTEST_PIN = 4;

function LockForm() {
  return (
    <form class="form" onSubmit={withFields(({ pin = "" }) => lock(pin))}>
      <h2>Lock the page</h2>
      <p>Guests will reach only the request bar.</p>
      <label>
        Choose a PIN{" "}
        <input id="pin" name="pin" type="password" autocomplete="off" minLength={SHORTEST_PIN} required />
      </label>
      <button type="submit">Lock</button>
    </form>
  );
}

function UnlockForm() {
  const wrong = useSignal(false);
  const send = withFields(async ({ pin = "" }) => {
    wrong.value = false;
    wrong.value = !(await unlock(pin));
  });
  return (
    <form class="form" onSubmit={send}>
      <h2>Unlock the page</h2>
      <label>
        PIN <input id="pin" name="pin" type="password" autocomplete="off" required />
      </label>
      {wrong.value && (
        <p class="refusal" role="alert">
          That is not the PIN. If it is forgotten, paste the url from <code>backline call start</code>.
        </p>
      )}
      <button type="submit">Unlock</button>
    </form>
  );
}

export function Lock() {
  const name = locked.value ? "Unlock" : "Lock";
  useEffect(() => void (locked.value && focusRequestBar()), [locked.value]);
  return (
    <button
      type="button"
      id="lock"
      class="quiet"
      {...opens(name, locked.value ? <UnlockForm /> : <LockForm />)}
    >
      {name}
    </button>
  );
}
