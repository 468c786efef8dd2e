/** What the person does. Through the daemon when it is there; and when it is not, it is told later. */
import { signal } from "@preact/signals";
import { type Handlers, notify } from "./link/connection";
import { isOwnBrowser, served } from "./link/secrets";
import { UnsentEditStore } from "./link/unsent-edits";
import { clearPulse, showPlayback } from "./playback/mirror";
import { controller, stage } from "./playback/setup";
import { connection, head, isStandby } from "./state";

export { stop } from "./stopping";

const unsent = new UnsentEditStore(localStorage);
let daemonId: string | null = null;
/** The latest version that has a number, which an edit made without the daemon does not. */
let storedVersion: number | null = null;
head.subscribe((now) => (storedVersion = now?.version || storedVersion));

/** Whether this tab has played edits that the daemon has yet to store. */
export const hasUnsentEdits = signal(false);

export function addUnsentEdit(code: string): void {
  hasUnsentEdits.value = true;
  unsent.add(code, storedVersion);
}

/** Why this tab must not play a change by itself while the daemon is away. */
export function whyNotAlone(): string | undefined {
  if (isStandby.peek()) return "Backline is away, and the music is in another tab. Play it there.";
  // Until its first greeting is answered, a tab cannot know that no other one plays.
  return daemonId ? undefined : "This tab has not reached Backline yet. Try again in a moment.";
}

/** `claim` takes the music over from the tab that has it. */
export function greet(claim = false): void {
  notify("hello", {
    playback: controller.playback,
    edits: unsent.all,
    stopped: controller.hasUntoldStop,
    claim,
    standby: isStandby.peek(),
    daemon_id: daemonId,
    build: served("build"),
    own_browser: isOwnBrowser,
  });
}

export const tabHandlers = {
  role({ active, daemon_id, epoch, missed_stop }) {
    daemonId = daemon_id;
    // The greeting has told of it. Told again, it could end music that began later.
    controller.hasUntoldStop = false;
    controller.setEpoch(epoch, missed_stop || !active);
    if (active && isStandby.peek()) {
      showPlayback(controller.playback);
      clearPulse();
    }
    isStandby.value = !active;
    connection.value = active ? "active" : "standby";
    if (active) stage.measureClock();
  },
  stored(stored) {
    if (!unsent.confirm(stored)) return;
    storedVersion = stored.version;
    controller.renumber(stored.version);
    hasUnsentEdits.value = false;
  },
  claim: () => greet(true),
  reload: () => void setTimeout(() => location.reload()),
} satisfies Partial<Handlers>;
