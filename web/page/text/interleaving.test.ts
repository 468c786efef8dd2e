/** Two tabs and a client at work on one piece, with every message late. RUNS in the environment gives more. */
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { treeOf } from "../../common/syntax";
import { Rig, type Tab } from "../../tests/simulation";
import { trackIn } from "../source/addresses";
import { withEffect } from "../source/levels";
import { withMute } from "../source/switches";

const TYPING = ["link", "half link", "new line", "word", "comment", "track"] as const;
const CLIENT = ["insert", "remove", "move", "append", "notes", "rename", "replace"] as const;
const OTHERS = [
  "grab",
  "release",
  "mute",
  "play",
  "play on the bar",
  "undo",
  "reload",
  "land",
  "stop",
  "resolve",
] as const;
const DELIVERIES = ["to tab", "to tab", "to tab", "to daemon", "to daemon", "all", "all"] as const;
type Action = {
  kind: (typeof TYPING | typeof CLIENT | typeof OTHERS | typeof DELIVERIES)[number];
  tab: number;
  dice: number;
};

const actions = fc.array(
  fc.record({
    kind: fc.constantFrom(...TYPING, ...CLIENT, ...OTHERS, ...DELIVERIES),
    tab: fc.nat(1),
    dice: fc.nat(719),
  }),
  { minLength: 8, maxLength: 30, size: "max" },
);
const TAG = /tag\d+x/g;
const pick = <Item>(items: readonly Item[], dice: number) => items[dice % items.length] as Item;

/**
 * Every track has a tag that nobody edits, and whatever is added to it has a number of its own. The judging
 * reads those by plain searches, and knows nothing of blocks or ids.
 */
class Session {
  rig = new Rig();
  tabs = [this.rig.openTab(), this.rig.openTab()];
  private count = 0;
  /** For each addition, the tag of its track. */
  private owners = new Map<string, string>();
  private unheard = this.tabs.map(() => new Set<string>());
  private byClient = new Set<string>();
  /** Tabs whose text may differ from the piece for a reason other than an addition. */
  private touched = new Set<Tab>();
  /** Tabs whose typing a change has cut into two steps, so that an undo would leave half a word. */
  private wasCut = new Set<Tab>();
  private wasResolved = false;
  private grabbed = new Map<Tab, { id: string; tag: string }>();

  constructor(private style: "labels" | "anonymous" | "stack") {
    this.rig.set(this.piece([0, 1, 2].map((dice) => this.track(dice))));
  }

  private track(dice: number): string {
    const number = ++this.count;
    const label = { labels: `t${number}: `, anonymous: "$: ", stack: "" }[this.style];
    const notes = `c${number} d${number} e${number} f${number}`;
    return `${label}note("${notes}")${dice % 2 ? "\n  " : ""}.s("tag${number}x").lpf(800)`;
  }

  private piece(tracks: string[]): string {
    return `setcpm(30)\n${this.style === "stack" ? `stack(\n${tracks.join(",\n")}\n)` : tracks.join("\n")}\n`;
  }

