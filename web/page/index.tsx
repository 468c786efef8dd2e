/** The outer page. It holds the token and the link, and never runs pattern code. */
import "./style.css";
import "./supported";
import { render } from "preact";
import { greet, tabHandlers } from "./actions";
import { startDraft } from "./draft";
import { startMarks } from "./editor/marks";
import { guardInput } from "./guard";
import { onKey } from "./keys";
import { connect, linkHandlers, notify } from "./link/connection";
import { token } from "./link/secrets";
import { announcerHandlers } from "./playback/announcer";
import { captureHandlers } from "./playback/capture";
import { warmUp } from "./playback/checker";
import { mirrorHandlers } from "./playback/mirror";
import { renderHandlers } from "./playback/render";
import { playbackHandlers, stage, startPlayback } from "./playback/setup";
import { Page } from "./views/page";

if (token) {
  startPlayback();
  warmUp();
  guardInput();
  startDraft();
  startMarks();
  addEventListener("keydown", onKey, true);
  for (const gesture of ["click", "keydown"]) {
    addEventListener(gesture, () => stage.passGesture(), true);
  }
  addEventListener("pagehide", () => notify("bye", {}));
}
connect(
  {
    ...linkHandlers,
    ...tabHandlers,
    ...playbackHandlers,
    ...mirrorHandlers,
    ...announcerHandlers,
    ...captureHandlers,
    ...renderHandlers,
  },
  greet,
);
render(<Page />, document.body.appendChild(document.createElement("div")));
