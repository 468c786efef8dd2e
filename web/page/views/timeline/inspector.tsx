/** What the chosen note is, which tracks change with it, and what can be done with it. */
import { refusal } from "../../notices";
import { stepped } from "../../source/notes";
import { Refusal } from "../switches";
import { chosen, makeRest, move } from "./choice";
import { score } from "./score";

export function Inspector() {
  if (refusal.value) return <Refusal />;
  if (score.value?.failure) return <p class="inspector">{score.value.failure}</p>;
  if (!chosen.value) return <p class="inspector">Choose a note with a click, or with ← and → in its lane.</p>;
  const { track, step, name, alsoIn } = chosen.value;
  const { word } = step;
  function button(text: string, keys: string, act: () => void) {
    const onClick = () => {
      act();
      // The arrow keys belong to the lane.
      document.querySelector<HTMLElement>(`[data-subject="${track.id}"] .notes`)?.focus();
    };
    return (
      <button type="button" class="quiet" onClick={onClick}>
        <kbd>{keys}</kbd> {text}
      </button>
    );
  }
  return (
    <p class="inspector" aria-live="polite">
      <b>
        {track.title} {name}
      </b>
      {!word && "It comes from more than one word of the code, or from none. Change it in the text."}
      {word && stepped(word, 1) && button("Higher", "↑", () => move(1))}
      {word && stepped(word, -1) && button("Lower", "↓", () => move(-1))}
      {word && button("Rest", "Del", makeRest)}
      {alsoIn.length > 0 && (
        <span class="shared">Shared with {alsoIn.join(", ")}, which will change too.</span>
      )}
    </p>
  );
}
