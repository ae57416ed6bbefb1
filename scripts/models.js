// npm run models

import { fetchModels, manifest, modelsDirectory } from './lib/models.js';
import { Failure, main } from './lib/shell.js';

await main(() => {
  const missing = fetchModels();
  const all = Object.keys(manifest).length;
  console.log(`${all - missing.length} of ${all} files are in ${modelsDirectory}`);
  if (missing.length > 0) throw new Failure(`Missing: ${missing.join(', ')}`);
});
