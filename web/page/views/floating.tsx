/** The one small box that floats over the page. It is not modal, so Stop is always one click away. */
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { locked } from "../lock";

export type Anchor = { left: number; top: number; bottom: number };
type Box = { name: string; anchor: Anchor; content: ComponentChildren };

const MARGIN = 8;
const box = signal<Box | null>(null);

export function openBox(name: string, anchor: Anchor, content: ComponentChildren): void {
  box.value = { name, anchor, content };
}

export function closeBox(): void {
  box.value = null;
}

locked.subscribe(closeBox);

/** Props for a button that opens a box beside itself. */
export function opens(name: string, content: ComponentChildren) {
  const onClick = ({ currentTarget }: Event) =>
    openBox(name, (currentTarget as Element).getBoundingClientRect(), content);
  return { onClick, "aria-haspopup": "dialog" } as const;
}

function place(dialog: HTMLElement, { left, top, bottom }: Anchor): void {
  const below = bottom < innerHeight / 2;
  dialog.style.left = "0"; // so that it is measured with all the room there is
  dialog.style.left = `${Math.max(Math.min(left, innerWidth - dialog.offsetWidth - MARGIN), MARGIN)}px`;
  dialog.style.top = below ? `${bottom + MARGIN}px` : "auto";
  dialog.style.bottom = below ? "auto" : `${innerHeight - top + MARGIN}px`;
}

function Dialog({ name, anchor, content }: Box) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current as HTMLDialogElement;
    const outside = ({ target }: Event) => dialog.contains(target as Node) || closeBox();
    const onEscape = ({ key }: KeyboardEvent) => key === "Escape" && closeBox();
    const keepInWindow = () => place(dialog, anchor);
    dialog.show();
    keepInWindow();
    addEventListener("resize", keepInWindow);
    addEventListener("pointerdown", outside, true);
    addEventListener("keydown", onEscape, true);
    return () => {
      removeEventListener("resize", keepInWindow);
      removeEventListener("pointerdown", outside, true);
      removeEventListener("keydown", onEscape, true);
      dialog.close(); // gives the focus back
    };
  }, [anchor]);
  return (
    <dialog ref={element} aria-label={name}>
      {content}
    </dialog>
  );
}

export function Floating() {
  return box.value && <Dialog key={box.value} {...box.value} />;
}

/** A submit handler that is given the form's fields by name. */
export function withFields(use: (fields: Record<string, string>) => unknown) {
  return (event: SubmitEvent) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement, event.submitter);
    use(Object.fromEntries(data) as Record<string, string>);
  };
}
