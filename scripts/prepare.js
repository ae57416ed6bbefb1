// Builds the package when npm packs it, or installs it from a git URL or in a clone.
//
// package.json runs this as `prepack` and `preprepare`. A `prepare` would stay in the packed
// package, where npm warns of it as an install script.

import { buildPackage } from './lib/products.js';
import { main } from './lib/shell.js';
import { leaveSystemAlone } from './lib/tools.js';

// Whoever types `npm pack` is working on the clone. Any other caller is installing a package.
if (process.env.npm_command !== 'pack') leaveSystemAlone();

await main(buildPackage);
