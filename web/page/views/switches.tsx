/** What the Mixer and the Timeline share: the tracks, their gestures, and each one's mute and solo. */
import { computed } from "@preact/signals";
import { intended } from "../draft";
import { gesture } from "../gestures";
import { refusal } from "../notices";
import { type Track, trackIn, tracksIn } from "../source/addresses";
import { withMute, withSolo } from "../source/switches";
import type { Edit } from "../text/changes";
import { aboutTrack, point } from "./pointing";

export const tracks = computed(() => tracksIn(intended.value));

/** A gesture that sets one control of a track, wherever that track is by the time it is played. */
export function setControl(
  track: Track,
  control: string,
  label: string,
  edit: (code: string, track: Track) => Edit | undefined,
): void {
  gesture(
    {
      label,
      control: `${track.id} ${control}`,
      edit(text) {
        const now = trackIn(text, track.id);
        return now && edit(text.text, now);
      },
    },
    { subject: track.id, about: aboutTrack(intended.value.text, track) },
  );
}

/** Why the latest gesture was not made. */
export function Refusal() {
  if (!refusal.value) return null;
  const { text, about } = refusal.value;
  return (
    <p class="not-changed" role="alert">
      <span>{text}</span>
      <button type="button" class="ask" onClick={(event) => point(event, about)}>
        Ask for it
      </button>
      <button type="button" class="quiet" onClick={() => (refusal.value = null)}>
        Dismiss
      </button>
    </p>
  );
}

export function NoTracks() {
  return (
    <p class="empty">
      {tracks.value ? "Each labelled pattern is a track here, such as " : "The code does not parse yet."}
      {tracks.value && <code>kick: s("bd*4")</code>}
    </p>
  );
}

export function Switches({ track }: { track: Track }) {
  const { title, label, hushes, muted, solo } = track;
  const toggle = (name: string, on: boolean, edit: typeof withMute) => (
    <button
      type="button"
      class={name}
      aria-label={`${name} ${title}`}
      aria-pressed={on}
      disabled={!label && !hushes}
      onClick={() =>
        setControl(track, name, `${on ? "un" : ""}${name} ${title}`, (code, now) => edit(code, now, !on))
      }
    >
      {name.charAt(0).toUpperCase()}
    </button>
  );
  return (
    <div class="switches">
      {toggle("mute", muted, withMute)}
      {toggle("solo", solo, withSolo)}
    </div>
  );
}
