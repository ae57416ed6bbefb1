// npm run bench: installs what bench/main.ts needs in order to start, and starts it.

import { needNodeModules } from './lib/packages.js';
import { main, run } from './lib/shell.js';

await main(() => {
  needNodeModules();
  needNodeModules('bench');
  run([process.execPath, '--import=tsx', 'bench/main.ts', ...process.argv.slice(2)]);
});
