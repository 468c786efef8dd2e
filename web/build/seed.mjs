// Node 20 lacks these, which every browser that the page runs in has.
import "core-js/actual/map/group-by";
import "core-js/actual/promise/with-resolvers";
import { configureGlobal } from "fast-check";

// Strudel listens for messages as it loads.
globalThis.addEventListener = () => {};

configureGlobal({ seed: Number(process.env.SEED ?? 1), numRuns: 300 });
