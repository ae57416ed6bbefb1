// The CLI's threads under Node: workers that share the program's memory and run the jobs of a queue.
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';

import {
  finish,
  post,
  QUEUE_BYTES,
  runWorkerLoop,
} from '../../../bindings/js/src/threads/queue.js';

/**
 * @typedef {import('../../../bindings/js/src/threads/queue.js').RunTask} RunTask
 * @typedef {{ module: WebAssembly.Module, memory: WebAssembly.Memory }} Shared
 * @typedef {Shared & { queue: Int32Array, started: Int32Array, stack: number }} WorkerOptions
 */

/** As linked in src/cli/CMakeLists.txt. It holds the static data and the first thread's stack. */
export const INITIAL_BYTES = 4 << 20;
const STACK_BYTES = 256 << 10;
const MAX_THREADS = 256;
const TIMEOUT_MILLISECONDS = 60_000;

const queue = new Int32Array(new SharedArrayBuffer(QUEUE_BYTES));

/** Counters are on the first thread's stack, which this view covers however the memory grows.
 * @param {WebAssembly.Memory} memory */
export function createIncrement(memory) {
  const words = new Int32Array(memory.buffer, 0, INITIAL_BYTES / 4);
  return (/** @type {number} */ counter) => Atomics.add(words, counter >>> 2, 1);
}

/**
 * Returns the number of threads, this one among them, or 0 on failure.
 * @param {number} requestedCount 0 for one per CPU.
 * @param {Shared} shared
 * @param {(size: number) => number} malloc
 */
export function startThreads(requestedCount, shared, malloc) {
  const count = requestedCount || Math.min(availableParallelism(), MAX_THREADS);
  const stacks = malloc(count * STACK_BYTES) >>> 0;
  if (!stacks) return 0;
  // Instantiating rewrites the module's static data, so that is put back once all have done it.
  const initial = new Uint8Array(shared.memory.buffer, 0, INITIAL_BYTES);
  const saved = initial.slice();
  const started = new Int32Array(new SharedArrayBuffer(4));
  for (let i = 1; i < count; i++) {
    const worker = { ...shared, queue, started, stack: (stacks + i * STACK_BYTES) & ~15 };
    new Worker(new URL(import.meta.url), { workerData: { worker }, stdout: true, stderr: true });
  }
  for (let ready; (ready = Atomics.load(started, 0)) < count - 1;) {
    // Throw instead of returning 0: a late thread would overwrite the static data again.
    if (Atomics.wait(started, 0, ready, TIMEOUT_MILLISECONDS) === 'timed-out')
      throw new Error('could not start the threads; ask for fewer');
  }
  initial.set(saved);
  return count;
}

/** The `run` of an `isobit_parallel`.
 * @param {RunTask} run @param {number} task @param {number} argument @param {number} count */
export function runParallel(run, task, argument, count) {
  const jobs = [];
  for (let index = 1; index < count; index++) jobs.push(post(queue, task, argument, index));
  run(0, task, argument, 0);
  for (const job of jobs) {
    if (!finish(queue, job, run, true)) throw new Error('a task crashed on one of the threads');
  }
}

/** A worker's entry point. @param {WorkerOptions} worker */
export function runWorker({ module, memory, queue: jobs, started, stack }) {
  /** @type {Record<string, WebAssembly.ModuleImports>} */
  const imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    const unreachable = () => {
      throw new Error('a task called out of its thread');
    };
    const known = { memory, host_increment: createIncrement(memory) }[name];
    (imports[group] ??= {})[name] = known ?? unreachable;
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  Atomics.add(started, 0, 1);
  Atomics.notify(started, 0);
  runWorkerLoop(jobs, /** @type {RunTask} */ (exports.run_task), stack);
}
