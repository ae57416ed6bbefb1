// Counts the instructions in the GEMM microkernel's inner loop, as the optimising tiers compile it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { fashion } from '../../js/support/helpers.js';
import { CPUS, runGuest, v8 } from '../support/engines.js';
import { noRelaxedDot } from '../support/relaxed-functions.js';
import { ENGINES, V8_OPTIMISES_SOON } from '../support/tiers.js';

const INSTRUCTION_BYTES = 4;
/** A tile takes this many dot products for each group of its inputs. */
const TILE_DOTS = 8;

const count = (text, pattern) => text.match(pattern)?.length ?? 0;

/** Each backward branch ends a loop. Without SDOT a dot product of either kind has one SMULL2. */
function findV8Loops(log) {
  const lines = [...log.matchAll(/^0x(\w+) +\w+ +\w{8} +(.*)$/gm)];
  return lines.flatMap(([, address, text], last) => {
    const target = /^(?:b|cb|tb).*addr 0x(\w+)/.exec(text)?.[1];
    const instructions = (parseInt(address, 16) - parseInt(target, 16)) / INSTRUCTION_BYTES + 1;
    if (!(instructions > 1 && instructions < 400)) return [];
    const body = lines
      .slice(last + 1 - instructions, last + 1)
      .map((line) => line[2])
      .join('\n');
    // Code that is out of line jumps back too.
    if (/^(ret|b #)/m.test(body.slice(0, -text.length))) return [];
    return {
      instructions,
      int8Dots: count(body, /^sdot|^smull2 v\d+\.8h/gm),
      int16Dots: count(body, /^smull2 v\d+\.4s/gm),
    };
  });
}

/** A loop is a block that follows itself. The log has no machine code, but it has its addresses. */
function findJavaScriptCoreLoops(log) {
  return log.split(/^b3 +BB(?=#)/m).flatMap((block) => {
    const name = /^#\d+/.exec(block)?.[0];
    if (!RegExp(`^b3 +Successors:.*${name}\\b`, 'm').test(block)) return [];
    const ranges = [...block.split('Successors:')[0].matchAll(/range (0x\w+)\.\.\.(0x\w+)/g)];
    return {
      instructions:
        ranges.reduce((sum, [, start, end]) => sum + (end - start), 0) / INSTRUCTION_BYTES,
      int8Dots: count(block, /^Air +VectorRelaxedDot/gm),
      int16Dots: count(block, /^Air +VectorDotProduct/gm),
    };
  });
}

const DISASSEMBLERS = {
  V8: [(cpu) => v8(cpu, [...V8_OPTIMISES_SOON, '--print-wasm-code']), findV8Loops],
  JavaScriptCore: [ENGINES.JavaScriptCore.warming, findJavaScriptCoreLoops],
};

for (const [name, [start, findLoops]] of Object.entries(DISASSEMBLERS)) {
  /** The instructions for 16 multiply-adds, in the best loop over whole tiles. */
  async function cost(cpu, relaxedDot) {
    const { log, results } = await runGuest(start(cpu), 'classify', {
      options: { relaxedDot },
      runs: 3,
    });
    assert.deepEqual(results, [
      { features: relaxedDot ? ['relaxed_dot'] : [], output: [...fashion.output] },
    ]);
    const costs = findLoops(log).flatMap(({ instructions, int8Dots, int16Dots }) => {
      const [dots, dotsFor16] = relaxedDot ? [int8Dots, 1] : [int16Dots, 2];
      return dots > 0 && dots % TILE_DOTS === 0 ? (instructions / dots) * dotsFor16 : [];
    });
    assert.notDeepEqual(costs, []);
    return Math.min(...costs);
  }

  test(
    `in ${name}, relaxed_dot takes a third of the instructions with SDOT, and no more without`,
    { skip: noRelaxedDot },
    async (t) => {
      const plain = await cost(CPUS['with SDOT'], false);
      const withSdot = await cost(CPUS['with SDOT'], true);
      const withoutSdot = await cost(CPUS['without SDOT'], true);
      t.diagnostic(
        `for 16 multiply-adds: ${plain} plain, ${withSdot} with SDOT, ${withoutSdot} without`,
      );
      assert.ok(withSdot <= plain / 3 && withoutSdot <= plain);
    },
  );
}
