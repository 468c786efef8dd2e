/** One version: who made it, how it differs from its parent or from now, and the way back to it. */
import { useSignal } from "@preact/signals";
import { head } from "../../state";
import { duration } from "../time";
import { Diff } from "./diff";
import { NameField } from "./favorite";
import { codeOf, dateAndTime, restore, useLoaded, type Version } from "./versions";

const ORIGINS: Record<string, string> = { hand: "By hand", command: "By command", show: "By the show" };

type Props = { version: Version; onNaming(): void; onBack(): void };

export function Detail({ version, onNaming, onBack }: Props) {
  const { id, parent, origin, seconds_played } = version;
  const againstNow = useSignal(false);
  const base = againstNow.value ? (head.value?.version ?? null) : parent;
  const codes = useLoaded(() => Promise.all([codeOf(base), codeOf(id)]), [base, id]);
  return (
    <div class="detail">
      <div class="tools">
        <button
          type="button"
          id="back-to-versions"
          class="quiet"
          aria-label="Back to the list"
          onClick={onBack}
        >
          ←
        </button>
        <h2>Version {id}</h2>
        <span class="facts">
          {ORIGINS[origin] ?? "By a client"}, {dateAndTime(version)}, played {duration(seconds_played)}
        </span>
        <button type="button" id="restore" onClick={() => restore(id)}>
          Restore
        </button>
        <button type="button" title="Restore on the next bar" onClick={() => restore(id, "bar")}>
          On the bar
        </button>
      </div>
      {codes ? <Diff before={codes[0]} after={codes[1]} /> : <pre class="diff" />}
      <div class="tools">
        {["What it changed", "Against now"].map((name, index) => (
          <button
            key={name}
            type="button"
            class="quiet"
            aria-pressed={againstNow.value === !!index}
            onClick={() => (againstNow.value = !!index)}
          >
            {name}
          </button>
        ))}
        <NameField key={id} version={version} onFocus={onNaming} />
      </div>
    </div>
  );
}
