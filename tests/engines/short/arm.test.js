// The one case on ARM that npm test has time for. npm run test:engines has the others.
import { test } from 'node:test';

import { CPUS } from '../support/engines.js';
import { noRelaxedDot } from '../support/relaxed-functions.js';
import { checkWarming, ENGINES } from '../support/tiers.js';

test(
  'V8 on ARM gives the golden bits with relaxed_dot, before and after it optimises',
  { skip: noRelaxedDot },
  () => checkWarming(ENGINES.V8, CPUS['with SDOT'], 'few'),
);
