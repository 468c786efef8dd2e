/** What the Mixer and the Timeline share: the tracks, and each one's mute and solo. */
import { computed } from "@preact/signals";
import { gesture, intended } from "../gestures";
import { type Track, tracksOf, withMute, withSolo } from "../source/tracks";

export const tracks = computed(() => tracksOf(intended.value));

export function NoTracks() {
  return (
    <p class="empty">
      {tracks.value ? "Each labelled pattern is a track here, such as " : "The code does not parse yet."}
      {tracks.value && <code>kick: s("bd*4")</code>}
    </p>
  );
}

export function Switches({ track }: { track: Track }) {
  const { id, title, label, muted, solo } = track;
  const toggle = (name: string, on: boolean, edit: typeof withMute) => (
    <button
      type="button"
      class={name}
      aria-label={`${name} ${title}`}
      aria-pressed={on}
      disabled={!label}
      onClick={() =>
        gesture({
          label: `${on ? "un" : ""}${name} ${title}`,
          control: `${name} ${id}`,
          edit: (code) => edit(code, id, !on),
        })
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
