/** A worker has no document and no audio, which Strudel's visuals and some pieces expect. Import this first. */
import { inert } from "../strudel/inert";

const scope = globalThis as Loose;
scope.window = scope;
scope.BaseAudioContext = class {};
scope.devicePixelRatio = 1;
scope.requestAnimationFrame = scope.cancelAnimationFrame = () => 0;
for (const name of "document speechSynthesis getComputedStyle Image innerWidth innerHeight screen".split(
  " ",
)) {
  scope[name] = inert;
}
for (const name of [
  "Gain",
  "Oscillator",
  "BiquadFilter",
  "AudioBufferSource",
  "WaveShaper",
  "StereoPanner",
]) {
  scope[`${name}Node`] = inert;
}
