/** `.midi()`, `.sc()` and `.osc()`: such events leave the page as cues, and the daemon plays them. */
import { freqToMidi, isPattern, noteToMidi, Pattern, reify } from "@strudel/core";
import type { Cue } from "../common/protocol";
import { Failure } from "./compile";
import { plainWords } from "./mini";
import { active } from "./piece";

type Route = Pick<Cue, "output" | "target" | "options">;

/** A name in double quotes arrives as a pattern, which is no reason to refuse it. */
function plain(value: Loose, what: string): Loose {
  if (!isPattern(value)) return value;
  if (value.__pure === undefined && plainWords.has(value)) return plainWords.get(value);
  const haps = value.queryArc(0, 2);
  if (haps.length === 2 && haps[0].value === haps[1].value) return haps[0].value;
  const fix = "Double quotes make a pattern; use single quotes for a name.";
  throw new Failure({ message: `${what} must be one plain value.`, fix, line: active.piece?.place.line });
}

function settled(options: unknown, method: string): Route["options"] {
  return JSON.parse(
    JSON.stringify(options, (key, value) => plain(value, `The option ${key} of .${method}()`)),
  );
}

function routed(pattern: Loose, route: Route): Loose {
  return pattern.withContext((context: Loose) => ({
    ...context,
    routes: [...(context.routes ?? []), route],
  }));
}

export function installOutputs(): void {
  Pattern.prototype.midi = function (port?: Loose, options: Loose = {}) {
    if (port && typeof port === "object" && !isPattern(port)) ({ port, ...options } = port);
    const target = port === undefined ? null : String(plain(port, "The instrument of .midi()"));
    return routed(this, { output: "midi", target, options: settled(options, "midi") });
  };
  Pattern.prototype.osc = function () {
    return routed(this, { output: "osc", target: null, options: {} });
  };
  Pattern.prototype.sc = function (name: Loose = "default", given: Loose = {}) {
    const options = settled(given, "sc");
    const named = (target: unknown) => routed(this, { output: "sc", target: String(target), options });
    return reify(name).fmap(named).innerJoin();
  };
}

export function midiNumber({ note, freq }: Loose): number | undefined {
  if (note === undefined) return typeof freq === "number" ? freqToMidi(freq) : undefined;
  return typeof note === "string" ? noteToMidi(note) : note;
}

export function cuesOf(hap: Loose, cps: number, seconds: number): Cue[] {
  const { routes = [], track = "all" } = hap.context;
  return routes.map((route: Route) => {
    const controls = JSON.parse(JSON.stringify({ ...hap.value, note: midiNumber(hap.value) }));
    return { ...route, track, controls, bar: hap.whole.begin.valueOf(), cps, seconds };
  });
}
