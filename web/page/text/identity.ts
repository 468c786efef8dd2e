/** Which block of a new text is which block of an earlier one. That is all the identity that a track has. */
import { type Block, blocksOf, isCode, LABEL, nameOfBlock, type Outline } from "./blocks";
import { align } from "./diff";

/** In its old place a block may change by half and be the same. Elsewhere, or renamed, by a quarter. */
const [ALIKE_IN_PLACE, ALIKE_ELSEWHERE] = [0.5, 0.75];
const MANY_WORDS = 8;
/** When more pairs than this would have to be compared, only names and equal texts count. */
const MOST_PAIRS = 40_000;
const HUSHES = /(\s*\.hush\([^()]*\))+$/;

const sortOf = ({ kind, isInStack }: Block) => `${kind} ${isInStack}`;
/** What a rename, a mute or a solo leaves as it was. */
const bodyOf = ({ kind, core }: Block) =>
  kind === "statement" ? core.replace(LABEL, "") : core.replace(HUSHES, "");
const contentOf = (block: Block) => `${sortOf(block)} ${bodyOf(block)}`;

function wordsOf(block: Block): Map<string, string[]> {
  return Map.groupBy(bodyOf(block).match(/[\p{L}\d_#]+/gu) ?? [], String);
}

/** By the words that two blocks share. If those are many, it does not count what only one has added. */
function likeness(one: Map<string, string[]>, other: Map<string, string[]>) {
  const count = (words: Map<string, string[]>) =>
    [...words.values()].reduce((sum, { length }) => sum + length, 0);
  let shared = 0;
  for (const [word, { length }] of one) shared += Math.min(length, other.get(word)?.length ?? 0);
  const counts = [count(one), count(other)] as const;
  const [ofShorter, ofBoth] = [shared / Math.min(...counts), (2 * shared) / (counts[0] + counts[1])];
  const isClose = (shared >= MANY_WORDS ? ofShorter : ofBoth) >= ALIKE_ELSEWHERE;
  return { ofBoth, isClose, isNear: ofShorter > ALIKE_IN_PLACE };
}

/** Gives the blocks of a new text the ids of known ones, each id at most once. */
class Pairing {
  private taken: Set<string>;

  constructor(
    private fresh: Block[],
    private known: Block[],
  ) {
    this.taken = new Set(fresh.map(({ id }) => id));
  }

  /** By a name that stands once on each side. */
  byName(): void {
    const known = Map.groupBy(this.free(this.known), nameOfBlock);
    for (const [name, [block, twin]] of Map.groupBy(this.unpaired(this.fresh), nameOfBlock)) {
      const [match, otherMatch] = known.get(name) ?? [];
      if (name && block && match && !twin && !otherMatch) this.pair(block, match);
    }
  }

  /** Equal blocks that have kept their order. Returns what lies between them. */
  inOrder(): { before: Block[]; after: Block[] }[] {
    const stretches = align(this.known, this.fresh, (block) =>
      block.id && this.taken.has(block.id) ? block.id : contentOf(block),
    );
    for (const { isCommon, before, after } of stretches)
      for (const [index, block] of isCommon ? after.entries() : []) this.pair(block, before[index] as Block);
    return stretches.filter(({ isCommon }) => !isCommon);
  }

  /** Equal blocks that have moved. One empty line is like any other, so those are left out. */
  byContent(): void {
    const known = Map.groupBy(this.free(this.known), contentOf);
    for (const block of this.unpaired(this.fresh)) {
      const match = block.kind !== "empty" && known.get(contentOf(block))?.shift();
      if (match) this.pair(block, match);
    }
  }

  byLikeness(fresh: Block[], known: Block[], enough: "isNear" | "isClose"): void {
    const [blocks, matches] = [this.unpaired(fresh), this.free(known)];
    if (blocks.length * matches.length > MOST_PAIRS) return;
    const words = new Map([...blocks, ...matches].map((block) => [block, wordsOf(block)]));
    const candidates = blocks.flatMap((block) =>
      matches.flatMap((match) => {
        if (sortOf(block) !== sortOf(match)) return [];
        const [name, other] = [nameOfBlock(block), nameOfBlock(match)];
        const alike = likeness(words.get(block) ?? new Map(), words.get(match) ?? new Map());
        const isSame = name && other ? name === other || alike.isClose : alike[enough];
        return isSame ? { block, match, alike: alike.ofBoth || 0 } : [];
      }),
    );
    for (const { block, match } of candidates.sort((a, b) => b.alike - a.alike))
      if (!block.id && !this.taken.has(match.id)) this.pair(block, match);
  }

  /** One block that stands where one other stood. */
  byPlace(fresh: Block[], known: Block[]): void {
    for (const wantsCode of [true, false]) {
      const [blocks, matches] = [this.unpaired(fresh), this.free(known)].map((some) =>
        some.filter((block) => isCode(block) === wantsCode),
      );
      const [block, match] = [blocks?.[0], matches?.[0]];
      const isOneEach = blocks?.length === 1 && matches?.length === 1;
      if (isOneEach && block && match && sortOf(block) === sortOf(match)) this.pair(block, match);
    }
  }

  private pair(block: Block, match: Block): void {
    block.id = match.id;
    this.taken.add(match.id);
  }

  private unpaired = (blocks: Block[]) => blocks.filter(({ id }) => !id);
  private free = (blocks: Block[]) => blocks.filter(({ id }) => !this.taken.has(id));
}

export type Origin = {
  /**
   * The piece that is being typed in. Its blocks are found first, as typing takes odd ways: a line that is
   * begun in front of a track is one block with it until Enter is pressed.
   */
  piece?: Outline;
  /** The text that this one was made from. */
  previous?: Outline;
  /** It is one keystroke or gesture from `previous`, so what changed in place is still the same block. */
  isOneStep?: boolean;
  /** Texts from which a block may have come back, or in which someone else has added the same one. */
  others?: (Outline | undefined)[];
};

export function outlineOf(text: string, { piece, previous, isOneStep, others = [] }: Origin = {}): Outline {
  if (text === previous?.text) return previous;
  const blocks = blocksOf(text, previous);
  if (piece) {
    const pairing = new Pairing(blocks, piece.blocks);
    pairing.byName();
    pairing.inOrder();
  }
  for (const known of [previous, ...others]) {
    if (!known || blocks.every(({ id }) => id)) continue;
    const pairing = new Pairing(blocks, known.blocks);
    pairing.byName();
    const changed = pairing.inOrder();
    pairing.byContent();
    for (const { before, after } of known === previous ? changed : []) {
      pairing.byLikeness(after, before, "isNear");
      if (isOneStep) pairing.byPlace(after, before);
    }
    pairing.byLikeness(blocks, known.blocks, "isClose");
  }
  for (const block of blocks) block.id ||= crypto.randomUUID();
  return { text, blocks };
}
