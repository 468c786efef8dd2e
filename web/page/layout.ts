/** Where the open view is docked, and how much of the window it takes. Both are kept over a reload. */
import { computed, signal } from "@preact/signals";

export type Side = "under" | "beside";

/** In percent of the space between the top bar and the footer. */
export const SHARES = { least: 20, usual: 52, most: 80 };

const SIDE_KEY = "dock side";
const shareKey = (side: Side) => `dock share ${side}`;
const withinLimits = (share: number) => Math.min(Math.max(share, SHARES.least), SHARES.most);
const storedShare = (side: Side) =>
  withinLimits(Number(localStorage.getItem(shareKey(side))) || SHARES.usual);

const wideWindow = matchMedia("(width >= 760px)");
export const hasRoomBeside = signal(wideWindow.matches);
wideWindow.addEventListener("change", ({ matches }) => (hasRoomBeside.value = matches));

const chosenSide = signal<Side>(localStorage.getItem(SIDE_KEY) === "beside" ? "beside" : "under");
const shares = signal({ under: storedShare("under"), beside: storedShare("beside") });

/** A narrow window has the view under the code, and does not forget the choice. */
export const dockSide = computed<Side>(() => (hasRoomBeside.value ? chosenSide.value : "under"));
export const dockShare = computed(() => shares.value[dockSide.value]);

export function moveDock(side: Side): void {
  chosenSide.value = side;
  localStorage.setItem(SIDE_KEY, side);
}

export function resizeDock(share: number): void {
  shares.value = { ...shares.value, [dockSide.value]: withinLimits(share) };
  localStorage.setItem(shareKey(dockSide.value), String(dockShare.value));
}
