// Runs every *.test.ts in Node, or those whose path contains an argument. Node 20 cannot read TypeScript,
// so they are bundled first. Property tests have a fixed seed; SEED in the environment gives another.
import { spawnSync } from "node:child_process";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const web = fileURLToPath(new URL("..", import.meta.url));
const wanted = process.argv.slice(2);
const folders = (await readdir(web, { withFileTypes: true })).filter(
  (entry) => entry.isDirectory() && !["dist", "node_modules"].includes(entry.name),
);
const tests = [];
for (const { name } of folders) {
  const paths = (await readdir(join(web, name), { recursive: true })).map((path) => join(name, path));
  tests.push(...paths.filter((path) => path.endsWith(".test.ts")));
}

const outdir = await mkdtemp(join(tmpdir(), "backline-tests-"));
try {
  const { metafile } = await build({
    absWorkingDir: web,
    entryPoints: tests.filter((path) => !wanted.length || wanted.some((part) => path.includes(part))),
    inject: ["build/seed.mjs"],
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    format: "esm",
    sourcemap: "inline",
    outdir,
    outExtension: { ".js": ".mjs" },
    metafile: true,
  });
  const bundles = Object.keys(metafile.outputs).map((path) => join(web, path));
  const options = ["--enable-source-maps", "--test", "--test-reporter=spec"];
  process.exitCode = spawnSync(process.execPath, [...options, ...bundles], { stdio: "inherit" }).status ?? 1;
} finally {
  await rm(outdir, { recursive: true });
}
