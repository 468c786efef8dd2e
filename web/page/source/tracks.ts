/** A piece's tracks as they stand in its text, by the rules of strudel/piece.ts, and their mute and solo. */
import type { AnyNode } from "acorn";
import { chainOf, type Link, replace, type Span, treeOf } from "./syntax";

export type Track = Span & {
  /** Stays the same through mute and solo. */
  id: string;
  /** Its label without the marks of mute and solo. */
  title: string;
  /** What its meter and its events go by. */
  name: string;
  /** Absent where there is no label to edit, as in `.d1`. Empty for the pattern of an unlabelled piece. */
  label?: Span;
  pattern: AnyNode;
  chain: Link[];
  muted: boolean;
  solo: boolean;
  heard: boolean;
};

type Found = Span & { text: string; label?: Span; pattern: AnyNode };

const NO_PATTERN = /^(await\b|silence\b|(set[cC]p[sm]|all|each|hush|samples)\s*\()/;
const SOLO_MARK = /^S(_(?=.)|(?=\$))/;

const isMuted = (label: string) => /^_|_$/.test(label);
const unmuted = (label: string) => label.replace(/^_+|_+$/g, "") || "$";

function labelled(statement: AnyNode): Found | undefined {
  const place = { from: statement.start, to: statement.end };
  if (statement.type === "LabeledStatement" && statement.body.type === "ExpressionStatement") {
    const { name, start, end } = statement.label;
    return { ...place, text: name, label: { from: start, to: end }, pattern: statement.body.expression };
  }
  if (statement.type !== "ExpressionStatement") return undefined;
  const { expression } = statement;
  const member = expression.type === "CallExpression" ? expression.callee : expression;
  if (member.type !== "MemberExpression" || member.property.type !== "Identifier") return undefined;
  const [method, pattern] = [member.property.name, member.object];
  if (/^[dp][1-9]$/.test(method)) return { ...place, text: method.slice(1), pattern };
  const given = expression.type === "CallExpression" && method === "p" ? expression.arguments[0] : undefined;
  if (given?.type !== "Literal") return undefined;
  const label = typeof given.value === "string" ? { from: given.start + 1, to: given.end - 1 } : undefined;
  return { ...place, text: String(given.value), label, pattern };
}

function unlabelled(code: string, last: AnyNode | undefined): Found | undefined {
  if (last?.type !== "ExpressionStatement" || labelled(last)) return undefined;
  const { start: from, end: to, expression: pattern } = last;
  if (NO_PATTERN.test(code.slice(from, to))) return undefined;
  return { from, to, text: "main", label: { from, to: from }, pattern };
}

/** Undefined if the code does not parse. */
export function tracksOf(code: string): Track[] | undefined {
  const statements = treeOf(code)?.body;
  if (!statements) return undefined;
  const found = statements.flatMap((statement) => labelled(statement) ?? []);
  const main = found.every(({ text }) => isMuted(text)) && unlabelled(code, statements.at(-1));
  if (main) found.push(main);
  const twins = new Map<string, number>();
  let anonymous = 0;
  const tracks = found.map(({ text, ...place }) => {
    const number = text.includes("$") ? anonymous++ : "";
    const title = unmuted(text).replace(SOLO_MARK, "") + number;
    twins.set(title, (twins.get(title) ?? 0) + 1);
    const [id, name, muted] = [`${title} ${twins.get(title)}`, text + number, isMuted(text)];
    return {
      ...place,
      id,
      title,
      name,
      chain: chainOf(place.pattern),
      muted,
      solo: !muted && /^S./.test(name),
    };
  });
  const anySolo = tracks.some(({ solo }) => solo);
  const lastNamed = new Map(tracks.map((track) => [track.name, track]));
  return tracks.map((track) => ({
    ...track,
    heard: !track.muted && track.solo === anySolo && lastNamed.get(track.name) === track,
  }));
}

export function trackIn(code: string, id: string): Track | undefined {
  return tracksOf(code)?.find((track) => track.id === id);
}

function relabel(code: string, id: string, change: (label: string) => string): string | undefined {
  const label = trackIn(code, id)?.label;
  if (!label) return undefined;
  const before = code.slice(label.from, label.to) || "main";
  const after = change(before);
  if (after === before) return code;
  return replace(code, label, label.from === label.to ? `${after}: ` : after);
}

export function withMute(code: string, id: string, on: boolean): string | undefined {
  return relabel(code, id, (label) => {
    if (on === isMuted(label)) return label;
    return on ? `_${label}` : unmuted(label);
  });
}

/** A solo also unmutes. A name that solos by its own capital S, such as `Sub`, ends its solo as `sub`. */
export function withSolo(code: string, id: string, on: boolean): string | undefined {
  return relabel(code, id, (label) => {
    if (!on) return label.replace(SOLO_MARK, "").replace(/^S(?=.)/, "s");
    const plain = unmuted(label);
    if (/^S./.test(plain)) return plain;
    return plain.startsWith("$") ? `S${plain}` : `S_${plain}`;
  });
}
