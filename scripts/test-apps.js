// npm run test:apps: other people's libraries on isobit/ort. They are too large for npm test.

import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';

import { needModels } from './lib/models.js';
import { needNodeModules } from './lib/packages.js';
import { buildPackage } from './lib/products.js';
import { main, root, run } from './lib/shell.js';
import { need } from './lib/tools.js';

await main(() => {
  need('chromium');
  buildPackage();
  needModels();
  needNodeModules('tests/apps');
  // A copy, as a user has, so that it finds the onnxruntime-common that the libraries bring.
  const installed = join(root, 'tests/apps/node_modules/isobit');
  rmSync(installed, { recursive: true, force: true });
  for (const name of ['package.json', 'dist'])
    cpSync(join(root, name), join(installed, name), { recursive: true });
  run([process.execPath, '--test', '--test-reporter=spec', 'tests/apps/apps.test.js']);
});
