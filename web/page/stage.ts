/** The page's hold on the stage frame: it checks what the frame says, and notices when it says nothing. */
import * as v from "valibot";
import { type Handlers, Peer } from "../common/peer";
import { Anchor, Cue, Dropout, Fault, Note, Playback, Pulse } from "../common/protocol";
import { notify, request } from "./link";
import { openSandbox } from "./sandbox";
import { pulse, upcoming } from "./state";

/** Counted in beats of our own timer, so that a sleeping machine is not taken for a frozen frame. */
const WATCH_MILLISECONDS = 250;
const MISSED = { running: 10, starting: 60 };

const Cues = v.object({ cues: v.array(Cue) });
const Picture = v.object({ id: v.string(), image: v.instance(ImageBitmap) });

export type Listeners = {
  playback(playback: Playback): void;
  anchor(anchor: v.InferOutput<typeof Anchor>): void;
  cues(cues: Cue[]): void;
  fault(fault: Fault): void;
  frozen(): void;
};

/** More that the frame may say. Each handler must parse what it is given. */
export const stageHandlers: Handlers = {};

/** The canvases of inline visuals, by widget id. */
export const pictures = new Map<string, HTMLCanvasElement>();

export class Stage {
  private sandbox = openSandbox("stage", "stage");
  private ready = Promise.withResolvers<void>();
  private peer: Promise<Peer>;
  private silentBeats = 0;
  private mostSilentBeats = MISSED.starting;
  private watch: number;
  /** How much longer than usual the frame may be silent just now. */
  busySeconds = 0;

  constructor(listeners: Listeners) {
    const handlers: Handlers = {
      ...stageHandlers,
      ready: () => this.ready.resolve(),
      time: () => request("time"),
      playback: (said) => listeners.playback(v.parse(Playback, said)),
      anchor: (said) => listeners.anchor(v.parse(Anchor, said)),
      cues: (said) => listeners.cues(v.parse(Cues, said).cues),
      fault: (said) => listeners.fault(v.parse(Fault, said)),
      dropout: (said) => notify("dropout", v.parse(Dropout, said)),
      pulse: (said) => {
        pulse.value = { ...v.parse(Pulse, said), at: performance.now() };
        [this.silentBeats, this.mostSilentBeats] = [0, MISSED.running];
      },
      notes(said) {
        const bar = pulse.peek().bar ?? 0;
        upcoming.notes = [
          ...upcoming.notes.filter((note) => note.end > bar),
          ...v.parse(v.array(Note), said),
        ].slice(-1024);
      },
      picture(said) {
        const { id, image } = v.parse(Picture, said);
        pictures.get(id)?.getContext("bitmaprenderer")?.transferFromImageBitmap(image);
        image.close();
      },
    };
    this.peer = this.sandbox.then(({ port }) => Peer.over(port, handlers));
    this.ready.promise.catch(() => {});
    this.watch = setInterval(
      () =>
        ++this.silentBeats > this.mostSilentBeats + (this.busySeconds * 1000) / WATCH_MILLISECONDS &&
        listeners.frozen(),
      WATCH_MILLISECONDS,
    );
  }

  async request<Result = unknown>(method: string, params?: unknown): Promise<Result> {
    await this.ready.promise;
    return (await this.peer).request(method, params);
  }

  /** For what a stage that has gone no longer needs. */
  tell(method: string, params?: unknown): void {
    this.request(method, params).catch(() => {});
  }

  close(reason: string): void {
    clearInterval(this.watch);
    this.ready.reject(new Error(reason));
    this.peer.then((peer) => peer.close(reason));
    this.sandbox.then(({ element }) => element.remove());
  }
}
