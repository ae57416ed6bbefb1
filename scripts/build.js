// npm run build

import { buildCommand, buildPackage, noCrossBuild } from './lib/products.js';
import { runSteps } from './lib/steps.js';

await runSteps('npm run build', {
  package: { about: 'the JavaScript package, in dist/', run: buildPackage },
  native: { about: 'build/native/isobit', run: () => buildCommand('native') },
  aarch64: {
    about: 'build/aarch64/isobit, statically linked',
    skip: noCrossBuild,
    run: () => buildCommand('aarch64'),
  },
});
