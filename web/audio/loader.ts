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
import type { Loaded, SoundUse } from "../common/protocol";
import { daemonAddress, mirroredFetch, prefetched } from "../strudel/mirror";
import { shareSound } from "../strudel/realm";
import { keyOf } from "../strudel/sounds";

type Files = string[] | Record<string, string[]>;
type Entry = { files?: Files; stand_in?: { files: Files; says: string }; reason?: string; nearest: string[] };

const SOUNDFONTS = "https://felixroos.github.io/webaudiofontdata/sound";
/** How long a download may hold up a change. It goes on afterwards, and is heard once it is there. */
const PATIENCE_MILLISECONDS = { withStandIn: 1500, without: 10_000 };
/** How long a failure is believed before the next event tries again. */
const RETRY_MILLISECONDS = 5000;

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

function share(name: string, entry: Entry): void {
  const files = entry.files && addresses(entry.files);
  const standIn = entry.stand_in && { ...entry.stand_in, files: addresses(entry.stand_in.files) };
  entries.set(name, { ...entry, files, stand_in: standIn });
  const best = (value: Loose) =>
    files && (!standIn || arrived.has(fileFor(files, value))) ? files : standIn?.files;
  if (!files && !standIn) return;
  const onTrigger = (at: number, value: Loose, onEnded: unknown, cps: number) =>
    typeOf(name) === "wavetable"
      ? onTriggerSynth(at, value, onEnded, best(value), cps, 2048)
      : onTriggerSample(at, value, onEnded, best(value));
  shareSound(name, { onTrigger, data: { type: "sample", shared: true, samples: files ?? standIn?.files } });
}

/** A known name is used as it was, and refreshed for next time; the daemon may also be away. */
async function lookUp(names: string[]): Promise<void> {
  const known = (name: string) => entries.get(name)?.files || entries.get(name)?.stand_in;
  const stale = names.filter(
    (name) => !known(name) || performance.now() - (lookedUpAt.get(name) ?? 0) > RETRY_MILLISECONDS,
  );
  if (!stale.length) return;
  const asking = mirroredFetch(daemonAddress(`?${new URLSearchParams(stale.map((name) => ["name", name]))}`))
    .then((response) => response.json())
    .then((found: Record<string, Entry>) => {
      for (const [name, entry] of Object.entries(found)) {
        lookedUpAt.set(name, performance.now());
        share(name, entry);
      }
    })
    .catch((error) => {
      for (const name of stale)
        if (!known(name)) entries.set(name, { reason: `${name}: ${messageOf(error)}`, nearest: [] });
    });
  if (!stale.every(known)) await asking;
}

/** Undefined once it is there, or else why not. */
async function attempt(load: Promise<void>, milliseconds: number): Promise<string | undefined> {
  const done = await within(
    milliseconds,
    load.then(() => true as const, messageOf),
  );
  return done === true ? undefined : (done ?? "it is still downloading");
}

async function loadOne(use: SoundUse): Promise<Loaded> {
  const { files, stand_in, reason, nearest } = entries.get(use.name) ?? {};
  const source = use.source ?? (files && { type: typeOf(use.name), file: fileFor(files, use) });
  const standIn = use.source ? undefined : stand_in;
  let why: string | undefined;
  if (source) {
    const load = loadFile(source.type, source.file, use.note);
    why = await attempt(load, standIn ? PATIENCE_MILLISECONDS.withStandIn : PATIENCE_MILLISECONDS.without);
    if (!why) return { plays: true };
  }
  if (standIn) {
    why = await attempt(loadFile("sample", fileFor(standIn.files, use)), PATIENCE_MILLISECONDS.without);
    if (!why) return { plays: true, says: standIn.says };
  }
  return { plays: false, says: why ? `The sound ${use.name} did not load: ${why}` : reason, nearest };
}

export async function load(uses: SoundUse[]): Promise<Loaded[]> {
  await lookUp([...new Set(uses.filter((use) => !use.source).map((use) => use.name))]);
  return Promise.all(uses.map(loadOne));
}

/** Whether Strudel can play it right now. Another pitch of a file that is here needs no loading. */
export function isReady(use: SoundUse): boolean {
  if (use.source) return arrived.has(use.source.file);
  const { files, stand_in } = entries.get(use.name) ?? {};
  return [files, stand_in?.files].some((each) => each && arrived.has(fileFor(each, use)));
}

const tried = new Map<string, number>();

/** For a sound that turns up only while playing. Gives undefined while an earlier try still counts. */
export async function loadLate(use: SoundUse): Promise<Loaded | undefined> {
  if (performance.now() < (tried.get(keyOf(use)) ?? 0)) return undefined;
  if (tried.size > 1000) tried.clear();
  tried.set(keyOf(use), performance.now() + RETRY_MILLISECONDS);
  return (await load([use]))[0];
}
