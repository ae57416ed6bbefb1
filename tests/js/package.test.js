// The package as users get it: installed outside the checkout, and bundled.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';

import * as esbuild from 'esbuild';
import * as vite from 'vite';
import webpack from 'webpack';

import { needEngine, OFFLINE } from '../../scripts/lib/engines.js';
import { chromiumPath, ISOLATION_HEADERS, launchChromium, serve } from './support/browser.js';
import { root } from './support/golden-list.js';
import { fashion, run } from './support/helpers.js';

const scratch = mkdtempSync(join(tmpdir(), 'isobit-package-'));
after(() => rmSync(scratch, { recursive: true, force: true }));

const MODEL = join(root, 'models/fashion/model.tflite');

/** A program that reports on three instances. `file` and `report` are expressions. */
const program = (file, report) => `
  async function main() {
    const results = [];
    for (const options of [{}, { backend: 'scalar' }, { threads: 2 }]) {
      const ib = await load(options);
      const [output] = ib.loadModel(${file}).run([[${fashion.input}]]);
      results.push([ib.backend, ib.threads, ib.exp(new Float32Array(200000))[199999], ...output]);
    }
    return results;
  }
  main().catch(String).then((results) => ${report}(JSON.stringify(results)));`;
const EXPECTED = [
  ['wasm_simd', 1],
  ['scalar', 1],
  ['wasm_simd', 2],
].map((start) => [...start, 1, ...fashion.output]);

async function install(name, source) {
  const cwd = join(scratch, name);
  mkdirSync(cwd);
  const script = program(`readFileSync(${JSON.stringify(MODEL)})`, 'console.log');
  const files = {
    'package.json': '{ "private": true }',
    'main.mjs': `import { readFileSync } from 'node:fs'; import { load } from 'isobit'; ${script}`,
    'main.cjs': `const { readFileSync } = require('node:fs'); const { load } = require('isobit'); ${script}`,
  };
  for (const [file, text] of Object.entries(files)) writeFileSync(join(cwd, file), text);
  await run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source], {
    cwd,
    timeout: 1_200_000,
  });
  return cwd;
}

async function assertRunsModel(cwd) {
  for (const script of ['main.mjs', 'main.cjs']) {
    assert.deepEqual(JSON.parse(await run(process.execPath, [script], { cwd })), EXPECTED);
  }
  assert.match(
    await run(join(cwd, 'node_modules/.bin/isobit'), ['info', MODEL], { cwd }),
    /CONV_2D/,
  );
}

/** Without `prepack`, which would rebuild dist/ under the tests that are using it. */
async function pack() {
  const options = ['--silent', '--ignore-scripts', '--pack-destination', scratch];
  return join(scratch, await run('npm', ['pack', ...options]));
}

const tarball = await pack();
const project = await install('packed', tarball);

test('installed from npm pack, it runs a model by import, by require and as a command', async () => {
  await assertRunsModel(project);
  const { packages } = JSON.parse(readFileSync(join(project, 'package-lock.json')));
  assert.deepEqual(Object.keys(packages), ['', 'node_modules/isobit']);
});

test(
  'installed from a git URL, it builds itself and runs a model',
  { skip: !existsSync(join(root, '.git')) && 'this is no git clone' },
  async () => {
    await assertRunsModel(await install('cloned', `git+${pathToFileURL(root)}`));
  },
);

for (const [name, ...args] of [
  ['deno', 'run', '--allow-read', '--allow-env'],
  ['bun', 'run'],
]) {
  test(`it runs in ${name}`, async () => {
    const env = { ...process.env, ...OFFLINE };
    assert.deepEqual(
      JSON.parse(await run(needEngine(name), [...args, 'main.mjs'], { cwd: project, env })),
      EXPECTED,
    );
  });
}

test('publint finds nothing', async () => {
  assert.match(
    await run(join(root, 'node_modules/.bin/publint'), ['run', tarball, '--strict']),
    /All good/,
  );
});

test('the types resolve in every module system', async () => {
  assert.match(
    await run(join(root, 'node_modules/.bin/attw'), [tarball, '--no-definitely-typed']),
    /No problems found/,
  );
});

