/**
 * Messages are written once, for a client: first what is wrong, then what to do. The page shows them through
 * these functions, which speak to the person and leave out the advice that only a client can follow.
 */
import { CLIENT_WORDS } from "../protocol";

/** Where the person can do something of their own, or is spoken of. */
const REWORDINGS: [RegExp, string][] = [
  [/get_strudel_reference lists the functions there are/, "Check the spelling"],
  [/get_available_sounds lists what can play/, "Check the spelling"],
  [/, and glide_bars for a ramp/, ". For a glide, click the BPM"],
  [/Give one with set_code;.*|set_code makes some\./, "Play some code first."],
  [/Read the current one with get_code, and edit that/, "Try again"],
  [/ in sc_eval;/, " in SuperCollider;"],
  [/, or restart_device page/, ""],
  [/restart_device replaces .*|sc_boot_server starts it again\./, "Restart it in the Rig view."],
  [/The next call starts it again/, "Restart it in the Rig view"],
  [/Give another path, or overwrite=true/, "Try again"],
  [/Ask for fewer bars/, "Try fewer bars"],
  [/Open the url, then try again/, "Reload this page, then try again"],
  [/ See the news\./, ""],
  [/^Bad arguments, so nothing was done\. [\w.]+: (Input|String)([^;]*).*/, "The value$2."],
  [/^\w+ cannot be cancelled/, "It cannot be cancelled"],
  [/\[mini\] parse error at line \d+:/, "The mini-notation cannot be read."],
  [/^Unexpected token \(\d+:\d+\)$/, "Something is missing or out of place here."],
  [/Ask the person to evaluate/, "Evaluate"],
  [/They can switch it on in the page's rig view/, "Switch it on in the Rig view"],
  [/The person has switched (.*) off/, "$1 is switched off"],
  [/The person (can|switched)/, "You $1"],
  [/if the person has/, "if you have"],
  [/until the person clicks/, "until you click"],
  [/\b[Tt]he daemon\b/g, "Backline"],
  [/There is no actor named/, "The rig has no part named"],
];

const SENTENCE_START = /(?<=[.?]\s)/;
/** Some tools are named by a plain word, which gives itself away by starting a sentence in lower case. */
const PLAIN_TOOL = /^(start|stop|listen|record|wait) \w+s\b/;

/** A path or a quoted name that holds such a word is one piece here, and so does not count. */
function isForClient(sentence: string): boolean {
  const words = sentence.split(/[\s,;=`]+|\.(?:\s|$)/);
  return PLAIN_TOOL.test(sentence) || words.some((word) => CLIENT_WORDS.includes(word));
}

function sentencesOf(text: string): string[] {
  const reworded = REWORDINGS.reduce((result, [from, to]) => result.replace(from, to), text);
  return reworded.split(SENTENCE_START);
}

const withoutClientAdvice = (sentences: string[]) => sentences.filter((each) => !isForClient(each));

/** The first sentence always stays: a name in it is the person's own, as in "fade_bars is not defined". */
export function forPerson(message: string): string {
  const [wrong, ...advice] = sentencesOf(message);
  return [wrong, ...withoutClientAdvice(advice)].join("").trimEnd();
}

/** For a problem's `fix`, which is all advice. Nothing may be left of it. */
export function adviceForPerson(fix: string): string {
  return withoutClientAdvice(sentencesOf(fix)).join("").trimEnd();
}
