// npm run test:install: the Python tests that compile the library again, which takes minutes.

import { build } from './lib/cmake.js';
import { runSteps } from './lib/steps.js';
import { pytest } from './lib/tests.js';
import { need } from './lib/tools.js';

await runSteps('npm run test:install', {
  python: {
    about: 'pip installs the Python package, from a wheel and from a git URL',
    run() {
      need('git');
      build('native', { targets: ['isobit_shared'] });
      pytest('-m', 'slow');
    },
  },
});
