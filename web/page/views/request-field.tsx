/** A line to type a request in. Enter sends it, and text that could not be sent comes back. */
import { useSignal } from "@preact/signals";
import { type Pointed, submit } from "../requests";

type Props = { id: string; placeholder: string; pointed?: Pointed; onSent?: () => void };

export function RequestField({ id, placeholder, pointed, onSent }: Props) {
  const refusal = useSignal<string | undefined>(undefined);

  async function send(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const input = (event.currentTarget as HTMLFormElement).elements.namedItem(id) as HTMLInputElement;
    const text = input.value.trim();
    if (!text) return;
    // Cleared at once, so that the next request can be typed while this one travels.
    input.value = "";
    refusal.value = await submit(text, pointed);
    if (refusal.value) input.value = `${text} ${input.value}`.trim();
    else onSent?.();
  }

  return (
    <form class="request-field" onSubmit={send}>
      <input id={id} type="text" autocomplete="off" aria-label={placeholder} placeholder={placeholder} />
      <button type="submit">Send</button>
      {refusal.value && (
        <p class="refusal" role="alert">
          Not sent. {refusal.value}
        </p>
      )}
    </form>
  );
}
