/** Mistakes that show in a piece's events and in Strudel's log. */
import { isNote } from "@strudel/core";
import { getSound } from "@strudel/webaudio";
import type { Problem } from "../common/sandbox-messages";

/** `mute` says that the event makes no sound at all. */
export type Flaw = Problem & { mute?: boolean; word?: string };

const NUMBERS = `gain postgain velocity pan speed cutoff hcutoff bandf resonance room roomsize delay delaytime
  delayfeedback attack decay sustain release freq begin end crush coarse shape distort clip`.split(/\s+/);
const LONGEST_DELAY_SECONDS = 1;
const HIGHEST_NOTE = 140;

export const SIGNAL_ALONE: Flaw = {
  message: "A signal such as sine has no events of its own.",
  fix: "Add .segment(8), or start the chain with a pattern that has a rhythm.",
};

function isNumber(value: unknown): boolean {
  return ["number", "string", "boolean"].includes(typeof value) && Number.isFinite(Number(value));
}

function noteFlaw(note: unknown): Flaw | undefined {
  if (typeof note === "number" && Number.isFinite(note)) {
    if (note <= HIGHEST_NOTE) return undefined;
    return {
      message: `note() takes MIDI numbers, and those over ${HIGHEST_NOTE} are above hearing.`,
      fix: "Use freq() for hertz.",
    };
  }
  if (typeof note === "string" && isNote(note)) return undefined;
  const fix = /^[A-G]/.test(String(note))
    ? `For a chord write chord("${note}").voicing().`
    : "Notes are like c3, eb4, f#2 or 60.";
  return { message: `${JSON.stringify(note) ?? note} is not a note.`, fix, mute: true, word: String(note) };
}

export function flawOf(value: Loose, inPage: boolean): Flaw | undefined {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    const fix = "Say what the values are: wrap the pattern in s(), note() or n().";
    return { message: "The events are bare values, which make no sound.", fix, mute: true };
  }
  const flaw = value.note === undefined ? undefined : noteFlaw(value.note);
  if (flaw) return flaw;
  const wrong = NUMBERS.find((name) => value[name] !== undefined && !isNumber(value[name]));
  if (wrong) {
    const word = String(value[wrong]);
    return {
      message: `${wrong} must be a number, not ${word}.`,
      fix: "Give it a number or a pattern of numbers.",
      word,
      mute: wrong !== "gain",
    };
  }
  if (value.cps !== undefined) {
    return { message: "The .cps() control is ignored.", fix: "Use setcps(), and glide_bars for a ramp." };
  }
  const pitched = value.note !== undefined || value.freq !== undefined;
  if (value.chord !== undefined && !pitched) {
    return { message: "chord() alone gives no notes.", fix: "Add .voicing()." };
  }
  if (!inPage) return undefined;
  if (typeof value.n === "string" && !isNumber(value.n)) {
    return {
      message: `n() takes numbers, not ${value.n}.`,
      fix: "Use note() for note names.",
      word: value.n,
    };
  }
  if (
    value.n &&
    !pitched &&
    !value.bank &&
    ["triangle", "sine", "square", "sawtooth"].includes(value.s ?? "triangle")
  ) {
    return {
      message: "n() alone does not set a synth's pitch.",
      fix: 'Add .scale("C:minor"), or use note().',
    };
  }
  if (value.bank && getSound(String(value.s ?? "triangle"))?.data.type === "synth") {
    return {
      message: `.bank() also renames the synth ${value.s ?? "triangle"}, which no bank has.`,
      fix: "Put .bank() on the drums alone.",
      mute: true,
    };
  }
  if (value.delaytime > LONGEST_DELAY_SECONDS) {
    return {
      message: `delaytime stops at ${LONGEST_DELAY_SECONDS} s.`,
      fix: "Use .echo() for longer repeats.",
    };
  }
  if (value.cutoff < 20 && !value.lpenv && value.cutoff > 0 && value.cutoff <= 1) {
    return {
      message: "lpf() is in hertz, and at 1 or less lets nothing through.",
      fix: "Scale it, as in sine.range(200, 2000).",
    };
  }
  return undefined;
}

const LOG_FIXES: [RegExp, string][] = [
  [/unknown chord/, "Chord symbols are like C^7, Cm7, C7, Csus, Co and Ch7."],
  [/scale/i, 'Join root and scale with colons, as in "C:minor" or "C4:minor:pentatonic".'],
  [/arithmetic on control/, "Name the control on both sides, as in .add(note(12))."],
];

/** Strudel only logs these, and drops or keeps the event. */
export function flawInLog(line: string): Flaw | undefined {
  if (!/^\[(voicing|tonal|warn|query|core)\]|is not a number/.test(line)) return undefined;
  const message = line.replace(/^\[\w+\]:? (error: )?/, "");
  return {
    message,
    fix: LOG_FIXES.find(([sign]) => sign.test(line))?.[1],
    word: message.match(/"(.+?)"/)?.[1],
  };
}
