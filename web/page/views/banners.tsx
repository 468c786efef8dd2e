/** What needs the person's attention: a lock, another tab, a failure, problems. */
import type { PointedAt, Problem } from "../../protocol";
import { greet } from "../actions";
import { heldBack } from "../gestures";
import { notice } from "../notices";
import { stage } from "../playback/setup";
import { connection, failure, latestVersion, playback } from "../state";
import { point } from "./pointing";
import { Unlock } from "./unlock";

function Ask({ about }: { about: PointedAt }) {
  const ask = (event: MouseEvent) => point(event, about);
  return (
    <button type="button" class="quiet ask" onClick={ask} onContextMenu={ask}>
      Ask
    </button>
  );
}

function Said({ problem }: { problem: Problem }) {
  const { message, fix, line, track } = problem;
  const ask = (event: MouseEvent) =>
    point(event, { kind: "error", text: message, line: line ?? undefined, track: track ?? undefined });
  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the button after it does the same */}
      <span onContextMenu={ask}>
        {!!line && <em>line {line}</em>} {message.replace(`Line ${line}: `, "")}{" "}
        <span class="fix">{fix}</span>
      </span>
      <button type="button" class="quiet ask" onClick={ask} onContextMenu={ask}>
        Ask
      </button>
    </>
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
      <Unlock />
      {failure.value && (
        <p id="failure" class="banner failure">
          <b>{failure.value.title}</b>
          <Said problem={failure.value} />
          <button type="button" class="quiet" onClick={() => (failure.value = null)}>
            Dismiss
          </button>
        </p>
      )}
      {heldBack.value && (
        <p id="held-back" class="banner">
          Your change plays once version {playback.value.waiting?.version} has taken over.
        </p>
      )}
      {notice.value && (
        <p id="notice" class={notice.value.bad ? "banner failure" : "banner"}>
          <b>{notice.value.title}</b>
          <span>{notice.value.text}</span>
          {notice.value.about && <Ask about={notice.value.about} />}
          <button type="button" class="quiet" onClick={() => (notice.value = null)}>
            Dismiss
          </button>
        </p>
      )}
      {latestVersion.value?.problems.map((problem) => (
        <p key={problem} class="banner problem">
          <Said problem={problem} />
        </p>
      ))}
    </aside>
  );
}
