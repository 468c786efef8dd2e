/** The whole page. The code is at the centre, and the open view is docked under it or, for a show, around it. */
import type { ComponentType } from "preact";
import { view } from "../editor/editor";
import { locked } from "../lock";
import { choose, openView, VIEWS, type ViewName } from "../navigation";
import { Banners } from "./banners";
import { Floating } from "./floating";
import { History } from "./history/history";
import { Lock } from "./lock";
import { Mixer } from "./mixer";
import { pointAtLine } from "./pointing";
import { LatestRequest, RequestBar } from "./requests";
import { Rig } from "./rig";
import { Caption, Show } from "./show";
import { Timeline } from "./timeline/timeline";
import { Discard, Transport } from "./transport";

const DOCKED: Partial<Record<ViewName, ComponentType>> = { Mixer, Timeline, History, Rig };

const mountEditor = (element: HTMLElement | null) => element?.append(view.dom);

function Tabs() {
  return (
    <nav aria-label="Views">
      {VIEWS.map((name, index) => (
        <button
          key={name}
          type="button"
          id={`view-${name.toLowerCase()}`}
          class="quiet"
          title={`Ctrl+${index + 1}`}
          aria-pressed={name === openView.value}
          onClick={() => choose(name)}
        >
          {name}
        </button>
      ))}
    </nav>
  );
}

function Legal() {
  return (
    <p class="legal">
      <a href="/source.zip">Source</a>
      <a href="/notices.txt" target="_blank" rel="noreferrer">
        AGPL-3.0 and notices
      </a>
    </p>
  );
}

export function Page() {
  const name = openView.value;
  const [Docked, showing, host] = [DOCKED[name], name === "Show", !locked.value];
  return (
    <div id="page" class={showing ? "showing" : ""}>
      {host && <Transport />}
      <main ref={mountEditor} inert={!host} onContextMenu={pointAtLine} />
      {host && <Discard />}
      {showing && <Show />}
      <Caption />
      {host && <Banners />}
      {Docked && (
        <section id="dock" aria-label={name} tabIndex={-1}>
          <Docked />
        </section>
      )}
      <footer>
        {host && <Tabs />}
        <RequestBar />
        {showing ? <Lock /> : <LatestRequest />}
        {host && <Legal />}
      </footer>
      <Floating />
    </div>
  );
}
