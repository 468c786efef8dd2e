/** The metre, which a piece gives in a comment. The daemon reads it too; this is for while it is away. */

import { COMMENT_OR_STRING } from "../../common/syntax";

const METRE = /\/\/[ \t]*([1-9]\d?(?:\.\d+)?) beats per bar[ \t]*$/;

export function beatsPerBar(code: string): number {
  const comments = (code.match(COMMENT_OR_STRING) ?? []).filter((part) => part.startsWith("//"));
  return Number(comments.map((comment) => comment.match(METRE)?.[1]).find(Boolean) ?? 4);
}
