/**
 * Keeps pieces from leaking into each other.
 *
 * A piece can redefine globals, pattern methods and sounds. A fresh JavaScript realm for each would take
 * 140 ms, so each piece has an overlay instead: its differences from a snapshot, in force only while that
 * piece is evaluated or queried. This is hygiene; the sandbox is what contains hostile code.
 */
import * as core from "@strudel/core";
import * as tonal from "@strudel/tonal";
import * as audio from "@strudel/webaudio";

type Difference = [target: object, key: PropertyKey, descriptor: PropertyDescriptor | undefined];
type Sounds = Record<string, Loose>;

export class Overlay {
  differences: Difference[] = [];
  sounds: Sounds = {};
  settings: (() => void)[] = [];
}

// Taken now, since a piece could replace these too.
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { is } = Object;

export const MOST_VOICES = 128;

/** Functions that set state hidden inside Strudel's modules. They are replayed, as it cannot be read. */
const SETTERS = `setGainCurve useRNG setDefaultVoicings setDefault setDefaultValue setDefaultValues
  setVersionDefaults setMaxPolyphony setStringParser miniAllStrings calculateSteps`.split(/\s+/);

function resetHiddenState(): void {
  audio.setGainCurve((gain: number) => gain);
  audio.resetDefaults();
  audio.resetDefaultValues();
  audio.setMaxPolyphony(MOST_VOICES);
  core.useRNG("legacy");
  core.setStringParser(undefined);
  core.calculateSteps(true);
  tonal.setDefaultVoicings("ireal");
}

const snapshot = new Map<object, Map<PropertyKey, PropertyDescriptor | undefined>>();
let sharedSounds: Sounds = {};
let current = new Overlay();
let evaluating: Overlay | undefined;

export function takeSnapshot(): void {
  const scope = globalThis as Loose;
  for (const name of SETTERS) {
    const setter = scope[name];
    scope[name] = (...values: unknown[]) => {
      current.settings.push(() => setter(...values));
      return setter(...values);
    };
  }
  resetHiddenState();
  const classes = [core.Pattern, core.Hap, core.TimeSpan, Object, Array, String, Number, Function];
  const prototypes = [...classes.map((each) => each.prototype), Object.getPrototypeOf(core.Fraction(0))];
  for (const target of [globalThis, Math, core.strudelScope, tonal.voicingRegistry, ...prototypes]) {
    snapshot.set(target, new Map(ownKeys(target).map((key) => [key, getOwnPropertyDescriptor(target, key)])));
  }
  sharedSounds = { ...audio.soundMap.get() };
}

function put(target: object, key: PropertyKey, descriptor: PropertyDescriptor | undefined): void {
  if (descriptor) defineProperty(target, key, descriptor);
  else deleteProperty(target, key);
}

function leave(): void {
  const differences: Difference[] = [];
  for (const [target, before] of snapshot) {
    const keys = ownKeys(target);
    let kept = 0;
    for (const key of keys) {
      const now = getOwnPropertyDescriptor(target, key);
      const then = before.get(key);
      if (then) kept++;
      if (!then || !is(now?.value, then.value) || now?.get !== then.get) differences.push([target, key, now]);
    }
    if (kept === before.size) continue;
    for (const key of before.keys()) {
      if (!getOwnPropertyDescriptor(target, key)) differences.push([target, key, undefined]);
    }
  }
  for (const [target, key] of differences) put(target, key, snapshot.get(target)?.get(key));
  current.differences = differences;
  const sounds = Object.entries(audio.soundMap.get());
  current.sounds = Object.fromEntries(sounds.filter(([name, sound]) => sound !== sharedSounds[name]));
  if (current.settings.length) resetHiddenState();
}

function enter(overlay: Overlay): void {
  if (overlay === current) return;
  leave();
  current = overlay;
  for (const setting of overlay.settings) setting();
  audio.soundMap.set({ ...sharedSounds, ...overlay.sounds });
  for (const [target, key, descriptor] of overlay.differences) put(target, key, descriptor);
}

export function inside<Result>(overlay: Overlay, work: () => Result): Result {
  enter(overlay);
  try {
    return work();
  } finally {
    // An evaluation that is awaiting something must wake up in its own overlay.
    if (evaluating) enter(evaluating);
  }
}

export async function evaluateInside<Result>(overlay: Overlay, work: () => Promise<Result>): Promise<Result> {
  evaluating = overlay;
  try {
    return await inside(overlay, work);
  } finally {
    if (evaluating === overlay) evaluating = undefined;
  }
}

/** Adds a sound that every piece has, unless it defines that name itself. */
export function shareSound(name: string, sound: Loose): void {
  if (audio.getSound(name) === sharedSounds[name]) audio.soundMap.setKey(name, sound);
  sharedSounds[name] = sound;
}
