// The recipes of docs/recipes.md, and the manual's links.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';

import { searchFiles } from '../../scripts/lib/demo.js';
import { manifest } from '../../scripts/lib/models.js';
import { capture, root, sourceFiles } from '../../scripts/lib/shell.js';
import { launchChromium, serve } from '../js/support/browser.js';
import { run } from '../js/support/helpers.js';
import { hubDirectories } from '../js/support/hub-directories.js';
import { noModel, publicModel } from '../js/support/models.js';
import { COMMAND, path, shows } from './support.js';

const PHOTO = publicModel('astronaut.png');
const scratch = hubDirectories();

const read = (name) => readFileSync(path(name), 'utf8');
const report = (model) => JSON.parse(capture([...COMMAND.command, 'run', model, PHOTO, '--json']));

/** Opens a page of the repository, and fails on anything in its console. */
async function openExample(t, name, directories = {}) {
  const [server, browser] = [await serve({ '/': root, ...directories }), await launchChromium()];
  const page = await browser.newPage();
  const complaints = [];
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  t.after(async () => {
    await Promise.all([browser.close(), server.close()]);
    assert.deepEqual(complaints, []);
  });
  await page.goto(`${server.url}/examples/page/${name}`);
  return page;
}

test('each excerpt is part of the program that it names', () => {
  const unindented = (code) => code.replace(/^ +/gm, '');
  const excerpts = [
    ...read('docs/recipes.md').matchAll(/From \[.*?\]\(\.\.\/(.*?)\).*?```\w+\n(.*?)```/gs),
  ];
  assert.equal(excerpts.length, read('docs/recipes.md').match(/```(js|python)/g).length);
  for (const [, program, code] of excerpts) {
    assert.ok(unindented(read(program)).includes(unindented(code)), `${program} lacks:\n${code}`);
  }
});

test(
  "a photo in Node has the CLI's classes",
  { skip: noModel('mobilenet_v2_int8.tflite', 'astronaut.png') },
  async () => {
    const model = publicModel('mobilenet_v2_int8.tflite');
    const lines = (await run(process.execPath, ['examples/node/classify.js', model, PHOTO])).split(
      '\n',
    );
    const expected = report(model).top.map(({ label, score }) => `${label}: ${score.toFixed(3)}`);
    assert.deepEqual(lines.slice(0, 3), expected.slice(0, 3));
  },
);

test(
  "a detector in a page finds the CLI's objects",
  { skip: noModel('coco_ssd_uint8.tflite', 'astronaut.png') },
  async (t) => {
    const model = publicModel('coco_ssd_uint8.tflite');
    const page = await openExample(t, 'detect.html');
    await page.waitForFunction(() => document.forms[0].onchange);
    await page.setInputFiles('[name=model]', model);
    await page.setInputFiles('[name=photo]', PHOTO);
    const objects = report(model).detections.filter(({ score }) => score > 0.5);
    await shows(page, 'output', RegExp(`^${objects.map(({ label }) => label).join(', ')}$`));
    const [{ left, top, bottom }] = objects;
    const edge = await page.$eval(
      'canvas',
      (canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data],
      [left, (top + bottom) / 2],
    );
    assert.deepEqual(edge, [0, 255, 0, 255]);
  },
);

const noPython = !process.env.ISOBIT_PYTHON && 'ISOBIT_PYTHON names no interpreter';

test(
  "a page's embeddings have the bits of Python's",
  { skip: noPython || noModel(...searchFiles) },
  async (t) => {
    const texts = [
      'Our puppy barks.',
      'Crème brûlée, 東京 and 🐄!',
      'Stir the soup and add salt. '.repeat(50).trim(),
    ];
    const [model, sentences] = [
      join(scratch, 'Xenova/all-MiniLM-L6-v2'),
      join(scratch, 'texts.txt'),
    ];
    writeFileSync(sentences, `\ufeff${texts.join('\r\n\r\n')}\r\n`);
    const env = { ...process.env, PYTHONPATH: path('bindings/python') };
    const index = await run(
      process.env.ISOBIT_PYTHON,
      ['examples/python/index.py', model, sentences],
      { env },
    );
    writeFileSync(join(scratch, 'index.json'), index);
    const rows = JSON.parse(index);
    assert.deepEqual(
      rows.map(({ text }) => text),
      texts,
    );

    const page = await openExample(t, 'search.html', {
      '/build/': scratch,
      '/build/minilm/': model,
    });
    async function finds(query, answer) {
      await page.fill('input', query);
      await page.keyboard.press('Enter');
      await shows(page, 'output', answer);
    }
    for (const { text, embedding } of rows) {
      await finds(
        text,
        `${text} (query digest ${crc32(Float32Array.from(embedding)).toString(16)})`,
      );
    }
    await finds('a noisy dog', texts[0]);
  },
);

test('each listed public model is one that the tests run', () => {
  const places = Object.values(manifest).map(
    ({ source: { github, revision, pypi, hub, path } = {} }) =>
      github ? `github.com/${github}/blob/${revision}/${path})` : `\`${pypi ?? hub}\`: \`${path}\``,
  );
  const rows = read('docs/public-models.md').match(/^\|.*(ONNX|\.tflite) \|.*/gm);
  assert.deepEqual(
    rows.filter((row) => !places.some((place) => row.includes(place))),
    [],
  );
});

test("the manual's links lead to files and headings that exist", () => {
  const anchors = (page) =>
    Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = sourceFiles('*.md').flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g))
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(path(target)) || (anchor && !anchors(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});
