/** The request bar, and requests with what became of them. */
import type { RequestRow } from "../../protocol";
import { locked } from "../lock";
import { attempt } from "../notices";
import { requests } from "../requests";
import { opens } from "./floating";
import { subjectOf } from "./pointing";
import { RequestField } from "./request-field";

const isOpen = ({ state }: RequestRow) => state === "waiting" || state === "taken";

function State({ state, version }: RequestRow) {
  return (
    <span class={`state ${state}`}>{state === "applied" ? `applied as version ${version}` : state}</span>
  );
}

export function RequestList({ shown }: { shown: RequestRow[] }) {
  return (
    <ol class="requests">
      {shown.map((request) => (
        <li key={request.id}>
          <p class="asked">{request.text}</p>
          {request.answer && <p class="answer">{request.answer}</p>}
          <p class="about">
            <State {...request} />
            {request.pointed && <span>about {subjectOf(request.pointed)}</span>}
            {isOpen(request) && !locked.value && (
              <button
                type="button"
                class="quiet dismiss"
                onClick={() => attempt("Not dismissed", "dismiss_request", { id: request.id })}
              >
                Dismiss
              </button>
            )}
          </p>
        </li>
      ))}
    </ol>
  );
}

function AllRequests() {
  return (
    <>
      <h2>Requests</h2>
      <RequestList shown={requests.value ?? []} />
    </>
  );
}

export function LatestRequest() {
  const [latest, ...earlier] = requests.value ?? [];
  const more = earlier.filter(isOpen).length;
  if (!latest) return null;
  return (
    <button type="button" id="latest-request" class="quiet" {...opens("Requests", <AllRequests />)}>
      <span class="asked">{latest.answer ?? latest.text}</span>
      <State {...latest} />
      {more > 0 && <span>+{more}</span>}
    </button>
  );
}

export function RequestBar() {
  return <RequestField id="request" placeholder="Make a request" />;
}
