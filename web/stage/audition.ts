/** Lets a fader be heard while it moves. On release, the page writes the level into a new version. */
import type { Handlers } from "../common/peer";
import type { Piece } from "../strudel/piece";
import type { StageParts } from "./parts";

/** `gain` is for a track whose text has it at zero, which no ratio would raise. */
type Trim = { track: string; ratio?: number; gain?: number };

export function audition({ player }: StageParts): Handlers {
  const trimsOf = new WeakMap<Piece, Map<string, Trim>>();

  function trimmable(piece: Piece): Map<string, Trim> {
    const trims = new Map<string, Trim>();
    trimsOf.set(piece, trims);
    piece.pattern = piece.pattern.withHap((hap: Loose) => {
      const trim = trims.get(hap.context.track);
      if (!trim || typeof hap.value !== "object") return hap;
      const postgain = trim.gain ?? (hap.value.postgain ?? 1) * (trim.ratio ?? 1);
      return hap.withValue((value: Loose) => ({ ...value, postgain }));
    });
    return trims;
  }

  // A piece that has been replaced may play again as a fallback, so its trims end as well.
  const touched = new Set<Map<string, Trim>>();
  return {
    audition(trim: Trim) {
      const piece = player.heard?.piece;
      for (const trims of touched) if (trims.delete(trim.track) && !trims.size) touched.delete(trims);
      if (piece && trim.ratio !== 1)
        touched.add((trimsOf.get(piece) ?? trimmable(piece)).set(trim.track, trim));
    },
  };
}
