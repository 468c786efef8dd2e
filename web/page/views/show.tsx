/** What the room sees, laid out around the code: what plays, the requests, the set list and the spectrum. */
import { pieceTitle } from "../gestures";
import { requests } from "../requests";
import { head, playback, topic } from "../state";
import { RequestList } from "./requests";
import { Spectrum } from "./spectrum";
import { timeOfDay } from "./time";

const SHOWN = { requests: 6, queued: 2, played: 8 };
const LONG_CAPTION = 240;
const UNTITLED = "Untitled";

const show = topic("show");
const caption = topic("caption");

export function Caption() {
  const text = caption.value?.text;
  return (
    <div class="captions" aria-live="polite">
      {text && (
        <p id="caption" class={text.length > LONG_CAPTION ? "long" : ""}>
          {text}
        </p>
      )}
    </div>
  );
}

function NowPlaying() {
  const running = show.value?.running ? show.value : undefined;
  const { version, audio } = playback.value;
  const standing = audio === "locked" ? "Click for sound" : version === null ? "Stopped" : "Now playing";
  const title = running?.now?.title || pieceTitle.value || (head.value ? UNTITLED : "Backline");
  return (
    <section class="now">
      <h2>
        <span class={version === null ? "state" : "state running"}>{standing}</span>
        <span id="show-title">{running?.title}</span>
      </h2>
      <p id="now-playing">{title}</p>
    </section>
  );
}

function SetList() {
  const { queued = [], played = [], now } = show.value ?? {};
  const coming = queued.slice(0, SHOWN.queued).reverse();
  const past = played.toSorted((a, b) => b.time - a.time).slice(0, SHOWN.played);
  if (!coming.length && !past.length) return null;
  return (
    <section>
      <h2>Set list</h2>
      <ol id="set-list">
        {coming.map(({ title }, index) => (
          <li key={index} class="coming">
            <time>{index === coming.length - 1 ? "next" : "then"}</time>
            <span>{title || UNTITLED}</span>
          </li>
        ))}
        {past.map(({ title, time }, index) => (
          <li key={time} aria-current={!!now && index === 0}>
            <time>{timeOfDay(time)}</time>
            <span>{title || UNTITLED}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Wishes() {
  // What the host has dismissed is not for the room to read.
  const shown = (requests.value ?? []).filter(({ state }) => state !== "dismissed" && state !== "expired");
  return (
    <section class="wishes">
      <h2>Requests</h2>
      <RequestList shown={shown.slice(0, SHOWN.requests)} />
      {!shown.length && <p class="empty">Type one below.</p>}
    </section>
  );
}

export function Show() {
  return (
    <>
      <NowPlaying />
      <Spectrum />
      <aside class="programme">
        <Wishes />
        <SetList />
      </aside>
    </>
  );
}
