/** The render frame: one export, in the same sandbox as the stage, and then it is thrown away. */
import { setCpsFunc, setTime } from "@strudel/core";
import { initAudio, setAudioContext } from "@strudel/webaudio";
import { installTap } from "../audio/capture-tap";
import { Master } from "../audio/master";
import { confine } from "../common/confine";
import { framesShareThread } from "../common/engine";
import { Peer, portFromPage } from "../common/peer";
import { explain } from "../strudel/explain";
import { installMirror } from "../strudel/mirror";
import { Piece } from "../strudel/piece";
import { MOST_VOICES } from "../strudel/realm";
import { guarded } from "../strudel/runaway";
import { installScope } from "../strudel/scope";
import { framesToRender, Performance } from "./audio";
import { listNotes } from "./notes";
import { openOffline } from "./offline";
import { Findings, type Order } from "./order";
import { Outbox } from "./outbox";
import { QUANTUM } from "./pace";

const outbox = new Outbox();
const findings = new Findings();

async function render(order: Order): Promise<void> {
  const offline = await openOffline(order.format === "midi" ? QUANTUM : framesToRender(order), order.rate);
  const { context } = offline;
  setAudioContext(context);
  setTime(() => order.first_bar + context.currentTime * order.cps);
  setCpsFunc(() => order.cps);
  const [master] = await Promise.all([
    Master.on(context),
    installTap(context),
    initAudio({ maxPolyphony: MOST_VOICES }),
  ]);
  confine();
  await installScope();
  const piece = await Piece.evaluate(order.compiled);
  findings.tracks = piece.tracks.map(({ name }) => name);
  if (order.format === "midi") await listNotes(order, piece, outbox, findings);
  else await new Performance(order, piece, master, outbox, findings).render(offline);
}

installMirror(new URL("samples/", location.href).href);
portFromPage().then((port) =>
  Peer.over(port, {
    async begin(order: Order) {
      if (framesShareThread) order.compiled = guarded(order.compiled, order.evaluationSeconds);
      await render(order).catch((error) => {
        findings.failure = explain(error, order.compiled);
      });
      outbox.finish(findings.report);
    },
    next: () => outbox.next(),
  }),
);
