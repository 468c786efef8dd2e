/** A piece's events as lines of JSON, from which the daemon makes a MIDI file. */
import { getSound } from "@strudel/webaudio";
import { otherTasks } from "../audio/tasks";
import { messageOf } from "../common/peer";
import { midiNumber } from "../strudel/outputs";
import type { Piece } from "../strudel/piece";
import { soundName } from "../strudel/sounds";
import { type Findings, type Order, trackOf } from "./order";
import type { Outbox } from "./outbox";

/** What Strudel plays when a pitched sound is given no note. */
const DEFAULT_NOTES: Record<string, number> = { synth: 36, wavetable: 36, soundfont: 48 };
const NOISES = ["white", "pink", "brown", "crackle"];

const finite = (value: unknown) => (Number.isFinite(Number(value ?? Number.NaN)) ? Number(value) : undefined);

function describe(piece: Piece, hap: Loose, fromBar: number): object | undefined {
  hap.ensureObjectValue();
  const { value } = hap;
  const name = soundName(piece, value);
  if (!name && !value.source) return undefined; // a rest
  const data = name && !NOISES.includes(name) ? getSound(name)?.data : undefined;
  const toMidi = hap.context.routes?.find((route: Loose) => route.output === "midi");
  const unpitched = toMidi ? undefined : DEFAULT_NOTES[data?.type];
  return {
    track: trackOf(hap),
    begin: hap.whole.begin.valueOf() - fromBar,
    end: hap.endClipped.valueOf() - fromBar,
    sound: value.s === undefined ? undefined : String(value.s).toLowerCase(),
    note: finite(midiNumber(value)) ?? unpitched,
    level: (finite(value.gain) ?? 1) * (finite(value.velocity) ?? 0.9),
    channel: finite(value.midichan ?? toMidi?.options.midichannel),
    // A soundfont's file is named after its General MIDI program.
    program: finite(value.progNum ?? data?.fonts?.[0]?.slice(0, 3)),
    control: finite(value.ccn),
    amount: finite(value.ccv),
  };
}

export async function listNotes(order: Order, piece: Piece, outbox: Outbox, findings: Findings) {
  for (let bar = order.from_bar; bar < order.from_bar + order.bars; bar++) {
    let lines = "";
    for (const hap of piece.query(bar, bar + 1, order.cps, true)) {
      try {
        const note = describe(piece, hap, order.from_bar);
        if (note) lines += `${JSON.stringify(note).toWellFormed()}\n`;
      } catch (error) {
        findings.problem(trackOf(hap), messageOf(error));
      }
    }
    if (lines) outbox.put({ part: "notes", frame: 0, payload: new TextEncoder().encode(lines).buffer });
    await outbox.room();
    await otherTasks();
  }
}
