// The search by meaning. Requests for the model hub are answered by a server of the test's own.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { after } from 'node:test';

import { searchFiles, tasks } from '../../scripts/lib/demo.js';
import { manifest } from '../../scripts/lib/models.js';
import { noModel, publicModel } from '../js/support/models.js';
import { COMMAND, HUB, file, pageTests, readJson, shows } from './support.js';
import { queryDigests } from './task-digests.js';

const pageTest = pageTests('search');
const ALERT = '#search-status [role=alert]';
const BEST = '#matches .marked .name';
const CORS = { 'Access-Control-Allow-Origin': '*' };

/** The hub sends a browser on to a file server. This one stops half way through the model. */
let finishModel;
const files = createServer((request, response) => {
  const name = request.url.slice(1);
  const bytes = readFileSync(publicModel(name));
  response.writeHead(200, CORS);
  if (name !== tasks.search.model.file) return response.end(bytes);
  response.write(bytes.subarray(0, bytes.length / 2));
  finishModel = () => response.end(bytes.subarray(bytes.length / 2));
});
await once(files.listen(0, '127.0.0.1'), 'listening');
after(() => files.close());

function redirect(route) {
  const name = searchFiles.find((name) => {
    const { hub, revision, path } = manifest[name].source;
    return route.request().url() === `${HUB}${hub}/resolve/${revision}/${path}`;
  });
  const location = `http://127.0.0.1:${files.address().port}/${name}`;
  return route.fulfill({ status: 302, headers: { ...CORS, location } });
}

pageTest(
  'it downloads when asked, and has the digests of x86 and ARM',
  {
    skip: noModel(...searchFiles),
    expected: /^https:\/\/huggingface\.co\/|^http:\/\/127\.0\.0\.1:\d+\/minilm/,
  },
  async (page) => {
    await page.route(`${HUB}**`, redirect);
    const bytes = searchFiles.reduce(
      (sum, name) => sum + readFileSync(publicModel(name)).length,
      0,
    );
    await page.click(`text=Download the model (${(bytes / 1e6).toFixed(1)} MB)`);
    await shows(page, '#download-count', /^12\.2 MB of/);
    assert.equal((await page.$eval('#download-progress', ({ value }) => value)).toFixed(1), '0.5');
    finishModel();

    const native = readJson('web-demo/native.json').targets.at(-1).tasks;
    const answers = [/soup|noodles/, /laptop/, /puppy|parrot/];
    for (const [i, query] of tasks.search.queries.entries()) {
      await page.click(`#examples >> text=${query}`);
      await shows(page, '#search-digest', native[query]);
      assert.equal(await page.locator('#search-native-checksums .same').count(), 3);
      assert.match(await page.textContent(BEST), answers[i]);
    }

    await page.fill('#query', 'inflation');
    await shows(page, '#search-digest', queryDigests(COMMAND, ['inflation']).inflation);
    assert.match(await page.textContent(BEST), /bank/);
    assert.equal(await page.locator('#search-native-checksums li').count(), 0);

    const content = `\ufeffA <b>fox</b> ran.\r\n\r\n Prices  keep rising. \r${'Stir the soup. '.repeat(200)}`;
    await page.setInputFiles('#sentence-files', file('mine.txt', { content }));
    await shows(page, BEST, /^Prices keep rising\.$/);
    await shows(page, '#matches', 'A <b>fox</b> ran.');
    await page.setInputFiles('#sentence-files', file('empty.txt', { content: '\n' }));
    await shows(page, ALERT, 'empty.txt has no sentences');
    await shows(page, '#sentence-count', '3, one a line');
  },
);

pageTest('until it is asked, it requests nothing from the hub', async (page) => {
  await page.fill('#query', 'anything');
  await page.click('#examples button');
  await shows(page, '#download-offer', /huggingface\.co.*\d MB/s);
});

pageTest(
  'a failed download is explained, and can be tried again',
  { expected: /^https:\/\/huggingface\.co\/|^Failed to load resource/ },
  async (page) => {
    for (const [answer, message] of [
      [(route) => route.abort(), 'from huggingface.co: the connection failed'],
      [(route) => route.fulfill({ status: 503, headers: CORS }), 'HTTP 503'],
      [(route) => route.fulfill({ body: '<p>Log in</p>', headers: CORS }), 'came with 13 bytes'],
    ]) {
      await page.route(`${HUB}**`, answer);
      await page.click('#download-model');
      await shows(page, ALERT, message);
    }
  },
);
