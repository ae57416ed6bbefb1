import { describe, test } from 'node:test';

import { CPUS } from '../support/engines.js';
import { noRelaxedDot } from '../support/relaxed-functions.js';
import { checkCold, checkWarming, ENGINES } from '../support/tiers.js';

for (const [name, engine] of Object.entries(ENGINES)) {
  for (const [kind, cpu] of Object.entries(CPUS)) {
    describe(
      `${name} on ARM ${kind} gives the golden bits with relaxed_dot`,
      { skip: noRelaxedDot },
      () => {
        test('in its baseline tiers', () => checkCold(engine, cpu, 'quantized'));
        test('while it optimises, and after', () => checkWarming(engine, cpu, 'quantized'));
      },
    );
  }
}
