/** The outer page. It holds the token and the link, and never runs pattern code. */
import "./style.css";
import { render } from "preact";
import { greet, tabHandlers } from "./actions";
import { announcerHandlers } from "./announcer";
import { captureHandlers } from "./capture";
import { renderHandlers } from "./capture-render";
import { warmUp } from "./checker";
import { playbackHandlers, stage, startPlayback } from "./conductor";
import { onKey } from "./keys";
import { connect, linkHandlers, notify } from "./link";
import { locked } from "./lock";
import { token } from "./secrets";
import { playback } from "./state";
import { Page } from "./views/page";

if (token) {
  startPlayback();
  warmUp();
  addEventListener("keydown", onKey, true);
  // The browser's own menu would offer guests Back and Reload.
  addEventListener("contextmenu", (event) => locked.value && event.preventDefault());
  for (const gesture of ["click", "keydown"]) {
    addEventListener(gesture, () => playback.value.audio === "locked" && stage.tell("unlock"), true);
  }
  addEventListener("pagehide", () => notify("bye", {}));
}
connect(
  {
    ...linkHandlers,
    ...tabHandlers,
    ...playbackHandlers,
    ...announcerHandlers,
    ...captureHandlers,
    ...renderHandlers,
  },
  greet,
);
render(<Page />, document.body.appendChild(document.createElement("div")));
