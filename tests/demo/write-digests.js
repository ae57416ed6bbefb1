// npm run demo:digests

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { demoFiles, searchFiles } from '../../scripts/lib/demo.js';
import { fetchModels } from '../../scripts/lib/models.js';
import { nativeDigests, nativeTargets, noNativeDigests } from '../../scripts/lib/native-digests.js';
import { buildCommands } from '../../scripts/lib/products.js';
import { Failure, main, root } from '../../scripts/lib/shell.js';
import { photoDigests, queryDigests } from './task-digests.js';

await main(() => {
  if (noNativeDigests) throw new Failure(`The digests cannot be made here: ${noNativeDigests}.`);
  const missing = fetchModels([...demoFiles, ...searchFiles]);
  if (missing.length > 0) throw new Failure(`The digests need ${missing.join(', ')}.`);
  buildCommands();
  const targets = nativeTargets().map((target) => ({
    ...nativeDigests(target),
    tasks: { ...photoDigests(target), ...queryDigests(target) },
  }));
  const path = 'web-demo/native.json';
  writeFileSync(join(root, path), `${JSON.stringify({ targets }, null, 2)}\n`);
  console.log(`Wrote ${path}`);
});
