// The files in tests/golden/digests. That directory's README describes them.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from '../lib/shell.js';

/** @typedef {import('./workers.js').Line} Line */

export const BLOCKS = 256;
const PROBES = 32;
const MODES = /** @type {const} */ (['exact', 'fast']);
const directory = join(root, 'tests/golden/digests');

const blockSet = (/** @type {number} */ block) => `${block}:${BLOCKS}:${2 ** 32 / BLOCKS}`;
const probeSet = (/** @type {number} */ probe) =>
  `${Math.imul(probe, 0x9e3779b9) >>> 0}:262147:16384`;

/**
 * Some of the blocks. Block 0, which has the zeros, the infinities and most ties, comes first.
 * @param {number} count
 */
export function blockSets(count) {
  return Array.from({ length: count }, (_, i) => blockSet((i * 157) % BLOCKS));
}

const blockOf = (/** @type {Line} */ line) => Number.parseInt(line.set, 10);

/**
 * Returns a message for each mode whose digests are not the recorded ones.
 * @param {string} name
 * @param {Line[]} lines
 */
export function checkDigests(name, lines) {
  const path = join(directory, `${name}.txt`);
  if (!existsSync(path)) return ['no digests are recorded'];
  const rows = readFileSync(path, 'utf8').split('\n');
  return MODES.flatMap((mode) => {
    const recorded = rows
      .find((row) => row.startsWith(`${mode} blocks `))
      ?.split(' ')
      .slice(2);
    const differing = lines.filter((line) => line[mode] !== recorded?.[blockOf(line)]).map(blockOf);
    if (differing.length === 0) return [];
    return [`${mode} differs in ${differing.length} blocks, such as block ${differing[0]}`];
  });
}

/**
 * @param {string} name
 * @param {import('./workers.js').Worker} worker The one whose results passed.
 * @param {Line[]} lines All the blocks.
 * @param {string} summary
 */
export async function recordDigests(name, worker, lines, summary) {
  const blocks = [...lines].sort((a, b) => blockOf(a) - blockOf(b));
  const probes = await worker.run(
    name,
    Array.from({ length: PROBES }, (_, i) => probeSet(i)),
  );
  const rows = MODES.filter((mode) => lines[0]?.[mode]).flatMap((mode) => [
    `${mode} probes ${probes.map((line) => line[mode]).join(' ')}`,
    `${mode} blocks ${blocks.map((line) => line[mode]).join(' ')}`,
  ]);
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, `${name}.txt`), `# ${name}: ${summary}\n${rows.join('\n')}\n`);
}
