/** How a control finds its track, word or slider again in a text that has changed: by its block's id. */
import { type Track as Found, tracksOf } from "../../common/tracks";
import { type Outline, placed } from "../text/blocks";
import { type Word, wordsOf } from "./notes";
import { slidersIn, type Written } from "./numbers";

export type Track = Found & { id: string };
export type Addressed<Thing> = Thing & { address: string };

function once<Answer>(find: (text: Outline) => Answer): (text: Outline) => Answer {
  const answers = new WeakMap<Outline, Answer>();
  return (text) => (answers.has(text) ? answers : answers.set(text, find(text))).get(text) as Answer;
}

/** The things that lie in each block, by its id. They are given in the order of the text. */
function byBlock<Thing extends { from: number }>(text: Outline, things: Thing[]): Map<string, Thing[]> {
  const blocks = placed(text);
  let at = 0;
  return Map.groupBy(things, ({ from }) => {
    while ((blocks[at + 1]?.from ?? Number.POSITIVE_INFINITY) <= from) at++;
    return blocks[at]?.id ?? "";
  });
}

/** Undefined if the text does not parse. */
export const tracksIn = once((text): Track[] | undefined => {
  const tracks = tracksOf(text.text);
  return tracks && [...byBlock(text, tracks)].flatMap(([id, [track]]) => (track ? { ...track, id } : []));
});

export const trackIn = (text: Outline, id: string) => tracksIn(text)?.find((track) => track.id === id);

/** A word is found again after other gestures, but not in a phrase whose rhythm was rewritten. */
export const wordsIn = once((text): Addressed<Word>[] =>
  [...byBlock(text, [...wordsOf(text.text).values()])].flatMap(([id, words]) =>
    [...Map.groupBy(words, ({ phraseFrom }) => phraseFrom).values()].flatMap((phrase, number, { length }) =>
      phrase.map((word) => ({
        ...word,
        address: `${id} ${word.role}, phrase ${number} of ${length}, step ${word.step} of ${phrase.length}`,
      })),
    ),
  ),
);

export const wordIn = (text: Outline, address: string) =>
  wordsIn(text).find((word) => word.address === address);

export const inlineSlidersIn = once((text): Addressed<Written>[] =>
  [...byBlock(text, slidersIn(text.text))].flatMap(([id, sliders]) =>
    sliders.map((slider, number) => ({ ...slider, address: `${id} slider ${number} of ${sliders.length}` })),
  ),
);

export const sliderIn = (text: Outline, address: string) =>
  inlineSlidersIn(text).find((slider) => slider.address === address);
