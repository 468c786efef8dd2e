// Bundles the page into dist/. Nothing is loaded from anywhere else when it runs.
import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildReference } from "./reference.mjs";

const web = fileURLToPath(new URL("..", import.meta.url));
const dist = join(web, "dist");
const common = { absWorkingDir: web, bundle: true, minify: true, target: "es2022", logLevel: "error" };

// `import source from "./x.ts?source"` gives x's bundle as text, for a worker or worklet: in the
// sandbox those can only be started from text.
const asSource = {
  name: "source",
  setup(bundler) {
    bundler.onResolve({ filter: /\?source$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace("?source", "")).slice(web.length),
      namespace: "source",
    }));
    bundler.onLoad({ filter: /./, namespace: "source" }, async ({ path }) => {
      const { outputFiles } = await build({ ...common, entryPoints: [join(web, path)], write: false });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};

async function notices(inputs) {
  const folders = inputs.map((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]).filter(Boolean);
  const sections = [...new Set(folders)].sort().map(async (folder) => {
    const { name, version, license } = JSON.parse(await readFile(join(web, folder, "package.json"), "utf8"));
    const file = (await readdir(join(web, folder))).find((each) => /^licen[cs]e/i.test(each));
    const text = file ? await readFile(join(web, folder, file), "utf8") : "";
    return `${"=".repeat(80)}\n${name} ${version} (${license})\n\n${text}`;
  });
  return `Backline is AGPL-3.0-or-later. Its page contains:\n\n${(await Promise.all(sections)).join("\n")}`;
}

await rm(dist, { recursive: true, force: true });
const parts = (await readdir(web, { withFileTypes: true })).filter(
  ({ name }) => !["dist", "node_modules", "__pycache__", "__init__.py"].includes(name),
);
// Each folder's index.ts or index.tsx is a bundle of that folder's name.
const entryPoints = {};
for (const part of parts.filter((each) => each.isDirectory())) {
  const index = (await readdir(join(web, part.name))).find((name) => /^index\.tsx?$/.test(name));
  if (index) entryPoints[part.name] = join(web, part.name, index);
}
const { metafile } = await build({
  ...common,
  entryPoints,
  outdir: dist,
  metafile: true,
  plugins: [asSource],
});
await writeFile(join(dist, "notices.txt"), await notices(Object.keys(metafile.inputs)));
// The AGPL asks that the page offer its source.
const filter = (path) => !path.endsWith(".test.ts");
for (const { name } of parts)
  await cp(join(web, name), join(dist, "source", name), { recursive: true, filter });
await buildReference(dist);
