/** Accepts any use and does nothing: it stands in for what has no bearing on the sound. */
export const inert: Loose = new Proxy(Object, {
  get: (_target, key) => {
    if (key === "prototype") return Object.prototype;
    if (key === Symbol.toPrimitive) return () => 0;
    return key === "then" ? undefined : inert;
  },
  set: () => true,
  apply: () => inert,
  construct: () => inert,
});
