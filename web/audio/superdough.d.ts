// Strudel ships no types.
declare module "superdough/reverbGen.mjs";
