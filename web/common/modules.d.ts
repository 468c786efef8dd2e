// Strudel ships no types.
declare module "@strudel/*";
declare module "*?source" {
  const source: string;
  export default source;
}
declare module "*.css";

/** A value from Strudel or from pattern code, of which the compiler can know nothing. */
// biome-ignore lint/suspicious/noExplicitAny: the one place where this is said
type Loose = any;
declare module "@kabelsalat/web";
