/** Says so if this browser cannot run the page, which would otherwise stay blank. Import it first. */

function lack(): string | undefined {
  if (!("withResolvers" in Promise)) return "This browser is too old for Backline.";
  if (!("AudioWorkletNode" in globalThis))
    return "This browser has Web Audio switched off, as Safari does in Lockdown Mode.";
  return undefined;
}

const reason = lack();
if (reason) {
  const advice = "Open the page in a current Chrome, Firefox or Safari.";
  document.body.append(
    Object.assign(document.createElement("p"), { role: "alert", textContent: `${reason} ${advice}` }),
  );
  throw new Error(reason);
}

export {};
