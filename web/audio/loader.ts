/**
 * Fetches and decodes sounds before they are due, so that no first hit is lost.
 *
 * Strudel remembers a failed load for good, so it is only ever handed files that have arrived.
 */
import { getFontBufferSource } from "@strudel/soundfonts";
import {
  getAudioContext,
  getSampleInfo,
  loadBuffer,
  onTriggerSample,
  onTriggerSynth,
} from "@strudel/webaudio";
import { messageOf, within } from "../common/peer";
import type { Loaded, SoundUse } from "../common/sandbox-messages";
import { daemonAddress, mirroredFetch, prefetched } from "../strudel/mirror";
import { shareSound } from "../strudel/realm";
import { keyOf } from "../strudel/sounds";

type Files = string[] | Record<string, string[]>;
type Answer = {
  files?: Files | null;
  stand_in?: { files: Files; says: string } | null;
  reason?: string;
  nearest: string[];
};
/** `earlier` is the name's former files, newest first. They play while its present ones cannot. */
type Entry = Answer & { earlier: Files[] };

const SOUNDFONTS = "https://felixroos.github.io/webaudiofontdata/sound";
/** How long a download may hold up a change. It goes on afterwards, and is heard once it is there. */
const PATIENCE_MILLISECONDS = { withStandIn: 1500, without: 10_000, ownFolders: 3000 };
/** After a failed load, events wait this long before they try again. */
const RETRY_MILLISECONDS = 5000;
/** Begins the path of each file in the person's folders. Before a name, it asks about those folders only. */
const OWN = "own/";

const arrived = new Set<string>();
const loading = new Map<string, Promise<void>>();
const entries = new Map<string, Entry>();
const lookedUpAt = new Map<string, number>();

function once(key: string, load: () => Promise<unknown>): Promise<void> {
  const started = loading.get(key) ?? load().then(() => void arrived.add(key));
  loading.set(key, started);
  started.catch(() => loading.delete(key));
  return started;
}

/** `decode` makes Strudel fetch `address`, and gets the bytes that are here already. */
async function handOver(address: string, decode: () => Promise<unknown>): Promise<void> {
  const escaped = address.replace("#", "%23"); // as Strudel does
  prefetched.set(escaped, await (await mirroredFetch(escaped)).arrayBuffer());
  await decode().finally(() => prefetched.delete(escaped));
}

function loadFile(type: string, file: string, note?: number): Promise<void> {
  const context = getAudioContext();
  if (type === "soundfont") {
    const decode = () => getFontBufferSource(file, { note }, context);
    const font = once(file, () =>
      handOver(`${SOUNDFONTS}/${file}.js`, () => getFontBufferSource(file, { note: 60 }, context)),
    );
    return font.then(() => once(`${file} ${note}`, decode));
  }
  // Only playing a wavetable loads it; this voice is connected to nothing.
  const playUnheard = () =>
    onTriggerSynth(context.currentTime, { s: file, duration: 0.01 }, () => {}, [file], 1, 2048);
  return once(file, () =>
    handOver(file, type === "wavetable" ? playUnheard : () => loadBuffer(file, context)),
  );
}

function addresses(files: Files): Files {
  if (Array.isArray(files)) return files.map(daemonAddress);
  return Object.fromEntries(Object.entries(files).map(([note, paths]) => [note, paths.map(daemonAddress)]));
}

const fileFor = (files: Files, value: Loose): string =>
  getSampleInfo({ ...value, n: Number(value.n) || 0 }, files).url;
const typeOf = (name: string) => (name.startsWith("wt_") ? "wavetable" : "sample");

const hasArrived = (files: Answer["files"], value: Loose) => !!files && arrived.has(fileFor(files, value));
const allPaths = (files?: Files | null) => Object.values(files ?? []).flat();
const isOwn = (name: string) => allPaths(entries.get(name)?.files)[0]?.startsWith(daemonAddress(OWN));
const isKnown = (name: string) => !!(entries.get(name)?.files || entries.get(name)?.stand_in);

/** The best files that can play this event right now. */
function playable(name: string, value: Loose): Answer["files"] {
  const { files, stand_in, earlier = [] } = entries.get(name) ?? {};
  return [files, stand_in?.files, ...earlier].find((each) => hasArrived(each, value));
}

function share(name: string, answer: Answer): void {
  const files = answer.files && addresses(answer.files);
  const standIn = answer.stand_in && { ...answer.stand_in, files: addresses(answer.stand_in.files) };
  const before = entries.get(name);
  const earlier = [before?.files ?? [], ...(before?.earlier ?? [])].filter(
    (each) =>
      allPaths(each).some((path) => arrived.has(path)) && `${allPaths(each)}` !== `${allPaths(files)}`,
  );
  entries.set(name, { ...answer, files, stand_in: standIn, earlier });
  const samples = files ?? standIn?.files;
  if (!samples) return;
  const onTrigger = (at: number, value: Loose, onEnded: unknown, cps: number) =>
    typeOf(name) === "wavetable"
      ? onTriggerSynth(at, value, onEnded, playable(name, value) ?? samples, cps, 2048)
      : onTriggerSample(at, value, onEnded, playable(name, value) ?? samples);
  shareSound(name, { onTrigger, data: { type: "sample", shared: true, samples } });
}

