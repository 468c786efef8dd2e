/** The outer page. It holds the token and the link, and never runs pattern code. */
import "./style.css";
import "./announcer";
import "./capture";
import { render } from "preact";
import { greet } from "./actions";
import { warmUp } from "./checker";
import { openStage, stage } from "./conductor";
import { onKey } from "./keys";
import { connect, notify } from "./link";
import { locked } from "./lock";
import { token } from "./secrets";
import { playback } from "./state";
import { Page } from "./views/page";

if (token) {
  openStage();
  warmUp();
  addEventListener("keydown", onKey, true);
  // The browser's own menu would offer guests Back and Reload.
  addEventListener("contextmenu", (event) => locked.value && event.preventDefault());
  for (const gesture of ["click", "keydown"]) {
    addEventListener(gesture, () => playback.value.audio === "locked" && stage.tell("unlock"), true);
  }
  // Tells a closed window from a crashed one.
  addEventListener("pagehide", () => notify("bye"));
}
connect(greet);
render(<Page />, document.body.appendChild(document.createElement("div")));