  /** Each track with the lines that go on from it. */
  private tracksIn(text: string): string[] {
    return text.match(/^(\S+: )?note\(.*(\n +\..*)*/gm) ?? [];
  }

  private added(word: string, track: string): string {
    const mark = `${word}${++this.count}x`;
    this.owners.set(mark, track.match(TAG)?.[0] ?? "");
    return mark;
  }

  private async type(kind: Action["kind"], tab: Tab, dice: number): Promise<void> {
    const whole = pick(this.tracksIn(tab.text), dice);
    if (!whole) return;
    const track = whole.replace(/,?( *\/\/.*)?$/, "");
    const note = (mark: string) => this.unheard[this.tabs.indexOf(tab)]?.add(mark) && mark;
    if (kind === "track") {
      const fresh = this.track(dice);
      note(fresh.match(TAG)?.[0] ?? "");
      if (this.style === "stack") tab.typeAfter("stack(", `\n${fresh},`, this.count * 1000);
      else tab.typeAfter(whole, `\n${fresh}`, this.count * 1000);
      return;
    }
    const mark = note(this.added("own", track));
    const keys = {
      link: `.${mark}(1)`,
      "half link": `.${mark}(`,
      "new line": `\n  .${mark}(1)`,
      word: `${mark} `,
    };
    const first = track.slice(0, track.indexOf('x")') + 3);
    const after = kind === "word" ? track.slice(0, track.indexOf('"') + 1) : dice % 2 ? first : track;
    tab.cursor = tab.text.indexOf(track) + (kind === "comment" ? whole : after).length;
    const all = keys[kind as "link"] ?? ` // ${mark}`;
    // Others' changes also arrive between two keys, once there is something to hold the cursor.
    const early = all.search(/\S/) + 1 + (Math.floor(dice / 11) % 3);
    tab.type(all.slice(0, early), this.count * 1000);
    if (dice % 3 && tab.inbox.length) this.wasCut.add(tab);
    while (dice % 3 && tab.inbox.length) await this.rig.deliver(tab.inbox);
    tab.type(all.slice(early), this.count * 1000);
  }

  private changeByClient(kind: Action["kind"], dice: number): void {
    const code = this.rig.head?.code ?? "";
    const at = dice % 5 < 2 ? "bar" : "now";
    const comment = / *\/\/.*$/;
    const tracks = this.tracksIn(code).map((track) => ({
      body: track.replace(comment, "").replace(/,$/, ""),
      remark: track.match(comment)?.[0] ?? "",
    }));
    const [index, place] = [dice % tracks.length, Math.floor(dice / 7) % (tracks.length + 1)];
    const track = tracks[index];
    const fresh = () => ({ body: this.track(dice), remark: "" });
    if (kind === "insert") tracks.splice(place, 0, fresh());
    else if (kind === "replace") tracks.splice(0, tracks.length, fresh(), fresh());
    else if (!track || (kind === "remove" && tracks.length < 2)) return;
    else if (kind === "remove") tracks.splice(index, 1);
    else if (kind === "move") tracks.splice(place, 0, ...tracks.splice(index, 1));
    else if (kind === "rename") track.body = track.body.replace(/^(_?)t\d+:/, `$1t${++this.count}:`);
    else if (kind === "notes") track.body = track.body.replace(/[fg]\d+"/, `g${++this.count}"`);
    else track.body += `.${[...this.byClient.add(this.added("their", track.body))].at(-1)}(1)`;
    const comma = (number: number) => (this.style === "stack" && number < tracks.length - 1 ? "," : "");
    const text = tracks.map(({ body, remark }, number) => body + comma(number) + remark).join("\n");
    this.rig.set(this.piece([text]), at);
  }

  private gesture(kind: Action["kind"], tab: Tab, dice: number): void {
    const tag = pick(tab.changes.source.text.match(TAG) ?? [""], dice);
    if (kind === "grab") return void this.grabbed.set(tab, { id: tab.idOf(tag), tag });
    const held = this.grabbed.get(tab) ?? { id: tab.idOf(tag), tag };
    const cutoff = 100_000 + ++this.count;
    this.owners.set(String(cutoff), held.tag);
    this.grabbed.delete(tab);
    const made = tab.changes.gesture({
      label: kind,
      edit: (text) => {
        const track = trackIn(text, held.id);
        if (!tab.hasMusic) this.touched.add(tab);
        if (!track) return undefined;
        return kind === "mute"
          ? withMute(text.text, track, !track.muted)
          : withEffect(text.text, track, "lpf 1", cutoff);
      },
    });
    made.catch(assert.fail);
  }

  /** What the person takes out on purpose is no longer owed. */
  private async takeOut(tab: Tab, act: () => unknown): Promise<void> {
    await this.rig.settle();
    this.judge();
    act();
    await this.rig.settle();
    tab.show();
    this.touched.add(tab);
    const owed = this.unheard[this.tabs.indexOf(tab)];
    for (const mark of owed ?? []) if (!tab.text.includes(mark)) owed?.delete(mark);
  }

  async act({ kind, tab: number, dice }: Action): Promise<void> {
    const { rig } = this;
    const tab = pick(this.tabs, number);
    if (TYPING.includes(kind as Loose)) await this.type(kind, tab, dice);
    else if (CLIENT.includes(kind as Loose)) this.changeByClient(kind, dice);
    else if (kind === "grab" || kind === "release" || kind === "mute") this.gesture(kind, tab, dice);
    else if (kind === "play" || kind === "play on the bar") tab.changes.play(kind === "play" ? "now" : "bar");
    else if (kind === "reload") {
      tab.reload();
      this.grabbed.delete(tab);
    } else if (kind === "land" || kind === "stop") rig[kind]();
    else if (kind === "resolve")
      await this.takeOut(tab, () =>
        tab.draft.conflicts.map((id) => tab.draft[dice % 2 ? "keepMine" : "takeTheirs"](id)),
      );
    else if (kind === "undo") {
      let theirs: string[] = [];
      await this.takeOut(tab, () => {
        theirs = [...this.byClient].filter(
          (mark) => tab.text.includes(mark) && rig.head?.code.includes(mark),
        );
        if (!this.wasCut.has(tab)) tab.changes.takeBack("undo");
      });
      if (!this.wasResolved)
        for (const mark of theirs) assert.ok(tab.text.includes(mark), `undo took ${mark}`);
    } else if (kind === "all") await rig.settle();
    else await rig.deliver(kind === "to tab" ? tab.inbox : rig.inbox);
    this.wasResolved ||= kind === "resolve";
  }

  judge(): void {
    const { rig, tabs } = this;
    for (const text of [...tabs.map((tab) => tab.text), rig.head?.code ?? "", rig.current?.code ?? ""]) {
      const tags = text.match(TAG) ?? [];
      assert.equal(new Set(tags).size, tags.length, `a track is doubled in\n${text}`);
      const tracks = this.tracksIn(text);
      for (const [mark, tag] of this.owners) {
        const holders = tracks.filter((track) => track.includes(mark));
        const isInPlace =
          holders.every((track) => track.includes(tag)) && text.split(mark).length - 1 === holders.length;
        assert.ok(isInPlace, `${mark} has left ${tag} or is doubled in\n${text}`);
      }
    }
    for (const [index, tab] of tabs.entries()) {
      assert.equal(tab.text, tab.draft.mine.text);
      for (const mark of this.unheard[index] ?? []) {
        const wasHeard = rig.wereHeard.some(({ code }) => code.includes(mark));
        assert.ok(wasHeard || tab.text.includes(mark), `${mark} is lost from\n${tab.text}`);
      }
    }
  }

  async judgeAtRest(): Promise<void> {
    const { rig } = this;
    await rig.settle();
    rig.land();
    await rig.settle();
    this.judge();
    for (const [index, tab] of this.tabs.entries()) {
      const marks = tab.text.match(/own\d+x|tag\d+x/g) ?? [];
      const hasTyping = marks.some(
        (mark) => this.unheard[index]?.has(mark) && !rig.head?.code.includes(mark),
      );
      const isLeft = hasTyping || this.touched.has(tab) || tab.draft.conflicts.length;
      if (!isLeft) assert.equal(tab.text, rig.head?.code);
      if (!/own\d+x\((?!1\))/.test(tab.text)) assert.ok(treeOf(tab.text), `a merge broke\n${tab.text}`);
    }
  }
}

test("no typed character is lost or moves, no track is doubled, and an editor at rest shows what plays", async () => {
  const styles = fc.constantFrom("labels" as const, "anonymous" as const, "stack" as const);
  await fc.assert(
    fc.asyncProperty(styles, actions, async (style, all) => {
      const session = new Session(style);
      await session.rig.settle();
      for (const action of all) {
        await session.act(action);
        session.judge();
      }
      await session.judgeAtRest();
    }),
    { numRuns: Number(process.env.RUNS ?? 200) },
  );
});
