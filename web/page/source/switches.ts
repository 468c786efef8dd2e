/** Mute and solo: a mark on a track's label, or `.hush()` on the parts of a stack, which have no labels. */
import { replace, treeOf } from "../../common/syntax";
import { FOR_SOLO, isMuted, isSolo, type Track, tracksOf, unmarked, unmuted } from "../../common/tracks";
import type { Edit } from "../text/changes";
import { withCalls } from "./levels";

/** A label that has lost its mark may be a word of JavaScript's, such as `super`, or another track's. */
function relabel(code: string, track: Track, change: (label: string) => string): string | undefined {
  const { label } = track;
  if (!label) return undefined;
  const before = code.slice(label.from, label.to) || "main";
  const wanted = change(before);
  if (wanted === before) return code;
  const isQuoted = /['"]/.test(code.charAt(label.to));
  const others = tracksOf(code)?.filter(({ from, muted }) => from !== track.from && !muted) ?? [];
  const after = [wanted, `${wanted}2`, `track${wanted}`].find(
    (each) => (isQuoted || treeOf(`${each}:0`)) && !others.some(({ name }) => name === each),
  );
  return after && replace(code, label, label.from === label.to ? `${after}: ` : after);
}

function withHush(code: string, part: Track, isForSolo: boolean, on: boolean): string {
  const own = (part.hushes ?? []).filter(
    ({ from, to }) => code.slice(from, to).includes(FOR_SOLO) === isForSolo,
  );
  if (!on) return own.reduceRight((text, hush) => replace(text, hush, ""), code);
  return own.length ? code : withCalls(code, part, `.hush(${isForSolo ? FOR_SOLO : ""})`);
}

function withPartSolo(code: string, part: Track, on: boolean): string {
  const parts = (tracksOf(code) ?? []).filter(({ hushes }) => hushes);
  const solos = parts.filter(({ from, solo }) => (from === part.from ? on : solo));
  const hushed = parts.reduceRight(
    (text, each) => withHush(text, each, true, solos.length > 0 && !solos.includes(each)),
    code,
  );
  const same = tracksOf(hushed)?.filter(({ hushes }) => hushes)[
    parts.findIndex(({ from }) => from === part.from)
  ];
  return on && same ? withHush(hushed, same, false, false) : hushed;
}

export function withMute(code: string, track: Track, on: boolean): Edit | undefined {
  const mark = (label: string) => (on === isMuted(label) ? label : on ? `_${label}` : unmuted(label));
  const edited = track.hushes ? withHush(code, track, false, on) : relabel(code, track, mark);
  return edited === undefined ? undefined : { code: edited, claim: { kind: "mute", track: track.from, on } };
}

/** A solo also unmutes. A name that solos by its own capital S, such as `Sub`, ends its solo as `sub`. */
export function withSolo(code: string, track: Track, on: boolean): Edit | undefined {
  function mark(label: string): string {
    const plain = unmuted(label);
    if (!on) return isMuted(label) ? label : unmarked(label).replace(/^S(?=.)/, "s");
    if (isSolo(plain)) return plain;
    return plain.startsWith("$") ? `S${plain}` : `S_${plain}`;
  }
  const edited = track.hushes ? withPartSolo(code, track, on) : relabel(code, track, mark);
  return edited === undefined ? undefined : { code: edited, claim: { kind: "solo", track: track.from, on } };
}
