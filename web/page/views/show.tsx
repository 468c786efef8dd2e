/** What the room sees, laid out around the code: what plays, the requests, the set list and the spectrum. */

import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { pieceTitle } from "../gestures";
import { locked } from "../lock";
import { requests } from "../requests";
import { hasMusic, head, playback, topic } from "../state";
import { opensAllRequests, RequestList } from "./requests";
import { Spectrum } from "./spectrum";
import { timeOfDay } from "./time";

const SHOWN = { queued: 2, played: 8 };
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
  const standing = audio === "locked" ? "Click for sound" : hasMusic.value ? "Now playing" : "Stopped";
  const title = running?.now?.title || pieceTitle.value || (head.value ? UNTITLED : "Backline");
  return (
    <section class="now" aria-label="What plays">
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
  const shown = (requests.value ?? []).filter(({ on_screen }) => on_screen);
  const scroller = useRef<HTMLDivElement>(null);
  const overflows = useSignal(false);
  useEffect(() => {
    const element = scroller.current as HTMLDivElement;
    const sizes = new ResizeObserver(() => (overflows.value = element.scrollHeight > element.clientHeight));
    for (const each of [element, ...element.children]) sizes.observe(each);
    return () => sizes.disconnect();
  }, []);
  // A guest may have scrolled, and the next one must see their own request.
  useEffect(() => scroller.current?.scrollTo(0, 0), [shown[0]?.id]);
  return (
    <section class="wishes">
      <div class="heading">
        <h2>Requests</h2>
        {!locked.value && !!requests.value?.length && (
          <button type="button" id="all-requests" class="quiet" {...opensAllRequests}>
            Show all
          </button>
        )}
      </div>
      <div ref={scroller} class="scroller" tabIndex={overflows.value || !locked.value ? 0 : undefined}>
        <RequestList shown={shown} />
        {!shown.length && <p class="empty">Type one below.</p>}
      </div>
    </section>
  );
}

export function Show() {
  return (
    <>
      <NowPlaying />
      <Spectrum />
      <aside class="programme" aria-label="Requests and set list">
        <Wishes />
        <SetList />
      </aside>
    </>
  );
}
