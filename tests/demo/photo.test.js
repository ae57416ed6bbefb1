// The tasks on a photo.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { demoFiles } from '../../scripts/lib/demo.js';
import { noModel } from '../js/support/models.js';
import {
  COMMAND,
  assertNear,
  drawnBoxes,
  file,
  pageTests,
  readJson,
  scratchDirectory,
  shows,
} from './support.js';
import { photoDigests } from './task-digests.js';

const pageTest = pageTests('');
const options = { skip: noModel(...demoFiles) };
const native = readJson('web-demo/native.json').targets.at(-1).tasks;

/** From the brow to the chin and from ear to ear, in fractions of the sample photo. */
const FACE = [0.34, 0.14, 0.54, 0.33];

/** How strongly the mask covers the image at a point, from 0 to 255. */
function readMaskAlpha(page, point) {
  return page.$eval(
    '#photo-stage .mask',
    (mask, [x, y]) => {
      const copy = new OffscreenCanvas(mask.width, mask.height).getContext('2d', {
        willReadFrequently: true,
      });
      copy.drawImage(mask, 0, 0);
      return copy.getImageData(x * mask.width, y * mask.height, 1, 1).data[3];
    },
    point,
  );
}

pageTest(
  'the site opens on a segmented person, and one click finds her face',
  options,
  async (page) => {
    await shows(page, '#photo-digest', native.segment);
    assert.equal(await page.locator('#photo-native-checksums .same').count(), 3);
    await shows(page, '#photo-credit', /MediaPipe.*NASA/);
    const [face, suit, flag, shuttle] = [
      [0.44, 0.24],
      [0.3, 0.7],
      [0.08, 0.1],
      [0.8, 0.3],
    ];
    for (const point of [face, suit])
      assert.ok((await readMaskAlpha(page, point)) < 20, `${point}`);
    for (const point of [flag, shuttle])
      assert.ok((await readMaskAlpha(page, point)) > 200, `${point}`);

    await page.click('text=Find faces');
    await shows(page, '#photo-digest', native.faces);
    assert.equal(await page.locator('#photo-native-checksums .same').count(), 3);
    assertNear((await drawnBoxes(page, '#photo-stage')).flat(), FACE, 0.03);
    assert.equal(await page.locator('#photo-stage .point').count(), 6);
  },
);

const directory = scratchDirectory();

pageTest(
  "a visitor's wide photo has both its faces found, with the CLI's digests",
  options,
  async (page) => {
    const png = await page.$eval('#photo-stage .image', (image) => {
      const twice = Object.assign(document.createElement('canvas'), { width: 1024, height: 512 });
      for (const x of [0, 512]) twice.getContext('2d').drawImage(image, x, 0);
      return twice.toDataURL();
    });
    const photo = join(directory, 'twice.png');
    writeFileSync(photo, Buffer.from(png.split(',')[1], 'base64'));
    const expected = photoDigests(COMMAND, photo);

    await page.setInputFiles('#photo-files', photo);
    await shows(page, '#photo-digest', expected.segment);
    assert.equal(await page.locator('#photo-native-checksums li').count(), 0);
    await page.click('text=Find faces');
    await shows(page, '#photo-digest', expected.faces);
    const boxes = (await drawnBoxes(page, '#photo-stage')).sort((a, b) => a[0] - b[0]);
    const faces = [0, 1].flatMap((copy) =>
      FACE.map((side, i) => (i % 2 ? side : (copy + side) / 2)),
    );
    assertNear(boxes.flat(), faces, 0.04);

    for (const [name, message] of [
      ['notes.txt', 'takes a photo'],
      ['junk.jpg', 'cannot decode'],
    ]) {
      await page.setInputFiles('#photo-files', file(name, { content: 'junk' }));
      await shows(page, '#photo-status [role=alert]', message);
      assert.equal(await page.textContent('#photo-digest'), expected.faces);
    }
    await page.click('#photo-sample');
    await shows(page, '#photo-digest', native.faces);
  },
);
