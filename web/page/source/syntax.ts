/** The little that the controls need to know about a piece's syntax. */
import { type AnyNode, type CallExpression, type Program, parse } from "acorn";

export type Span = { from: number; to: number };
/** One `.name(...)` of a chain. `from` is where the code before it ends. */
export type Link = Span & { name: string; values: AnyNode[] };
export type Written = Span & { value: number };

const NUMBER = /^-?(\d+\.?\d*|\.\d+)(e-?\d+)?$/;

export function treeOf(code: string): Program | undefined {
  try {
    return parse(code, { ecmaVersion: 2022, allowAwaitOutsideFunction: true, preserveParens: true });
  } catch {
    return undefined;
  }
}

export function replace(code: string, { from, to }: Span, text: string): string {
  return code.slice(0, from) + text + code.slice(to);
}

export function lineAt(code: string, place: number): number {
  return code.slice(0, place).split("\n").length;
}

/** Of `name()` or `anything.name()`. */
export function nameOf({ callee }: CallExpression): string | undefined {
  const name = callee.type === "MemberExpression" && !callee.computed ? callee.property : callee;
  return name.type === "Identifier" ? name.name : undefined;
}

/** The methods that are called on a pattern, first to last. */
export function chainOf(node: AnyNode): Link[] {
  const links: Link[] = [];
  while (node.type === "CallExpression" && node.callee.type === "MemberExpression") {
    links.push({
      name: nameOf(node) ?? "",
      values: node.arguments,
      from: node.callee.object.end,
      to: node.end,
    });
    node = node.callee.object;
  }
  return links.reverse();
}

/** A value that is one number: bare, in quotes, or a slider's. */
export function numberIn(code: string, node: AnyNode | undefined): Written | undefined {
  if (!node) return undefined;
  if (node.type === "CallExpression" && nameOf(node) === "slider") return numberIn(code, node.arguments[0]);
  const quote = node.type === "Literal" && typeof node.value === "string" ? 1 : 0;
  const [from, to] = [node.start + quote, node.end - quote];
  return NUMBER.test(code.slice(from, to)) ? { from, to, value: Number(code.slice(from, to)) } : undefined;
}

/** Follows the person in writing `.5` or `0.5`. */
export function withNumber(code: string, written: Written, value: number): string {
  if (value === written.value) return code;
  const bare = /^-?\./.test(code.slice(written.from, written.to));
  return replace(code, written, bare ? String(value).replace(/^(-?)0\./, "$1.") : String(value));
}
