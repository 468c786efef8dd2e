// Writes what the daemon tells clients about the pinned Strudel: its functions and its own sounds.
import { execFileSync } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "acorn";
import { simple } from "acorn-walk";
import { build } from "esbuild";

const web = fileURLToPath(new URL("..", import.meta.url));

// What the page has besides the exports of the packages that PROBE loads. Its .midi() and .osc() are not
// Strudel's, so they are left to topics of our own.
const FROM_THE_PAGE = ["all", "each", "setcpm", "slider", "K"];
// Entries that the documentation files under the name of a neighbouring variable.
const MISNAMED = { allTransforms: "all" };
// Clients copy examples, so those that the check objects to are left out. They are given by name and number.
const LEFT_OUT = [
  ...["withValue 0", "pure 0", "slowcat 0"], // bare values, which make no sound
  "offset 0", // lacks .voicing()
  "lock 0", // calls .delay() with no value
  ...["cpm 0", "loopAtCps 0"], // these do not set the page's tempo
];

// Runs in Node, so the names are those that the packages really define.
const PROBE = `
  import * as core from "@strudel/core";
  import * as draw from "@strudel/draw";
  import * as mini from "@strudel/mini";
  import * as tonal from "@strudel/tonal";
  import * as webaudio from "@strudel/webaudio";
  import soundfonts from "./node_modules/@strudel/soundfonts/gm.mjs";
  webaudio.registerSynthSounds();
  webaudio.registerZZFXSounds();
  process.stdout.write("\\n" + JSON.stringify({
    functions: Object.keys({ ...core, ...draw, ...mini, ...tonal, ...webaudio }),
    methods: Object.getOwnPropertyNames(core.Pattern.prototype),
    synths: Object.keys(webaudio.soundMap.get()),
    soundfonts,
  }));
`;

async function probe() {
  const bundle = await build({ stdin: { contents: PROBE, resolveDir: web }, bundle: true, write: false });
  const printed = execFileSync(process.execPath, { input: bundle.outputFiles[0].text, stdio: "pipe" });
  return JSON.parse(printed.toString().split("\n").at(-1));
}

// No package ships the documentation as a file; the editor's autocompletion has it in one JSON.parse call.
export async function pinnedDocumentation() {
  const source = await readFile(join(web, "node_modules/@strudel/codemirror/dist/index.mjs"), "utf8");
  let documentation;
  simple(parse(source, { ecmaVersion: "latest", sourceType: "module" }), {
    TemplateLiteral({ quasis: [{ value }] }) {
      if (value.cooked.startsWith('[{"comment"')) documentation = JSON.parse(value.cooked);
    },
  });
  if (!documentation) throw new Error("@strudel/codemirror no longer has the documentation inlined");
  return documentation;
}

const ENTITIES = { "&quot;": '"', "&gt;": ">", "&lt;": "<", "&amp;": "&" };

function markdown(html = "") {
  return html
    .replace(/<pre[^>]*><code>(.*?)\s*<\/code><\/pre>/gs, "```js\n$1\n```")
    .replace(/<\/?code>/g, "`")
    .replace(/<li>/g, "- ")
    .replace(/<[^>]+>/g, "")
    .replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity)
    .replace(/\n{2,}/g, "\n")
    .trim();
}

function entryOf(documented, exists) {
  const name = MISNAMED[documented.name] ?? documented.name;
  const [first, ...synonyms] = [...new Set([name, ...(documented.synonyms ?? [])])].filter(exists);
  return {
    name: first,
    synonyms,
    group: documented.meta.filename.replace(/\.m?js$/, ""),
    description: markdown(documented.description),
    superDirtOnly: documented.tags?.some(({ title }) => title === "superdirtonly") ?? false,
    parameters: (documented.params ?? []).map((parameter) => ({
      name: parameter.name ?? "",
      type: parameter.type?.names.join(" | ") ?? "",
      description: markdown(parameter.description),
    })),
    examples: (documented.examples ?? []).filter((_, number) => !LEFT_OUT.includes(`${name} ${number}`)),
  };
}

export async function buildReference(distFolder) {
  const [{ functions, methods, synths, soundfonts }, documentation, manifest] = await Promise.all([
    probe(),
    pinnedDocumentation(),
    readFile(join(web, "package.json"), "utf8"),
  ]);
  const names = new Set([...functions, ...methods, ...FROM_THE_PAGE]);
  const entries = documentation
    .filter(({ description, meta }) => description && !meta.path.endsWith("supradough"))
    .map((documented) => entryOf(documented, (name) => names.has(name)))
    .filter(({ name }) => name)
    // One comment is there twice.
    .filter((entry, index, all) => JSON.stringify(entry) !== JSON.stringify(all[index - 1]));
  const version = JSON.parse(manifest).dependencies["@strudel/core"];
  await mkdir(distFolder, { recursive: true });
  await writeFile(
    join(distFolder, "reference.json"),
    JSON.stringify({ version, entries, names: [...names] }),
  );
  await writeFile(join(distFolder, "sounds.json"), JSON.stringify({ synths, soundfonts }));
}
