/** A line to type a request in. Enter sends it, and text that could not be sent comes back. */
import { useSignal, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { type Pointed, submit } from "../requests";

type Props = { id: string; placeholder: string; pointed?: Pointed; onSent?: () => void };

const REFUSAL_MILLISECONDS = 10_000;

export function RequestField({ id, placeholder, pointed, onSent }: Props) {
  const field = useRef<HTMLInputElement>(null);
  const refusal = useSignal<string | undefined>(undefined);
  const clearRefusal = () => {
    refusal.value = undefined;
  };
  // Whoever it was for may have walked away.
  useSignalEffect(() => {
    const timer = refusal.value ? setTimeout(clearRefusal, REFUSAL_MILLISECONDS) : undefined;
    return () => clearTimeout(timer);
  });

  async function send(event: Event): Promise<void> {
    event.preventDefault();
    const input = field.current as HTMLInputElement;
    const text = input.value.trim();
    if (!text) return;
    // Cleared at once, so that the next request can be typed while this one travels.
    input.value = "";
    clearRefusal();
    const reason = await submit(text, pointed);
    if (!reason) return onSent?.();
    refusal.value = reason;
    input.value = `${text} ${input.value}`.trim();
  }

  function onKey(event: KeyboardEvent): void {
    if (event.key === "Escape") clearRefusal();
    // Not every browser submits a form on these.
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) send(event);
  }

  return (
    <form class="request-field" onSubmit={send}>
      <input
        ref={field}
        id={id}
        type="text"
        autocomplete="off"
        aria-label={placeholder}
        placeholder={placeholder}
        onInput={clearRefusal}
        onKeyDown={onKey}
      />
      <button type="submit">Send</button>
      {refusal.value && (
        <p class="refusal" role="alert">
          Not sent. {refusal.value}
        </p>
      )}
    </form>
  );
}
