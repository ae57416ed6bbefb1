// Writes the package to dist/, from the TypeScript sources and what the wasm presets have built.
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';

import { build, type BuildOptions, type Plugin } from 'esbuild';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';

import { MEMORY_HAS_MAXIMUM, MEMORY_IS_SHARED } from '../src/core/embedded.js';
import { memoryFlagsAt } from './memory-import.js';
import { writeStructs } from './structs.js';
import { embed, type ModuleName, MODULES, readModule } from './wasm.js';

const SOURCES = 'bindings/js/src';
const ENTRIES = Object.fromEntries(
  ['index', 'kernels', 'scalar', 'image', 'audio', 'ort'].map((name) => [
    name,
    `${SOURCES}/${name}.ts`,
  ]),
);
const PEER = 'onnxruntime-common';
const CLI_MODULES = ['build/wasm/isobit-cli.wasm', 'build/wasm-scalar/isobit-cli-scalar.wasm'];

const { version } = JSON.parse(readFileSync('package.json', 'utf8')) as { version: string };
if (!readFileSync('include/isobit/base.h', 'utf8').includes(`ISOBIT_VERSION "${version}"`)) {
  throw new Error(
    `ISOBIT_VERSION in include/isobit/base.h must equal ${version}, as in package.json`,
  );
}

const common = { bundle: true, target: 'es2022', platform: 'neutral' } satisfies BuildOptions;

async function bundleWorker(): Promise<string> {
  const entryPoints = [`${SOURCES}/threads/worker.ts`];
  const result = await build({
    ...common,
    entryPoints,
    format: 'iife',
    minify: true,
    write: false,
  });
  return result.outputFiles.map((file) => file.text).join('');
}

/** Provides the `embedded:NAME` modules, each with one value as its default export. */
function createEmbedPlugin(values: ReadonlyMap<string, unknown>): Plugin {
  return {
    name: 'embedded',
    setup(bundler) {
      bundler.onResolve({ filter: /^embedded:/ }, ({ path }) => ({
        path: path.slice('embedded:'.length),
        namespace: 'embedded',
      }));
      bundler.onLoad({ filter: /./, namespace: 'embedded' }, ({ path }) => ({
        contents: `export default ${JSON.stringify(values.get(path))};`,
      }));
    },
  };
}

/** Only the declarations that the public types reach, so that users need no DOM or Node types. */
async function writeDeclarations(): Promise<void> {
  const plugins = [dts({ tsconfig: 'bindings/js/tsconfig.json' })];
  const bundle = await rollup({ input: ENTRIES, plugins, external: [/^embedded:/, PEER] });
  for (const dir of ['dist', 'dist/cjs'])
    await bundle.write({ dir, chunkFileNames: 'types/shared.d.ts' });
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist/wasm', { recursive: true });

writeStructs();

const embedded = new Map<string, unknown>([
  ['version', version],
  ['worker', await bundleWorker()],
]);
for (const name of Object.keys(MODULES) as ModuleName[]) {
  const module = readModule(name, version);
  embedded.set(`${name}.wasm`, embed(module));
  if (MODULES[name].isFile) writeFileSync(`dist/wasm/${name}.wasm`, module.wasm);
  if (name === 'isobit' && module.relaxedDotsAt.length === 0)
    console.warn('Note: this Emscripten has no relaxed SIMD, so the package has no relaxed_dot');
}

await writeDeclarations();
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs", "sideEffects": ["./ort.js"] }\n');

// Each entry is bundled alone, so that a page needs one request and Node reads one file. But
// 'isobit/ort' imports the main one, so that an app that uses both has one copy of the wasm.
for (const entry of Object.values(ENTRIES)) {
  const bundle = {
    ...common,
    entryPoints: [entry],
    external: [PEER, './index.js'],
    plugins: [createEmbedPlugin(embedded)],
  };
  await build({
    ...bundle,
    format: 'esm',
    outdir: 'dist',
    splitting: true,
    chunkNames: 'lazy/[name]',
  });
  await build({ ...bundle, format: 'cjs', outdir: 'dist/cjs', platform: 'node' });
}

await build({
  ...common,
  entryPoints: ['src/cli/node/isobit.mjs'],
  format: 'esm',
  platform: 'node',
  outfile: 'dist/bin/isobit.mjs',
});
// Node always has shared memory, so the CLI ships only the threaded build.
for (const file of CLI_MODULES) {
  const wasm = readFileSync(file);
  wasm[memoryFlagsAt(wasm)] = MEMORY_HAS_MAXIMUM | MEMORY_IS_SHARED;
  writeFileSync(`dist/bin/${basename(file)}`, wasm);
}
chmodSync('dist/bin/isobit.mjs', 0o755);
