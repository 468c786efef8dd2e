/** The outer page. It holds the token and the link, and never runs pattern code. */
import "./style.css";
import "./announcer";
import "./capture";
import { render } from "preact";
import { greet, stop } from "./actions";
import { warmUp } from "./checker";
import { openStage, stage } from "./conductor";
import { playText, view } from "./editor/editor";
import { connect, notify } from "./link";
import { token } from "./secrets";
import { playback } from "./state";
import { Banners } from "./views/banners";
import { RequestField } from "./views/request-field";
import { Transport } from "./views/transport";

function onKey(event: KeyboardEvent): void {
  if (!(event.ctrlKey || event.metaKey) || !["Enter", "."].includes(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.key === ".") stop();
  else playText(event.shiftKey ? "bar" : "now");
}

function Page() {
  return (
    <>
      <Transport />
      <main ref={(element) => element?.append(view.dom)} />
      <Banners />
      <footer>
        <RequestField id="request" placeholder="Ask for something: more cowbell" />
        <a href="/source.zip">Source</a>
        <a href="/notices.txt" target="_blank" rel="noreferrer">
          AGPL-3.0 and notices
        </a>
      </footer>
    </>
  );
}

if (token) {
  openStage();
  warmUp();
  addEventListener("keydown", onKey, true);
  for (const gesture of ["click", "keydown"]) {
    addEventListener(gesture, () => playback.value.audio === "locked" && stage.tell("unlock"), true);
  }
  // Tells a closed window from a crashed one.
  addEventListener("pagehide", () => notify("bye"));
}
connect(greet);
render(<Page />, document.body.appendChild(Object.assign(document.createElement("div"), { id: "page" })));
