/** Which block of a new text is which block of an earlier one. That is all the identity that a track has. */
import { COMMENT_OR_STRING } from "../../common/syntax";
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

/** `names` are the words in its strings, such as sounds and notes. They say more than methods and numbers do. */
function wordsOf(block: Block) {
  const body = bodyOf(block);
  const strings = body.match(COMMENT_OR_STRING)?.filter((found) => found[0] !== "/") ?? [];
  const counted = (words: string[] | null) => ({
    count: words?.length ?? 0,
    twins: Map.groupBy(words ?? [], String),
  });
  return {
    all: counted(body.match(/[\p{L}\d_#]+/gu)),
    names: counted(strings.join().match(/\p{L}[\p{L}\d_#]*/gu)),
  };
}

type Words = ReturnType<typeof wordsOf>;

function overlap(one: Words["all"], other: Words["all"]) {
  let shared = 0;
  for (const [word, { length }] of one.twins) shared += Math.min(length, other.twins.get(word)?.length ?? 0);
  const shorter = Math.min(one.count, other.count);
  return {
    shared,
    ofShorter: shorter ? shared / shorter : 1,
    ofBoth: (2 * shared) / (one.count + other.count) || 0,
  };
}

/** If two blocks share many words, it does not count what only one has added. */
function likeness(one: Words, other: Words) {
  const [all, names] = [overlap(one.all, other.all), overlap(one.names, other.names)];
  const isNear = all.shared > 0 && all.ofShorter > ALIKE_IN_PLACE && names.ofShorter > 0;
  return {
    score: all.ofBoth + names.ofBoth,
    isNear,
    isClose: isNear && (all.shared >= MANY_WORDS ? all.ofShorter : all.ofBoth) >= ALIKE_ELSEWHERE,
    hasSameNames: isNear && names.shared > 0 && names.ofShorter >= ALIKE_ELSEWHERE,
  };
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

  /** The best pairs are made first, wherever they are. `places` are the stretches that have changed. */
  byLikeness(places: { before: Block[]; after: Block[] }[]): void {
    const [blocks, matches] = [this.unpaired(this.fresh), this.free(this.known)];
    if (blocks.length * matches.length > MOST_PAIRS) return;
    const placeOf = new Map(
      places.flatMap((place) => [...place.before, ...place.after].map((block) => [block, place])),
    );
    const described = (block: Block) => ({
      block,
      name: nameOfBlock(block),
      words: wordsOf(block),
      place: placeOf.get(block),
    });
    const known = matches.map(described);
    const candidates = blocks.map(described).flatMap((one) =>
      known.flatMap((other) => {
        if (sortOf(one.block) !== sortOf(other.block)) return [];
        const { score, isNear, isClose, hasSameNames } = likeness(one.words, other.words);
        const isInPlace = one.place !== undefined && one.place === other.place;
        const isAlike = isInPlace ? isNear : isClose || (hasSameNames && places.length > 0);
        const isSame = one.name && other.name ? one.name === other.name || isClose : isAlike;
        return isSame ? { block: one.block, match: other.block, score, isInPlace } : [];
      }),
    );
    candidates.sort((a, b) => b.score - a.score || Number(b.isInPlace) - Number(a.isInPlace));
    for (const { block, match } of candidates)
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
   * The head, whose blocks are found first where they are unchanged. Typing takes odd ways: a line that is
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
    pairing.byContent();
  }
  for (const known of [previous, ...others]) {
    if (!known || blocks.every(({ id }) => id)) continue;
    const pairing = new Pairing(blocks, known.blocks);
    pairing.byName();
    const changed = pairing.inOrder();
    pairing.byContent();
    pairing.byLikeness(known === previous ? changed : []);
    if (isOneStep && known === previous)
      for (const { before, after } of changed) pairing.byPlace(after, before);
  }
  for (const block of blocks) block.id ||= crypto.randomUUID();
  return { text, blocks };
}
