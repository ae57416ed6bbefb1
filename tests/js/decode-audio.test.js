import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import { load } from 'isobit';
import { decodeAudio } from 'isobit/audio';

import { computeSpeechChecksums, makeTestSignal } from './support/audio.js';
import { chromiumPath, launchChromium, serve } from './support/browser.js';
import { read, root } from './support/golden-list.js';
import { assertSameBits } from './support/helpers.js';

const FILES = 'tests/fuzz/seeds/audio';
const SPEECH_DIRECTORY = join(root, '../shared/onnx/inputs');
const noSpeech = !existsSync(SPEECH_DIRECTORY) && '../shared is missing';
const readGolden = async (name) => String(await read(`tests/golden/${name}.txt`));

for (const name of readdirSync(join(root, FILES))) {
  test(`${name} decodes to the mean of its channels`, async () => {
    const { data, sampleRate } = await decodeAudio(await read(`${FILES}/${name}`));
    assert.equal(sampleRate, 44100);
    assertSameBits(
      data,
      makeTestSignal(600).map((x, i, left) => (x + left.at(-1 - i)) / 2),
    );
  });
}

test('a truncated file and another format are errors', async () => {
  for (const name of ['pcm16.wav', 'stereo16.flac', 'streamed.flac']) {
    const truncated = (await read(`${FILES}/${name}`)).subarray(0, -20);
    await assert.rejects(decodeAudio(truncated), { code: 'FORMAT', message: /truncated/ });
  }
  await assert.rejects(decodeAudio(Buffer.from('OggS')), { code: 'UNSUPPORTED', message: /Ogg/ });
  await assert.rejects(decodeAudio(new Uint8Array()), { code: 'FORMAT', message: /0 bytes/ });
});

test("speech has Python's checksums in Node", { skip: noSpeech }, async () => {
  const file = await readFile(join(SPEECH_DIRECTORY, 'speech.wav'));
  assert.equal(
    await computeSpeechChecksums(await load(), decodeAudio, file),
    await readGolden('speech'),
  );
});

test(
  "speech and the test signal have Python's checksums in Chromium",
  { skip: noSpeech || (!chromiumPath && 'Chromium is not installed') },
  async (t) => {
    const server = await serve(
      {
        '/dist/': join(root, 'dist'),
        '/tests/': join(root, 'tests'),
        '/inputs/': SPEECH_DIRECTORY,
      },
      { pages: { '/': '<!doctype html>' } },
    );
    t.after(() => server.close());
    const chromium = await launchChromium();
    t.after(() => chromium.close());
    const page = await chromium.newPage();
    await page.goto(server.url);
    const checksums = await page.evaluate(async () => {
      const paths = ['/dist/index.js', '/dist/audio.js', '/tests/js/support/audio.js'];
      const [isobit, audio, support] = await Promise.all(paths.map((path) => import(path)));
      const ib = await isobit.load();
      const file = await (await fetch('/inputs/speech.wav')).arrayBuffer();
      return [
        support.computeAudioChecksums(ib),
        await support.computeSpeechChecksums(ib, audio.decodeAudio, file),
      ];
    });
    assert.deepEqual(checksums, [await readGolden('audio'), await readGolden('speech')]);
  },
);
