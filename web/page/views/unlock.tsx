/** The banner that asks for the click without which a browser makes no sound. */
import { connection, playback } from "../state";

export function Unlock() {
  if (connection.value !== "active" || playback.value.audio !== "locked") return null;
  return (
    <p class="banner">
      <span>The browser holds sound back until you click.</span>
      <button type="button" id="unlock">
        Turn sound on
      </button>
    </p>
  );
}
