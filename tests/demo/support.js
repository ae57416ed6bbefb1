import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';

import { root } from '../../scripts/lib/shell.js';
import { launchChromium, serve } from '../js/support/browser.js';

const SUBDIRECTORY = '/some/directory/';

export const MODEL = 'models/fashion/model.tflite';
export const COMMAND = { command: ['build/native/isobit'], backend: 'scalar' };
export const HUB = 'https://huggingface.co/';

export const path = (name) => join(root, name);
export const fixture = (name) => path(`tests/cli/fixtures/${name}`);
export const readJson = (name) => JSON.parse(readFileSync(path(name), 'utf8'));
export const hex = (crc) => crc.toString(16).padStart(8, '0');

/** For each bundled image, the digest of each operator's output on LiteRT's reference kernels. */
export const referenceTrace = Object.fromEntries(
  Object.entries(readJson('models/fashion/trace.json')).map(([sample, steps]) => [
    sample,
    steps.map(([, , crc]) => hex(crc)),
  ]),
);
export const outputDigest = (sample) => referenceTrace[sample].at(-1);

/** A file to upload, with the given content or else that of the file `source`. */
export function file(name, { content, source, mimeType = 'application/octet-stream' }) {
  return { name, mimeType, buffer: Buffer.from(content ?? readFileSync(source)) };
}

/** The same for a .npy file, with its header spelled out. */
export function npyFile(name, { descr, shape, fortran }, values) {
  const order = fortran ? 'True' : 'False';
  const fields = `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': (${shape},), }`;
  const header = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${fields.padEnd(0x75)}\n`, 'latin1');
  const data = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  return file(name, { content: Buffer.concat([header, data]) });
}

/** A directory that lasts until the tests end. */
export function scratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'isobit-demo-'));
  after(() => rmSync(directory, { recursive: true }));
  return directory;
}

/** Serves a built site from a subdirectory, with no special headers, and starts a browser. */
async function startSite(directory = path('build/demo')) {
  const server = await serve({ [SUBDIRECTORY]: directory });
  const browser = await launchChromium([
    '--use-fake-device-for-media-stream',
    '--use-fake-ui-for-media-stream',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ]);
  const address = server.url + SUBDIRECTORY;

  /**
   * Gives `use` a page at a view. It fails on a request outside the site and on console output, but
   * for what matches `expected`. `prepare` gets the page before it loads.
   */
  async function visit(view, use, { expected, prepare, ...options } = {}) {
    const page = await browser.newPage(options);
    const complaints = [];
    const complain = (text) => expected?.test(text) || complaints.push(text);
    page.on('console', (message) => complain(message.text()));
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('request', (request) => {
      const url = request.url();
      if (!url.startsWith(address) && !/^(data|blob):/.test(url)) complain(url);
    });
    try {
      await prepare?.(page);
      await page.goto(`${address}#${view}`);
      await page.locator('#device:is(.same, .different)').waitFor();
      await use(page);
      assert.deepEqual(complaints, []);
    } finally {
      await page.close();
    }
  }

  return { visit, close: () => Promise.all([browser.close(), server.close()]) };
}

/** Returns a function that makes a test on a fresh page, at `view` unless its options name another. */
export function pageTests(view, directory) {
  let site;
  before(async () => (site = await startSite(directory)));
  after(() => site.close());
  return (name, ...rest) => {
    const [use, { skip, ...options } = {}] = rest.toReversed();
    test(name, { skip }, () => site.visit(options.view ?? view, use, options));
  };
}

/** Waits until an element shows some text. */
export async function shows(page, selector, text) {
  try {
    await page.locator(selector, { hasText: text }).first().waitFor();
  } catch (error) {
    const found = await page.locator(`${selector}, [role=alert]:visible`).allTextContents();
    throw new Error(`${selector} does not show ${text}: ${JSON.stringify(found)}`, {
      cause: error,
    });
  }
}

/** Waits until no task of a view is running. */
export function settles(page, view) {
  return page.locator(`#${view}-status progress`).waitFor({ state: 'hidden' });
}

/** The contents of the file that clicking `button` downloads. */
export async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
  return readFileSync(await download.path());
}

/** Each drawn box's left, top, right and bottom, in fractions of the image under it. */
export function drawnBoxes(page, stage) {
  return page.locator(`${stage} .box`).evaluateAll((boxes) =>
    boxes.map((box) => {
      const { left, top, right, bottom } = box.getBoundingClientRect();
      const { x, y, width, height } = box.parentElement
        .querySelector('.image')
        .getBoundingClientRect();
      return [(left - x) / width, (top - y) / height, (right - x) / width, (bottom - y) / height];
    }),
  );
}

export function assertNear(actual, expected, tolerance) {
  const isNear =
    actual.length === expected.length &&
    actual.every((value, i) => Math.abs(value - expected[i]) <= tolerance);
  assert.ok(isNear, `${actual} is not within ${tolerance} of ${expected}`);
}
