/** The pane that holds the open view, the handle that resizes it, and the button that moves it. */
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { dockShare, dockSide, hasRoomBeside, moveDock, resizeDock, SHARES } from "../layout";

const KEY_STEP = 4;

/** Where the pointer is, as the share that the dock would have if its edge were there. */
function shareAt({ currentTarget, clientX, clientY }: PointerEvent): number {
  const space = ((currentTarget as Element).closest(".workspace") as Element).getBoundingClientRect();
  const [distance, whole] =
    dockSide.value === "beside"
      ? [space.right - clientX, space.width]
      : [space.bottom - clientY, space.height];
  return (100 * distance) / whole;
}

function resizeByKey(event: KeyboardEvent): void {
  const [larger, smaller] = [dockShare.value + KEY_STEP, dockShare.value - KEY_STEP];
  const share = {
    ...{ ArrowUp: larger, ArrowLeft: larger, ArrowDown: smaller, ArrowRight: smaller },
    ...{ Home: SHARES.least, End: SHARES.most, Enter: SHARES.usual },
  }[event.key];
  if (share === undefined) return;
  event.preventDefault();
  resizeDock(share);
}

function Handle() {
  /** How far from the edge the handle was taken, so that the edge does not jump to the pointer. */
  const offset = useRef(0);
  const grab = (event: PointerEvent) => {
    if (event.button !== 0) return;
    offset.current = dockShare.value - shareAt(event);
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
  };
  const drag = (event: PointerEvent) => {
    if ((event.currentTarget as Element).hasPointerCapture(event.pointerId))
      resizeDock(shareAt(event) + offset.current);
  };
  return (
    <hr
      id="dock-handle"
      tabIndex={0}
      title="Drag to resize; double-click for the usual size"
      aria-label="Size of the view"
      aria-controls="dock"
      aria-orientation={dockSide.value === "beside" ? "vertical" : "horizontal"}
      aria-valuemin={SHARES.least}
      aria-valuemax={SHARES.most}
      aria-valuenow={Math.round(dockShare.value)}
      onPointerDown={grab}
      onPointerMove={drag}
      onDblClick={() => resizeDock(SHARES.usual)}
      onKeyDown={resizeByKey}
    />
  );
}

export function Dock({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <section class="dock-pane" aria-label={name} style={{ flexBasis: `${dockShare.value}%` }}>
      <Handle />
      <div id="dock" tabIndex={-1}>
        <h2 class="unseen">{name}</h2>
        {children}
      </div>
    </section>
  );
}

export function MoveDock({ disabled }: { disabled: boolean }) {
  if (!hasRoomBeside.value) return null;
  const other = dockSide.value === "under" ? "beside" : "under";
  const label = `Put the view ${other} the code`;
  return (
    <button
      type="button"
      id="move-dock"
      class="quiet"
      title={label}
      aria-label={label}
      disabled={disabled}
      onClick={() => moveDock(other)}
    >
      <svg viewBox="0 0 18 14" aria-hidden="true">
        <rect x="0.5" y="0.5" width="17" height="13" rx="1.5" fill="none" stroke="currentColor" />
        <path d={other === "beside" ? "M11 1h6v12h-6z" : "M1 8h16v5H1z"} fill="currentColor" />
      </svg>
    </button>
  );
}
