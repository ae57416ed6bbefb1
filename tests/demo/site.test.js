// The site as a whole: on a phone, and when parts of it are missing.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe } from 'node:test';

import { run } from '../js/support/helpers.js';
import {
  MODEL,
  file,
  outputDigest,
  pageTests,
  path,
  scratchDirectory,
  settles,
  shows,
} from './support.js';

async function runsOwnModel(page) {
  await page.click('nav >> text=Your model');
  await page.setInputFiles('#run-files', [path(MODEL), path('models/fashion/bag-1.in0.npy')]);
  await shows(page, '#digest', outputDigest('bag-1'));
}

/** Options under which the site's files that match fail to load. */
const without = (files) => ({
  expected: /^Failed to load resource/,
  prepare: (page) => page.context().route(files, (route) => route.fulfill({ status: 404 })),
});

describe('the built site', () => {
  const pageTest = pageTests('run');

  pageTest('works without its worker, and says so', without(/assets\/main-.*js/), async (page) => {
    await shows(page, '#engine-error', 'worker could not be loaded');
    await shows(page, '#device.same', 'Same bits');
    await runsOwnModel(page);
  });

  pageTest(
    'says so if isobit cannot be loaded at all',
    without(/assets\/(main|engine)-.*js/),
    async (page) => {
      await shows(page, '#run-status [role=alert]', 'isobit could not be loaded');
      await shows(page, '#device.different', 'could not run');
    },
  );

  pageTest('works without its models, and says so', without(/\.tflite$/), async (page) => {
    await shows(page, '#run-status [role=alert]', 'fashion.tflite could not be loaded: HTTP 404');
    await shows(page, '#device.same', 'Same bits');
    await runsOwnModel(page);
    await page.click('nav >> text=Tasks');
    await shows(page, '#photo-view', /could not be loaded|could not get/);
  });

  const phone = { viewport: { width: 340, height: 700 }, colorScheme: 'dark' };
  pageTest('is readable on a small phone, in the dark', phone, async (page) => {
    const name = (i) => `a rather long name for class number ${i}`;
    const content = Array.from({ length: 10 }, (_, i) => name(i)).join('\n');
    await page.setInputFiles('#run-files', file('labels.txt', { content }));
    await shows(page, '#scores', name(9));

    for (const [address, view] of Object.entries({
      run: 'run',
      segment: 'photo',
      faces: 'photo',
      search: 'search',
      parity: 'parity',
      functions: 'functions',
    })) {
      await page.evaluate((hash) => (location.hash = hash), address);
      await shows(page, `#${view}-code`, 'In your project');
      await settles(page, view);
      const faults = await page.$$eval('body *', (elements) =>
        elements
          .filter((element) => element.checkVisibility() && element.textContent.trim())
          .filter((element) => {
            const isCut =
              element.matches('.name, th, td, nav a') &&
              element.scrollWidth > element.clientWidth + 1;
            return isCut || parseFloat(getComputedStyle(element).fontSize) < 11;
          })
          .map(({ outerHTML }) => outerHTML.slice(0, 100)),
      );
      assert.deepEqual(faults, [], address);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 340, address);
    }
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.ok(
      background.match(/\d+/g).every((channel) => channel < 40),
      background,
    );
  });
});

describe('a site that was built without the public models', async () => {
  const directory = scratchDirectory();
  const vite = [
    'node_modules/vite/bin/vite.js',
    'build',
    'web-demo',
    '--outDir',
    join(directory, 'site'),
  ];
  await run(process.execPath, vite, {
    env: { ...process.env, ISOBIT_MODELS: join(directory, 'none') },
  });
  const pageTest = pageTests('', join(directory, 'site'));

  pageTest('says so, and the rest works', async (page) => {
    await shows(page, '#photo-empty', 'could not get the model');
    await shows(page, '#device.same', 'Same bits');
    await runsOwnModel(page);
  });
});
