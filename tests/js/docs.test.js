import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { noSharedModels, read, root } from './support/golden-list.js';
import { run, runInNode } from './support/helpers.js';
import { noModel, publicModel } from './support/models.js';

const manuals = await Promise.all(
  ['javascript', 'vectors', 'embeddings'].map(async (name) => {
    const manual = String(await read(`docs/${name}.md`));
    const blocks = [...manual.matchAll(/^```js\n(.*?)^```/gms)];
    return { name, manual, examples: blocks.map((match) => match[1]).join('\n') };
  }),
);

for (const { name, manual, examples } of manuals) {
  test(`the examples of ${name}.md give what their comments say`, async () => {
    const checked = examples
      .replace(/^(.*); \/\/ => (.*)$/gm, (_, call, shown) => {
        const expected = shown.replace(/(\w+Array) (\[.*?\])/g, 'new $1($2)');
        return `assert.deepEqual(${call}, ${expected}); checks++;`;
      })
      .replace(/^(.*); \/\/ throws (\w+)$/gm, "assert.throws(() => $1, { code: '$2' }); checks++;");
    const count = await runInNode(
      `import assert from 'node:assert/strict'; let checks = 0;\n${checked}\nconsole.log(\`\${checks}\`);`,
    );
    assert.equal(Number(count), manual.match(/\/\/ (=>|throws) /g).length);
  });
}

async function assertTypeChecks(name, files, compilerOptions) {
  const project = join(root, 'build', `${name}.tsconfig.json`);
  const common = { strict: true, noEmit: true, checkJs: true, module: 'nodenext', lib: ['es2022'] };
  const config = {
    files: files.map((file) => join(root, file)),
    compilerOptions: { ...common, ...compilerOptions },
  };
  writeFileSync(project, JSON.stringify(config));
  assert.equal(await run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', project]), '');
}

test("the manual's examples and the example scripts pass strict type checks", async () => {
  for (const { name, examples } of manuals) writeFileSync(join(root, `build/${name}.ts`), examples);
  await assertTypeChecks(
    'manual',
    [
      ...manuals.map(({ name }) => `build/${name}.ts`),
      'examples/node/chat.js',
      'examples/node/classify.js',
      'examples/node/decompress.js',
      'examples/node/detect.js',
      'examples/node/search.js',
    ],
    {
      types: ['node'],
      skipLibCheck: true,
    },
  );
});

test("results have precise types, which need neither the DOM's nor Node's", async () => {
  await assertTypeChecks('results', ['tests/js/support/type-checks.ts'], { types: [] });
});

test('results suit the DOM, and tensors and models suit `using`', async () => {
  await assertTypeChecks('browser', ['tests/js/support/browser-type-checks.ts'], {
    types: [],
    target: 'es2022',
    lib: ['es2022', 'dom', 'esnext.disposable'],
  });
});

test('the example script classifies its image', async () => {
  assert.match(
    await run(process.execPath, ['examples/node/classify.js']),
    /^sneaker: .*on wasm_simd$/is,
  );
});

const DETECTOR = 'coco_ssd_uint8.tflite';

test(
  'the detector example names what a photo shows',
  { skip: noSharedModels || noModel(DETECTOR) },
  async () => {
    const files = [publicModel(DETECTOR), '../shared/photos/grace_hopper.bmp'];
    const svg = await run(process.execPath, ['examples/node/detect.js', ...files]);
    assert.deepEqual(svg.match(/\w+(?=<\/text>)/g), ['person', 'tie']);
  },
);
