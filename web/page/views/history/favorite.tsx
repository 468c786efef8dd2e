/** The star that makes a version a favourite, and the field that names it. */
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { closeBox, openBox } from "../floating";
import { setFavorite, type Version } from "./versions";

function ConfirmRemoval({ id, favorite }: Version) {
  const remove = () => {
    closeBox();
    setFavorite(id, "");
  };
  return (
    <div class="form">
      <p>
        Remove the star and the name “{favorite}” from version {id}?
      </p>
      <div class="choices">
        <button type="button" onClick={closeBox}>
          Keep
        </button>
        <button type="button" id="remove-favorite" onClick={remove}>
          Remove
        </button>
      </div>
    </div>
  );
}

export function Star({ version, tabIndex }: { version: Version; tabIndex: number }) {
  const { id, label, favorite } = version;
  const defaultName = label ?? `Version ${id}`;
  function toggle({ currentTarget }: Event): void {
    // A name that somebody chose would not come back with the next click.
    if (favorite && favorite !== defaultName) {
      const anchor = (currentTarget as Element).getBoundingClientRect();
      openBox("Remove the favourite", anchor, <ConfirmRemoval {...version} />);
    } else setFavorite(id, favorite ? "" : defaultName);
  }
  return (
    <button
      type="button"
      class="quiet star"
      tabIndex={tabIndex}
      aria-label={`Favourite version ${id}`}
      aria-pressed={!!favorite}
      onClick={toggle}
    >
      {favorite ? "★" : "☆"}
    </button>
  );
}

/** It saves on Enter, and however the field is left. Give it the version's id as its key. */
export function NameField({
  version: { id, favorite = "" },
  onFocus,
}: {
  version: Version;
  onFocus(): void;
}) {
  const typed = useSignal<string | null>(null);
  /** A name that is on its way, or that the list has yet to show. */
  const sent = useSignal<string | null>(null);

  async function save(): Promise<void> {
    const name = typed.peek()?.trim();
    if (name === undefined) return;
    [typed.value, sent.value] = [null, name];
    if (await setFavorite(id, name)) return;
    [typed.value, sent.value] = [typed.peek() ?? name, null];
  }

  useEffect(() => {
    sent.value = null;
  }, [favorite]);
  useEffect(() => {
    addEventListener("pagehide", save);
    return () => {
      removeEventListener("pagehide", save);
      save();
    };
  }, []);

  const onSubmit = (event: Event) => {
    event.preventDefault();
    save();
  };
  return (
    <form onSubmit={onSubmit}>
      <input
        name="name"
        maxLength={200}
        autocomplete="off"
        class={typed.value === null ? "" : "unsaved"}
        value={typed.value ?? sent.value ?? favorite}
        aria-label="Name as a favourite"
        placeholder="Name as a favourite"
        onFocus={onFocus}
        onInput={({ currentTarget }) => (typed.value = currentTarget.value)}
        onKeyDown={({ key }) => {
          if (key === "Escape") typed.value = null;
        }}
        onBlur={save}
      />
    </form>
  );
}
