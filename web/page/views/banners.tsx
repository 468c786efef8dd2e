/** What needs the person's attention: a lock, another tab, a failure, problems. */
import type { Problem } from "../../common/protocol";
import { greet } from "../actions";
import { stage } from "../conductor";
import { connection, failure, playback, taken } from "../state";

function Said({ problem }: { problem: Problem }) {
  return (
    <span>
      {!!problem.line && <em>line {problem.line}</em>} {problem.message}{" "}
      <span class="fix">{problem.fix}</span>
    </span>
  );
}

export function Banners() {
  const playHere = () => {
    stage.tell("unlock");
    greet(true);
  };
  return (
    <aside class="banners" aria-live="polite">
      {connection.value === "refused" && (
        <p class="banner failure">
          This address lacks Backline's token. Ask Claude to start Backline, or run{" "}
          <code>backline call start</code>.
        </p>
      )}
      {connection.value === "standby" && (
        <p class="banner">
          <span>Backline plays in another tab.</span>
          <button type="button" id="claim" onClick={playHere}>
            Play here
          </button>
        </p>
      )}
      {connection.value === "active" && playback.value.audio === "locked" && (
        <p class="banner">
          <span>The browser holds sound back until you click.</span>
          <button type="button" id="unlock">
            Turn sound on
          </button>
        </p>
      )}
      {failure.value && (
        <p id="failure" class="banner failure">
          <b>{failure.value.title}</b>
          <Said problem={failure.value} />
          <button type="button" class="quiet" onClick={() => (failure.value = null)}>
            Dismiss
          </button>
        </p>
      )}
      {taken.value?.problems.map((problem) => (
        <p key={problem} class="banner problem">
          <Said problem={problem} />
        </p>
      ))}
    </aside>
  );
}