for (const [entry, limit] of [
  ['isobit/kernels', 80_000],
  ['isobit', 280_000],
  ['isobit/image', 48_000],
  ['isobit/audio', 48_000],
]) {
  test(`${entry} is at most ${limit} bytes, bundled, minified and gzipped`, async (t) => {
    const { metafile, outputFiles } = await esbuild.build({
      stdin: { contents: `export * from '${entry}';`, resolveDir: project },
      ...{ bundle: true, minify: true, splitting: true, format: 'esm' },
      ...{ absWorkingDir: project, outdir: 'sized', metafile: true, write: false },
    });
    // What a page fetches before any import() runs.
    const eager = new Set(['sized/stdin.js']);
    for (const path of eager) {
      for (const { kind, path: other } of metafile.outputs[path].imports)
        if (kind === 'import-statement') eager.add(other);
    }
    const files = outputFiles.filter(({ path }) => [...eager].some((name) => path.endsWith(name)));
    const size = files.reduce((sum, { contents }) => sum + gzipSync(contents).length, 0);
    t.diagnostic(`${size} bytes`);
    assert.ok(files.length === eager.size && size <= limit, `${size} bytes`);
  });
}

// Each has no configuration beyond where its files are, and gives a directory with a page in it.
const BUNDLERS = {
  async Vite(directory) {
    writeFileSync(
      join(directory, 'index.html'),
      '<script type="module" src="./src/index.js"></script>',
    );
    const warnings = [];
    const customLogger = { ...vite.createLogger('silent'), warn: (text) => warnings.push(text) };
    await vite.build({ root: directory, configFile: false, logLevel: 'silent', customLogger });
    // The embedded wasm is over Vite's 500 kB before compression.
    assert.deepEqual(
      warnings.filter((text) => !text.includes('chunks are larger than')),
      [],
    );
  },
  async webpack(directory) {
    const stats = await promisify(webpack)({
      mode: 'production',
      context: directory,
      output: { path: join(directory, 'dist') },
    });
    const { errors, warnings } = stats.toJson();
    // webpack counts bytes before compression.
    assert.deepEqual(
      [...errors, ...warnings.filter(({ message }) => !/size limit|performance/.test(message))],
      [],
    );
    writeFileSync(join(directory, 'dist/index.html'), '<script src="main.js"></script>');
  },
  async esbuild(directory) {
    const options = {
      entryPoints: [join(directory, 'src/index.js')],
      bundle: true,
      outdir: join(directory, 'dist'),
    };
    assert.deepEqual((await esbuild.build(options)).warnings, []);
    writeFileSync(join(directory, 'dist/index.html'), '<script src="index.js"></script>');
  },
};

test(
  'bundlers need no configuration',
  { skip: !chromiumPath && 'Chromium is not installed' },
  async (t) => {
    const chromium = await launchChromium();
    t.after(() => chromium.close());
    for (const [name, bundle] of Object.entries(BUNDLERS)) {
      await t.test(
        `${name}, in a page with no declared charset`,
        { timeout: 120_000 },
        async (t) => {
          const directory = join(project, name);
          const source = program(
            "await (await fetch('/models/fashion/model.tflite')).arrayBuffer()",
            "((body) => fetch('/', { method: 'POST', body }))",
          );
          mkdirSync(join(directory, 'src'), { recursive: true });
          writeFileSync(
            join(directory, 'src/index.js'),
            `import { load } from 'isobit'; ${source}`,
          );
          await bundle(directory);

          const server = await serve(
            { '/': join(directory, 'dist'), '/models/': join(root, 'models') },
            {
              headers: ISOLATION_HEADERS,
              pages: { '/': readFileSync(join(directory, 'dist/index.html'), 'utf8') },
            },
          );
          t.after(() => server.close());
          const results = server.nextPost();
          await (await chromium.newPage()).goto(server.url);
          assert.deepEqual(JSON.parse(await results), EXPECTED);
        },
      );
    }
  },
);
