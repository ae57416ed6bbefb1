// Running guest.js in another engine, and reading what it logs.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, open, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { needEngine, OFFLINE } from '../../../scripts/lib/engines.js';

const GUEST = fileURLToPath(new URL('guest.js', import.meta.url));

/** Returns the task's results, and the engine's complete log. */
export async function runGuest({ command, env }, task, settings = {}) {
  // One file for both streams keeps an engine's log in order with the results.
  const directory = await mkdtemp(join(tmpdir(), 'isobit-engine-'));
  const file = await open(join(directory, 'log'), 'a');
  const [program, ...args] = [...command, GUEST, task, JSON.stringify(settings)];
  const guest = spawn(program, args, {
    env: { ...process.env, ...OFFLINE, ...env },
    stdio: ['ignore', file.fd, file.fd],
    timeout: 1_200_000,
  });
  const [status, signal] = await once(guest, 'exit');
  await file.close();
  const log = await readFile(join(directory, 'log'), 'utf8');
  await rm(directory, { recursive: true });
  assert.equal(signal ?? status, 0, log.slice(-4000));
  return {
    log,
    results: [...log.matchAll(/^result: (.*)$/gm)].map(([, json]) => JSON.parse(json)),
  };
}

/** What a pass of the task `golden` must report. */
export const passed = (features, threads = 1) => ({
  backend: 'wasm_simd',
  features,
  threads,
  ok: true,
  failures: [],
});

export const onThisCpu = (engine) => ({
  command: [
    needEngine(engine),
    ...(engine === 'deno' ? ['run', '--allow-read', '--allow-env'] : []),
  ],
});

export const THIS_CPU = 'this';
export const CPUS = { 'with SDOT': 'neoverse-n1', 'without SDOT': 'cortex-a72' };

const underQemu = (engine, cpu) => [
  'qemu-aarch64',
  '-L',
  '/usr/aarch64-linux-gnu',
  '-cpu',
  cpu,
  needEngine(engine),
];

/** Each takes a CPU and the engine's own flags. */
export const v8 = (cpu, flags = []) => ({
  command: [...(cpu === THIS_CPU ? [needEngine('node')] : underQemu('node-arm', cpu)), ...flags],
});
export const javaScriptCore = (cpu, options = {}) => ({
  command: underQemu('bun-arm', cpu),
  env: Object.fromEntries(
    Object.entries(options).map(([name, value]) => [`BUN_JSC_${name}`, `${value}`]),
  ),
});
