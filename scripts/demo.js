// npm run demo. Its arguments go to `vite preview`: npm run demo -- --port 8080.

import { demoFiles } from './lib/demo.js';
import { fetchModels } from './lib/models.js';
import { buildDemo } from './lib/products.js';
import { main, run } from './lib/shell.js';

await main(() => {
  if (fetchModels(demoFiles).length > 0)
    console.error('The demo will lack the tasks that need those files.');
  buildDemo();
  run(['npx', '--no', '--', 'vite', 'preview', 'web-demo', ...process.argv.slice(2)]);
});