async function ask(names: string[]): Promise<Record<string, Answer>> {
  if (!names.length) return {};
  const query = new URLSearchParams(names.map((name) => ["name", name]));
  return (await mirroredFetch(daemonAddress(`?${query}`))).json();
}

async function lookUp(names: string[]): Promise<void> {
  try {
    for (const [name, answer] of Object.entries(await ask(names))) {
      lookedUpAt.set(name, performance.now());
      share(name, answer);
    }
  } catch (error) {
    for (const name of names)
      if (!isKnown(name)) share(name, { reason: `${name}: ${messageOf(error)}`, nearest: [] });
  }
}

/** Follows files that were replaced, added or removed. Resolves to whether the daemon could be asked. */
async function rereadOwnFolders(names: string[]): Promise<boolean> {
  const found = await ask(names.map((name) => OWN + name)).catch(() => undefined);
  if (!found) return false;
  for (const name of names) {
    const answer = found[OWN + name];
    if (answer) share(name, answer);
    else if (isOwn(name)) share(name, { nearest: [] }); // which makes it unknown, and so looked up in full
  }
  return true;
}

/** Brings the names up to date. Resolves to false if the person's folders could not be read in time. */
async function refresh(names: string[]): Promise<boolean> {
  const reread = await within(PATIENCE_MILLISECONDS.ownFolders, rereadOwnFolders(names.filter(isKnown)));
  // The packs may be slow to answer, so a name from them is used as it was and refreshed for next time.
  const isStale = (name: string) => performance.now() - (lookedUpAt.get(name) ?? 0) > RETRY_MILLISECONDS;
  void lookUp(names.filter((name) => isKnown(name) && !isOwn(name) && isStale(name)));
  await lookUp(names.filter((name) => !isKnown(name)));
  return !!reread;
}

/** Undefined once it is there, or else why not. */
async function attempt(load: Promise<void>, milliseconds: number): Promise<string | undefined> {
  const done = await within(
    milliseconds,
    load.then(() => true as const, messageOf),
  );
  return done === true ? undefined : (done ?? "it is still downloading");
}

async function loadOne(use: SoundUse, isUpToDate: boolean): Promise<Loaded> {
  const { files, stand_in, reason, nearest } = entries.get(use.name) ?? {};
  const source = use.source ?? (files && { type: typeOf(use.name), file: fileFor(files, use) });
  const standIn = use.source ? undefined : stand_in;
  const playsAsBefore = `${use.name} plays from the file that was loaded earlier.`;
  let why: string | undefined;
  if (source) {
    const load = loadFile(source.type, source.file, use.note);
    why = await attempt(load, standIn ? PATIENCE_MILLISECONDS.withStandIn : PATIENCE_MILLISECONDS.without);
    if (!why && !isUpToDate && !use.source && isOwn(use.name))
      return { plays: true, says: `The sample folders did not answer. ${playsAsBefore}` };
    if (!why) return { plays: true };
  }
  if (standIn) {
    why = await attempt(loadFile("sample", fileFor(standIn.files, use)), PATIENCE_MILLISECONDS.without);
    if (!why) return { plays: true, says: standIn.says };
  }
  const says = why ? `The sound ${use.name} did not load: ${why}` : reason;
  if (!use.source && playable(use.name, use)) return { plays: true, says: `${playsAsBefore} ${says}` };
  return { plays: false, says, nearest };
}

export async function load(uses: SoundUse[]): Promise<Loaded[]> {
  const isUpToDate = await refresh([...new Set(uses.filter((use) => !use.source).map((use) => use.name))]);
  return Promise.all(uses.map((use) => loadOne(use, isUpToDate)));
}

/** Whether Strudel can play it right now. Another pitch of a file that is here needs no loading. */
export function isReady(use: SoundUse): boolean {
  if (use.source) return arrived.has(use.source.file);
  const files = playable(use.name, use);
  // An earlier file bridges only the time until the present one is here.
  if (files && entries.get(use.name)?.earlier.includes(files)) void loadLate(use);
  return !!files;
}

const tried = new Map<string, number>();

/** For a sound that turns up only while playing. Gives undefined while an earlier try still counts. */
export async function loadLate(use: SoundUse): Promise<Loaded | undefined> {
  if (performance.now() < (tried.get(keyOf(use)) ?? 0)) return undefined;
  if (tried.size > 1000) tried.clear();
  tried.set(keyOf(use), performance.now() + RETRY_MILLISECONDS);
  return (await load([use]))[0];
}
