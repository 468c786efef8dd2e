/** The request bar, and requests with what became of them. */
import { useEffect } from "preact/hooks";
import type { RequestRow } from "../../protocol";
import { locked } from "../lock";
import { attempt } from "../notices";
import { isOpen, latestRequest, requests, unread } from "../requests";
import { opens } from "./floating";
import { subjectOf } from "./pointing";
import { RequestField } from "./request-field";

const LONG_ANSWER = 200;

function State({ state, version }: RequestRow) {
  const hasVersion = state === "applied" || state === "scheduled";
  return <span class={`state ${state}`}>{hasVersion ? `${state} as version ${version}` : state}</span>;
}

function Dismiss({ id, text }: RequestRow) {
  function dismiss({ currentTarget }: Event): void {
    // The button is about to go, and would take the focus with it.
    (currentTarget as Element).parentElement?.closest<HTMLElement>("[tabindex]")?.focus();
    attempt("Not dismissed", "dismiss_request", { id });
  }
  return (
    <button
      type="button"
      class="quiet dismiss"
      aria-label={`Dismiss “${text.slice(0, 40)}”`}
      onClick={dismiss}
    >
      Dismiss
    </button>
  );
}

export function RequestList({ shown }: { shown: RequestRow[] }) {
  return (
    <ol class="requests">
      {shown.map((request) => (
        <li key={request.id}>
          <p class="asked">{request.text}</p>
          {request.answer && (
            <p class={request.answer.length > LONG_ANSWER ? "answer long" : "answer"}>{request.answer}</p>
          )}
          <p class="about">
            <State {...request} />
            {request.pointed && <span>about {subjectOf(request.pointed)}</span>}
            {request.state !== "dismissed" && !locked.value && <Dismiss {...request} />}
          </p>
        </li>
      ))}
    </ol>
  );
}

function AllRequests() {
  useEffect(() => {
    unread.value = [];
  }, [requests.value]);
  // It takes the focus, so that a second Enter dismisses nothing and the arrow keys scroll.
  return (
    <div class="all-requests" tabIndex={-1} autofocus>
      <h2>Requests</h2>
      <RequestList shown={requests.value ?? []} />
    </div>
  );
}

export const opensAllRequests = opens("Requests", <AllRequests />);

export function LatestRequest() {
  const latest = latestRequest.value;
  if (!requests.value?.length) return null;
  const others = requests.value.filter((each) => each !== latest && each.state !== "dismissed");
  const answers = others.filter(({ id }) => unread.value.includes(id)).length;
  const open = others.filter(isOpen).length;
  return (
    <button type="button" id="latest-request" class="quiet" {...opensAllRequests}>
      {latest ? <span class="asked">{latest.answer ?? latest.text}</span> : "Requests"}
      {latest && <State {...latest} />}
      {answers > 0 && <span class="unread">{answers === 1 ? "+1 answer" : `+${answers} answers`}</span>}
      {open > 0 && <span>+{open} open</span>}
    </button>
  );
}

export function RequestBar() {
  return <RequestField id="request" placeholder="Make a request" />;
}
