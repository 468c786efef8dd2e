/**
 * The person's changes on their way to the music: plays, gestures, undo and redo. They go one at a time, each
 * on the result of the one before. It reaches the browser only through `Surroundings`, so it is tested in Node.
 */
import type { Claim } from "../../common/sandbox-messages";
import type { Problem } from "../../protocol";
import type { Outline } from "./blocks";
import type { Asked, Draft } from "./draft";
import { outlineOf } from "./identity";
import { merge } from "./merge";
import { type Direction, type Step, takenBack } from "./steps";

/** Without a claim, an edit is not compared with what it replaces. */
export type Edit = { code: string; claim?: Claim };

export type Gesture = {
  label: string;
  /** Undefined if what it edits is not in this text. */
  edit(text: Outline): Edit | undefined;
  /** For an edit that sets a control outright. A later one takes its place in the queue. */
  control?: string;
  /** It is about typing that has not been played, and so only edits the text. */
  isTyping?: boolean;
  /** Where in the music it was made, if that is not the bar that plays. */
  bar?: number;
};

export type Surroundings = {
  hasMusic(): boolean;
  /** Counts the stops. */
  stops(): number;
  /** Why an edit does not do what it claims, if it does not. */
  objection(before: string, after: string, claim: Claim, bar?: number): Promise<string | undefined>;
  /** These two resolve to why the change was refused, if it was. `playing` is for while the head waits. */
  play(code: string, at: At): Promise<Problem | undefined>;
  adjust(code: string, playing: string | undefined, label: string): Promise<Problem | undefined>;
  /** The draft or the queue has changed. */
  changed(): void;
};
export type At = "now" | "bar";

type Turn = {
  work(): Promise<Problem | undefined>;
  gesture?: Gesture;
  done: PromiseWithResolvers<Problem | undefined>;
};

const MOST_TRIES = 4;
const GONE = { message: "What it edits is no longer in the code." };
const OVERTAKEN = {
  message: "Someone else changed the same words first. Choose what to keep, and play again.",
};
const OVERWRITTEN = { message: "Someone else has changed those words since." };
const BUSY = { message: "The piece kept changing meanwhile. Try again." };

export class Changes {
  private turns: Turn[] = [];

  constructor(
    private draft: Draft,
    private around: Surroundings,
  ) {}

  /** The text that the controls stand for. No control starts the music: without any, they edit as typing does. */
  get source(): Outline {
    return this.around.hasMusic() ? this.draft.heard : this.draft.mine;
  }

  /** `source` with the controls where the person has put them, so that none jumps back while it is checked. */
  get intended(): Outline {
    return this.turns.reduce((text, { gesture }) => {
      const code = gesture?.control && !gesture.isTyping && gesture.edit(text)?.code;
      return code ? outlineOf(code, { previous: text, isOneStep: true }) : text;
    }, this.source);
  }

  /** Each of these resolves to why it was not done, or to nothing. */
  play(at: At): Promise<Problem | undefined> {
    const asked = { outline: this.draft.mine, isSent: false, hasConflict: false };
    const stops = this.around.stops();
    this.draft.asked.add(asked);
    return this.inTurn(() => this.playAsked(asked, at, stops).finally(() => this.draft.asked.delete(asked)));
  }

  gesture(gesture: Gesture): Promise<Problem | undefined> {
    const work = () => this.perform(gesture, (step) => this.draft.steps.add(step));
    const last = this.turns.at(-1);
    if (!gesture.control || this.turns.length < 2 || last?.gesture?.control !== gesture.control)
      return this.inTurn(work, gesture);
    Object.assign(last, { work, gesture });
    this.around.changed();
    return last.done.promise;
  }

  takeBack(direction: Direction): Promise<Problem | undefined> {
    return this.inTurn(async () => {
      const step = this.draft.steps.take(direction);
      if (!step) return undefined;
      const note = (made: Step) => this.draft.steps.noteTakenBack(direction, made);
      const edit = (text: Outline) => {
        const outline = takenBack(step, text);
        if (outline) this.draft.expected.push(outline);
        return outline && { code: outline.text };
      };
      const refusal = await this.perform({ label: direction, edit, isTyping: !step.isHeard }, note);
      return refusal === GONE ? OVERWRITTEN : refusal;
    });
  }

  private inTurn(work: Turn["work"], gesture?: Gesture): Promise<Problem | undefined> {
    const done = Promise.withResolvers<Problem | undefined>();
    if (this.turns.push({ work, gesture, done }) === 1) this.drain();
    this.around.changed();
    return done.promise;
  }

  private async drain(): Promise<void> {
    for (let turn = this.turns[0]; turn; turn = this.turns[0]) {
      const outcome = turn.work();
      await outcome.catch(() => {});
      this.draft.expected = [];
      this.turns.shift();
      this.around.changed();
      turn.done.resolve(outcome);
    }
  }

  private async playAsked(asked: Asked, at: At, stops: number): Promise<Problem | undefined> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      if (stops !== this.around.stops()) return undefined;
      if (asked.hasConflict) return OVERTAKEN;
      const { version } = this.draft;
      asked.isSent = true;
      const refusal = await this.around.play(asked.outline.text, at);
      asked.isSent = false;
      // If someone else's change came first, the typing is played again on top of it.
      if (!refusal || (version === this.draft.version && stops === this.around.stops())) return refusal;
    }
    return BUSY;
  }

  private async perform(gesture: Gesture, note: (step: Step) => void): Promise<Problem | undefined> {
    const { draft, around } = this;
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const [isHeard, stops, { version, playing }] = [
        !gesture.isTyping && around.hasMusic(),
        around.stops(),
        draft,
      ];
      const text = () => (isHeard ? draft.heard : draft.mine);
      const isOutdated = () =>
        stops !== around.stops() || version !== draft.version || playing?.version !== draft.playing?.version;
      const before = text();
      const edit = gesture.edit(before);
      if (!edit) return GONE;
      if (edit.code === before.text) return undefined;
      const objection =
        edit.claim && (await around.objection(before.text, edit.code, edit.claim, gesture.bar));
      if (before !== text() || isOutdated()) continue;
      if (objection) return { message: objection };
      const after = this.expect(edit, before);
      if (isHeard) {
        const waiting = playing && (await this.editWaiting(gesture, before, after));
        if (isOutdated()) continue;
        const refusal = await around.adjust(waiting ?? edit.code, playing && edit.code, gesture.label);
        if (refusal && isOutdated()) continue;
        if (refusal) return refusal;
      } else {
        draft.show(after);
        around.changed();
      }
      note({ before, after: isHeard ? after : draft.mine, isHeard });
      return undefined;
    }
    return BUSY;
  }

  /** A change that waits gets the gesture too, unless it has changed that very control itself. */
  private async editWaiting(gesture: Gesture, before: Outline, after: Outline): Promise<string> {
    const { head } = this.draft;
    const edit = merge(before.blocks, head, after).conflicts.length ? undefined : gesture.edit(head);
    if (!edit || edit.code === head.text) return head.text;
    const objection =
      edit.claim && (await this.around.objection(head.text, edit.code, edit.claim, gesture.bar));
    return objection ? head.text : this.expect(edit, head).text;
  }

  private expect({ code }: Edit, previous: Outline): Outline {
    const { expected } = this.draft;
    const outline =
      expected.findLast(({ text }) => text === code) ?? outlineOf(code, { previous, isOneStep: true });
    expected.push(outline);
    return outline;
  }
}
