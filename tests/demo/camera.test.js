// The camera, which is Chromium's moving test pattern.
import assert from 'node:assert/strict';

import { noModel } from '../js/support/models.js';
import { demoFiles } from '../../scripts/lib/demo.js';
import { pageTests, shows } from './support.js';

const pageTest = pageTests('run');

/** Keeps each track in `tracks`, and holds its stream back until `grant()` if `window.isSlow`. */
function watchCamera(page) {
  return page.addInitScript(() => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.tracks = [];
    navigator.mediaDevices.getUserMedia = async (constraints) => {
      const stream = await open(constraints);
      window.tracks.push(...stream.getTracks());
      if (window.isSlow) await new Promise((resolve) => (window.grant = resolve));
      return stream;
    };
  });
}

const allEnd = (page) =>
  page.waitForFunction(
    () => window.tracks.length > 0 && window.tracks.every((track) => track.readyState === 'ended'),
  );

async function changes(page, selector) {
  const first = await page.textContent(selector);
  await page.locator(selector, { hasNotText: first }).waitFor();
}

pageTest('frames are classified until it is stopped', { prepare: watchCamera }, async (page) => {
  await page.click('#camera');
  await shows(page, '#input-name', 'camera');
  await changes(page, '#digest');
  await page.click('text=Stop the camera');
  await shows(page, '#camera', 'Use the camera');
  await allEnd(page);
});

pageTest('it stops if the view changes while it starts', { prepare: watchCamera }, async (page) => {
  await page.evaluate(() => (window.isSlow = true));
  await page.click('#camera');
  await page.waitForFunction(() => window.grant);
  await page.click('nav >> text=Parity');
  await page.locator('#parity-view').waitFor();
  await page.evaluate(() => window.grant());
  await allEnd(page);
  assert.equal(await page.textContent('#camera'), 'Use the camera');
});

const denied = (page) =>
  page.addInitScript(() => {
    navigator.mediaDevices.getUserMedia = () =>
      Promise.reject(new DOMException('Permission denied'));
  });

pageTest('a refusal is explained', { prepare: denied }, async (page) => {
  await page.click('#camera');
  await shows(page, '#run-status [role=alert]', 'could not be started: Permission denied');
  await shows(page, '#camera', 'Use the camera');
});

pageTest(
  'both photo tasks follow it, and the search stops it',
  { view: 'segment', prepare: watchCamera, skip: noModel(...demoFiles) },
  async (page) => {
    await page.click('#photo-camera');
    await shows(page, '#photo-name', 'camera');
    await changes(page, '#photo-digest');
    assert.equal(await page.locator('#photo-stage .mask').count(), 1);
    assert.equal(await page.locator('#photo-native-checksums li').count(), 0);
    await page.click('text=Find faces');
    await shows(page, '#photo-scores', 'No face');
    await changes(page, '#photo-digest');
    await page.click('.task-links >> text=Search by meaning');
    await allEnd(page);
  },
);
