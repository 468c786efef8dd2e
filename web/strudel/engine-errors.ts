/** Browsers word and place the same error differently. This reads them all as Chromium's. */
import { SCRIPT_NAME } from "./compile";

export function inCommonWords(message: string): string {
  return message
    .replace(/^Can't find variable: (.*)/, "$1 is not defined")
    .replace(/(?<= is not a function)\. \(In '.*/s, "");
}

/** The line and column in the evaluated text, both from 1, at which the piece's own code was running. */
export function placeInScript(error: Loose): [line: number, column: number] | undefined {
  const place = String(error?.stack).match(new RegExp(`${SCRIPT_NAME}:(\\d+):(\\d+)`));
  if (place) return [Number(place[1]), Number(place[2])];
  // WebKit leaves evaluated code out of the stack. An error that arises in it has a place, but no address.
  return error?.column && !error.sourceURL ? [error.line, error.column] : undefined;
}
