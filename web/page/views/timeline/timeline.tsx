/** A lane for each track, four bars at a time. */
import { useComputed } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { stepped } from "../../source/notes";
import { pulse } from "../../state";
import { NoTracks, tracks } from "../switches";
import { chosen, Lane, makeRest, move } from "./lane";
import { BARS, firstBar, followScore, score } from "./score";

const MILLISECONDS_A_BAR = 1000;
const MOST_DRIFT_BARS = 0.02;

/** The compositor moves it. The page only corrects it when it has drifted from the audio clock. */
function Playhead() {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const sweep = (element.current as HTMLElement).animate(
      { transform: ["translateX(0)", "translateX(100%)"] },
      { duration: BARS * MILLISECONDS_A_BAR, iterations: Number.POSITIVE_INFINITY },
    );
    const dispose = pulse.subscribe(({ bar, cps }) => {
      const shown = Number(sweep.currentTime) / MILLISECONDS_A_BAR;
      if (bar === null || (sweep.playbackRate === cps && Math.abs(shown - bar) < MOST_DRIFT_BARS)) return;
      sweep.playbackRate = cps;
      sweep.currentTime = Math.max(bar, 0) * MILLISECONDS_A_BAR;
    });
    return () => {
      dispose();
      sweep.cancel();
    };
  }, []);
  return <div ref={element} class="playhead" />;
}

function Inspector() {
  if (score.value?.failure) return <p class="inspector">{score.value.failure}</p>;
  if (!chosen.value) return <p class="inspector">Choose a note with a click, or with ← and → in its lane.</p>;
  const { track, step, name } = chosen.value;
  const { word } = step;
  const button = (text: string, keys: string, onClick: () => void) => (
    <button type="button" class="quiet" onClick={onClick}>
      <kbd>{keys}</kbd> {text}
    </button>
  );
  return (
    <p class="inspector" aria-live="polite">
      <b>
        {track.title} {name}
      </b>
      {!word && "It comes from more than one word of the code, or from none. Change it in the text."}
      {word && stepped(word, 1) && button("Higher", "↑", () => move(track, word, 1))}
      {word && stepped(word, -1) && button("Lower", "↓", () => move(track, word, -1))}
      {word && button("Rest", "Del", () => makeRest(track, word))}
    </p>
  );
}

export function Timeline() {
  useEffect(followScore, []);
  const running = useComputed(() => pulse.value.bar !== null).value;
  const beats = useComputed(() => pulse.value.beats).value;
  if (!tracks.value?.length) return <NoTracks />;
  return (
    <div class="timeline" style={`--bars: ${BARS}; --beats: ${beats}`}>
      <div class="ruler">
        {Array.from({ length: BARS }, (_, bar) => (
          <span key={bar}>{firstBar.value + bar}</span>
        ))}
      </div>
      <div class="lanes">
        {tracks.value.map((track, index) => (
          <Lane key={track.id} track={track} index={index} />
        ))}
      </div>
      <div class="sweep">{running && <Playhead />}</div>
      <Inspector />
    </div>
  );
}
