/** What needs the person's attention. Banners take their room from the code, so no view or control moves. */
import { useMemo } from "preact/hooks";
import type { PointedAt, Problem } from "../../protocol";
import { greet } from "../actions";
import { conflicts, typed } from "../draft";
import { showConflict } from "../editor/conflicts";
import { dismissProblem, notice, openProblems, problemKey } from "../notices";
import { stage } from "../playback/setup";
import { connection, failure, isStale, isStandby, latestVersion, playback } from "../state";
import { adviceForPerson, forPerson } from "../wording";
import { LineLink } from "./line-link";
import { point } from "./pointing";
import { Unlock } from "./unlock";

function Actions({ about, dismiss }: { about?: PointedAt; dismiss: () => void }) {
  const ask = about && ((event: MouseEvent) => point(event, about));
  return (
    <div class="actions">
      {ask && (
        <button type="button" class="quiet ask" onClick={ask} onContextMenu={ask}>
          Ask
        </button>
      )}
      <button type="button" class="quiet dismiss" onClick={dismiss}>
        Dismiss
      </button>
    </div>
  );
}

type ProblemProps = { title?: string; problem: Problem; code: string; dismiss: () => void };

function ProblemText({ title, problem: { message, fix, line, track }, code, dismiss }: ProblemProps) {
  const text = forPerson(message.replace(`Line ${line}: `, ""));
  const about: PointedAt = { kind: "error", text, line: line ?? undefined, track: track ?? undefined };
  return (
    <>
      <p onContextMenu={(event) => point(event, about)}>
        {title && <b>{title}</b>} {!!line && <LineLink code={code} line={line} />} <span>{text}</span>{" "}
        {fix && <span class="fix">{adviceForPerson(fix)}</span>}
      </p>
      <Actions about={about} dismiss={dismiss} />
    </>
  );
}

function Failure() {
  const shown = failure.value;
  // A line is counted in the code that failed, which for a change is the text as it was then.
  const code = useMemo(() => shown?.code ?? typed.peek().text, [shown]);
  if (!shown) return null;
  return (
    <div id="failure" class="banner failure">
      <ProblemText title={shown.title} problem={shown} code={code} dismiss={() => (failure.value = null)} />
    </div>
  );
}

function Notice() {
  if (!notice.value) return null;
  const { title, text, bad, about } = notice.value;
  return (
    <div id="notice" class={bad ? "banner failure" : "banner"}>
      <p>
        <b>{title}</b> <span>{forPerson(text)}</span>
      </p>
      <Actions about={about} dismiss={() => (notice.value = null)} />
    </div>
  );
}

function Problems() {
  const code = latestVersion.value?.code ?? "";
  return openProblems.value.map((problem) => (
    <div key={`${problem.line} ${problemKey(problem)}`} class="banner problem">
      <ProblemText problem={problem} code={code} dismiss={() => dismissProblem(problem)} />
    </div>
  ));
}

/** The choice itself is in the editor, where it may be out of sight. */
function Conflicts() {
  const { length } = conflicts.value;
  if (!length) return null;
  return (
    <p id="conflicts" class="banner warning">
      <span>
        Your typing and someone else's change meet in {length === 1 ? "one place" : `${length} places`}. If
        you play now, yours wins.
      </span>
      <button type="button" onClick={showConflict}>
        Show
      </button>
    </p>
  );
}

function playHere(): void {
  stage.tell("unlock");
  greet(true);
}

function Connection() {
  if (connection.value === "refused")
    return (
      <p class="banner failure">
        <span>
          This address lacks Backline's token. Ask Claude to start Backline, or run{" "}
          <code>backline call start</code>.
        </span>
      </p>
    );
  if (isStale.value)
    return (
      <p id="stale" class="banner warning">
        <span>
          <b>Backline is not answering</b> Requests, History, Rig and the set list may be out of date.{" "}
          {isStandby.value
            ? "The music is in another tab: make your changes there."
            : "Play, Stop and the Mixer still work, and your changes are stored once it is back."}
        </span>
      </p>
    );
  if (connection.value !== "standby") return null;
  return (
    <p class="banner">
      <span>
        {playback.value.audio === "locked"
          ? "The tab that has the music waits for a click. Click there, or play here."
          : "Backline plays in another tab."}
      </span>
      <button type="button" id="claim" onClick={playHere}>
        Play here
      </button>
    </p>
  );
}

export function Banners() {
  return (
    <div class="banners" aria-live="polite">
      <Unlock />
      <Failure />
      <Notice />
      <Conflicts />
      <Connection />
      <Problems />
    </div>
  );
}
