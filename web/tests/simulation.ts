/** Tabs with real drafts and queues, and a stand-in for the daemon whose messages arrive when a test says so. */
import { treeOf } from "../common/syntax";
import { tracksIn } from "../page/source/addresses";
import { type At, Changes } from "../page/text/changes";
import { Draft } from "../page/text/draft";
import { changesOf, placeIn } from "../page/text/merge";
import type { Problem } from "../protocol";

type Version = { version: number; code: string; origin: string };

const pause = () => new Promise((resolve) => (globalThis as Loose).setImmediate(resolve));

export class Rig {
  versions: Version[] = [];
  /** It plays, or played last. */
  current?: Version;
  waiting?: Version;
  isPlaying = false;
  wereHeard: Version[] = [];
  tabs: Tab[] = [];
  /** What the tabs have sent, and the daemon has yet to read. */
  inbox: (() => void)[] = [];

  get head(): Version | undefined {
    return this.waiting ?? this.current;
  }

  openTab(): Tab {
    const tab = new Tab(this);
    this.tabs.push(tab);
    this.tell([tab]);
    return tab;
  }

  set(code: string, at: At = "now", origin = "client"): void {
    const version = origin === "hand" && code === this.head?.code ? this.head : this.add(code, origin);
    if (at === "bar" && this.isPlaying) this.waiting = version;
    else {
      this.waiting = undefined;
      this.hear(version);
    }
    this.tell();
  }

  edit(old: string, replacement: string, at?: At): void {
    this.set(this.head?.code.replace(old, () => replacement) ?? "", at);
  }

  land(): void {
    if (this.waiting) this.hear(this.waiting);
    this.waiting = undefined;
    this.tell();
  }

  /** The version that plays throws, and the one before plays again. */
  fail(): void {
    this.wereHeard.pop();
    this.current = this.wereHeard.at(-1);
    this.tell();
  }

  stop(): void {
    [this.waiting, this.isPlaying] = [undefined, false];
    for (const tab of this.tabs) tab.inbox.push(() => tab.stops++);
    this.tell();
  }

  adjust(code: string, playing: string | undefined): void {
    if (!this.isPlaying) this.current = this.add(code, "hand");
    else if (!this.waiting) this.hear(this.add(code, "hand"));
    else {
      if (playing) this.hear(this.add(playing, "hand"));
      this.tell();
      if (code !== this.waiting.code) this.waiting = this.add(code, "hand");
    }
    this.tell();
  }

  tell(tabs = this.tabs): void {
    const { head, isPlaying, waiting, current } = this;
    for (const tab of head ? tabs : []) {
      tab.inbox.push(() => {
        tab.hasMusic = isPlaying;
        tab.draft.arrive({ ...(head as Version), playing: (waiting && current) ?? null });
        tab.show();
      });
    }
  }

  /** Lets one message through, if the inbox has any. */
  async deliver(inbox: (() => void)[]): Promise<void> {
    inbox.shift()?.();
    await pause();
  }

  async settle(): Promise<void> {
    await pause();
    const waiting = () => [this, ...this.tabs].find(({ inbox }) => inbox.length);
    for (let next = waiting(); next; next = waiting()) await this.deliver(next.inbox);
  }

  private add(code: string, origin: string): Version {
    const version = { version: this.versions.length + 1, code, origin };
    this.versions.push(version);
    return version;
  }

  private hear(version: Version): void {
    [this.current, this.isPlaying] = [version, true];
    this.wereHeard.push(version);
  }
}

export class Tab {
  draft = new Draft();
  changes = this.newQueue();
  inbox: (() => void)[] = [];
  hasMusic = false;
  stops = 0;
  /** The editor, which is told only of changes, as the real one is. */
  text = "";
  cursor = 0;
  private shown = this.draft.mine;
  private life = 0;

  constructor(private rig: Rig) {}

  idOf(words: string): string {
    const { source } = this.changes;
    const track = tracksIn(source)?.find(({ from, to }) => source.text.slice(from, to).includes(words));
    return track?.id ?? "";
  }

  /** Key by key, at the cursor. */
  type(keys: string, at?: number): void {
    for (const key of keys) this.replace(this.cursor, this.cursor, key, at);
  }

  typeAfter(words: string, keys: string, at = 0): void {
    this.cursor = this.text.indexOf(words) + words.length;
    this.type(keys, at);
  }

  typeOver(words: string, text: string): void {
    const from = this.text.indexOf(words);
    this.replace(from, from + words.length, text);
  }

  replace(from: number, to: number, text: string, at?: number): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.cursor = from + text.length;
    this.draft.type(this.text, at);
    this.shown = this.draft.mine;
  }

  reload(): void {
    const saved = JSON.stringify(this.draft.saved ?? null);
    this.draft = saved === "null" ? new Draft() : Draft.from(JSON.parse(saved));
    [this.changes, this.inbox, this.shown, this.cursor] = [this.newQueue(), [], this.draft.mine, 0];
    this.text = this.shown.text;
    this.life++;
    this.rig.tell([this]);
  }

  show(): void {
    const [before, now] = [this.shown, this.draft.mine];
    const changes = changesOf(before, now);
    let [text, at] = ["", 0];
    changes.iterChanges((from, to, _begin, _end, inserted) => {
      text += this.text.slice(at, from) + inserted;
      at = to;
    });
    this.text = text + this.text.slice(at);
    this.cursor = placeIn(now, before, this.cursor) ?? changes.mapPos(this.cursor);
    this.shown = now;
  }

  private newQueue(): Changes {
    return new Changes(this.draft, {
      hasMusic: () => this.hasMusic,
      stops: () => this.stops,
      objection: async () => undefined,
      play: (code, at) => this.send(code, () => this.rig.set(code, at, "hand")),
      adjust: (code, playing) => this.send(code, () => this.rig.adjust(code, playing)),
      changed: () => this.show(),
    });
  }

  private send(code: string, act: () => void): Promise<Problem | undefined> {
    const [{ rig, life }, base] = [this, this.draft.version];
    return new Promise((resolve) => {
      rig.inbox.push(() => {
        let refusal = treeOf(code) ? undefined : { message: "It does not parse." };
        if (base && base !== rig.head?.version) refusal = { message: "It is no longer the current one." };
        if (!refusal) act();
        if (life === this.life) this.inbox.push(() => resolve(refusal));
      });
    });
  }
}
