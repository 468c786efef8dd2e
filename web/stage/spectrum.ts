/** The spectrum of the mix, for the Show view. The analyser is connected only while it is being asked. */
import type { Handlers } from "../common/peer";
import type { StageParts } from "./parts";

const [LOWEST_HZ, HIGHEST_HZ] = [40, 16_000];
const UNASKED_MILLISECONDS = 1000;
/** Music has less energy the higher it goes. Tilted by this much, a full mix looks about level. */
const TILT_DB_AN_OCTAVE = 3;

export function spectrum(parts: StageParts): Handlers {
  const { context, master } = parts;
  const analyser = new AnalyserNode(context, { fftSize: 4096, smoothingTimeConstant: 0.5 });
  const bins = new Float32Array(analyser.frequencyBinCount);
  let parting: number | undefined;

  function band(index: number, bands: number): number {
    const hertz = (edge: number) => LOWEST_HZ * (HIGHEST_HZ / LOWEST_HZ) ** (edge / bands);
    const bin = (edge: number) => Math.round((hertz(edge) * analyser.fftSize) / context.sampleRate);
    const loudest = Math.max(...bins.subarray(bin(index), Math.max(bin(index + 1), bin(index) + 1)), -200);
    return loudest + TILT_DB_AN_OCTAVE * Math.log2(hertz(index) / 1000);
  }

  return {
    /** Each band's level in dB, from low to high. */
    spectrum({ bands }: { bands: number }) {
      master.mix.connect(analyser);
      clearTimeout(parting);
      parting = setTimeout(() => master.mix.disconnect(analyser), UNASKED_MILLISECONDS);
      analyser.getFloatFrequencyData(bins);
      return Array.from({ length: bands }, (_, index) => band(index, bands));
    },
  };
}
