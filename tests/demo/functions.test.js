// The Functions view.
import assert from 'node:assert/strict';

import { pageTests, settles, shows } from './support.js';

const pageTest = pageTests('functions');
const ALERT = '#functions-status [role=alert]';

async function enter(page, name, value) {
  await page.fill(`[name=${name}]`, String(value));
  await page.press(`[name=${name}]`, 'Tab');
}

/** Sets the whole range at once, so that no half-entered one is drawn first. */
async function draw(page, name, from, to) {
  await page.$eval(
    '#function-form',
    ({ elements }, values) => {
      for (const [field, value] of Object.entries(values)) elements[field].value = value;
      elements.to.dispatchEvent(new Event('change', { bubbles: true }));
    },
    { function: name, from, to },
  );
  await settles(page, 'functions');
}

/** The x and y that the legend gives at a fraction of the plot's width. */
async function pointAt(page, fraction) {
  const { width } = await page.locator('#value-plot .u-over').boundingBox();
  await page.hover('#value-plot .u-over', { position: { x: fraction * width, y: 50 } });
  await shows(page, '#value-plot .u-value', /\d/);
  return (await page.locator('#value-plot .u-value').allTextContents()).map(Number);
}

pageTest('it plots a function, its error and its staircase, and benchmarks it', async (page) => {
  await page.selectOption('[name=function]', 'tanh');
  await shows(page, '#benchmark-note', 'Math.tanh(x)');
  await shows(page, '#error-note', /^at most [1-4] ULP/);
  const implementations = await page.locator('#benchmark .name').allTextContents();
  assert.deepEqual(implementations, ['isobit fast', 'isobit exact', 'plain JS']);
  const [x, y] = await pointAt(page, 0.6);
  assert.ok(Math.abs(Math.tanh(x) - y) < 1e-3, `the plot has tanh(${x}) = ${y}`);

  // In steps of a half, tanh has the values -1, -0.5, 0, 0.5 and 1.
  await enter(page, 'outputScale', 0.5);
  await shows(page, '#stairs-note', '256 int8 values in, 5 out');
  await shows(page, '#functions-code', 'output: { scale: 0.5');
});

pageTest(
  'flat, narrow, tiny and huge ranges are drawn, and so is the next function',
  async (page) => {
    for (const [name, from, to, expected] of [
      ['tanh', 8, 10, () => 1],
      ['sigmoid', 15, 20, () => 1],
      ['sin', 1, 1.0000002, Math.sin],
      ['sin', 1e-40, 2e-40, (x) => x],
      ['log', 1e37, 3e38, Math.log],
      ['exp', 80, 88, Math.exp],
      ['cos', -1, 2, Math.cos],
    ]) {
      await draw(page, name, from, to);
      assert.equal(await page.isVisible(ALERT), false, `${name}: ${await page.textContent(ALERT)}`);
      const [x, y] = await pointAt(page, 0.5);
      assert.ok(x >= from && x <= to, `${name} has x = ${x}`);
      assert.ok(Math.abs(y / expected(x) - 1) < 2e-3, `the plot has ${name}(${x}) = ${y}`);
    }
  },
);

pageTest(
  'an empty range is explained, and GELU has its absolute error and a baseline',
  async (page) => {
    await draw(page, 'log', -5, -1);
    await shows(page, '#value-plot .message', 'log has no finite value from -5 to -1');
    await draw(page, 'gelu', -10, 10);
    assert.equal(await page.locator('.plot .message:visible').count(), 0);
    const note = await page.textContent('#error-note');
    const [, absolute] = /^at most [1-4] ULP .* below zero at most (\S+) absolute/.exec(note);
    assert.ok(absolute > 0 && absolute <= 2 ** -22, note);
    await shows(page, '#benchmark-note', '0.044715');
    await shows(page, '#benchmark', 'plain JS');
  },
);

pageTest('a bad field is named, and typing wins over a suggestion', async (page) => {
  for (const [name, bad, good, message] of [
    ['inputZeroPoint', 200, 0, '"Input zero point" must be an integer'],
    ['outputZeroPoint', 0.5, 0, '"Output zero point" must be an integer'],
    ['inputScale', 0, 0.1, '"Input scale" must be above zero'],
    ['from', 100, -2, '"From" must be below "To"'],
  ]) {
    await enter(page, name, bad);
    await shows(page, ALERT, message);
    await enter(page, name, good);
  }
  await settles(page, 'functions');

  // Both happen before the worker can answer the first.
  await page.$eval('#function-form', ({ elements: { to, inputScale } }) => {
    to.value = 20;
    to.dispatchEvent(new Event('change', { bubbles: true }));
    inputScale.value = 0.125;
    inputScale.dispatchEvent(new Event('input', { bubbles: true }));
  });
  await settles(page, 'functions');
  assert.equal(await page.inputValue('[name=inputScale]'), '0.125');
  await shows(page, '#functions-code', 'input: { scale: 0.125');

  await enter(page, 'to', 30);
  await settles(page, 'functions');
  await page.keyboard.type('0.25');
  assert.equal(await page.inputValue('[name=inputScale]'), '0.25');
});
