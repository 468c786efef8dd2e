/** What a track is made of beyond its own text: the definitions that it uses, and those that they use. */
import type { AnyNode } from "acorn";
import { full } from "acorn-walk";
import { nameOf, remembering, treeOf } from "../../common/syntax";
import { type Track, tracksOf } from "../../common/tracks";

/** The top-level constants, variables and functions, by name. */
export const definitionsIn = remembering((code) => {
  const definitions = new Map<string, AnyNode>();
  for (const node of treeOf(code)?.body ?? []) {
    if (node.type === "FunctionDeclaration") definitions.set(node.id.name, node.body);
    for (const { id, init } of node.type === "VariableDeclaration" ? node.declarations : [])
      if (id.type === "Identifier" && init) definitions.set(id.name, init);
    const set = node.type === "ExpressionStatement" && node.expression;
    if (set && set.type === "AssignmentExpression" && set.left.type === "Identifier")
      definitions.set(set.left.name, set.right);
  }
  return definitions;
});

/** The node itself, every definition that it reaches, and the names of all that is called in them. */
export function usedBy(code: string, root: AnyNode): { nodes: Set<AnyNode>; calls: Set<string | undefined> } {
  const [definitions, nodes, calls] = [definitionsIn(code), new Set([root]), new Set<string | undefined>()];
  for (const each of nodes) {
    full(each, (node) => {
      const defined = node.type === "Identifier" && definitions.get(node.name);
      if (defined) nodes.add(defined);
      if (node.type === "CallExpression") calls.add(nameOf(node));
    });
  }
  return { nodes, calls };
}

/** The tracks that may play the word at this place. */
export function tracksUsing(code: string, place: number): Track[] {
  const holds = ({ start, end }: AnyNode) => start <= place && place < end;
  return (tracksOf(code) ?? []).filter(({ pattern }) => [...usedBy(code, pattern).nodes].some(holds));
}
