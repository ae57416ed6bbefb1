// npm run test:engines: the package in the engines that are too slow or too large for npm test.

import { needEngine } from './lib/engines.js';
import { noCrossBuild } from './lib/products.js';
import { runSteps } from './lib/steps.js';
import { nodeTest } from './lib/tests.js';
import { need } from './lib/tools.js';

const skip = noCrossBuild && 'it needs Linux';

await runSteps('npm run test:engines', {
  native: {
    about: "the newest Node, Bun, Deno and Safari 26.2's engine, on this CPU",
    skip,
    run() {
      for (const name of /** @type {const} */ (['node', 'bun', 'deno', 'safari-26.2']))
        needEngine(name);
      nodeTest('tests/engines/native');
    },
  },
  webkit: {
    about: 'the golden tests in a WebKit browser',
    skip,
    run() {
      need('webkit', 'xvfb');
      nodeTest('tests/engines/webkit');
    },
  },
  arm: {
    about: 'V8 and JavaScriptCore on ARM, under qemu: their tiers and their machine code',
    skip,
    run() {
      need('qemu', 'aarch64-libraries');
      needEngine('node-arm');
      needEngine('bun-arm');
      nodeTest('tests/engines/arm');
    },
  },
});
