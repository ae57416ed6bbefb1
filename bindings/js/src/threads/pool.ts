// The threaded build: the same code as the plain one, over shared memory, with a pool of workers.
// This file and what it imports are loaded only when threads are asked for.
// It imports no code from core/, so that each entry point stays one file.
import type { createMemory } from '../core/memory.js';
import type * as core from '../core/runtime.js';
import { close, finish, post, QUEUE_BYTES, type RunTask } from './queue.js';
import { findSpawner, type Thread } from './spawn.js';
import type { WorkerSetup } from './worker.js';

const STACK_BYTES = 256 * 1024;

/** A page's main thread may not block. */
function canSleep(queue: Int32Array): boolean {
  try {
    Atomics.wait(queue, 0, -1, 0);
    return true;
  } catch {
    return false;
  }
}

function stop(queue: Int32Array, workers: readonly Thread[]): void {
  close(queue);
  for (const worker of workers) worker.terminate();
}

/** Stops the workers of a pool that was collected. */
let abandoned: FinalizationRegistry<() => void> | undefined;
const call = (action: () => void): void => action();

function createPool(queue: Int32Array, workers: readonly Thread[], run: RunTask): core.Pool {
  const sleeps = canSleep(queue);
  const pool: core.Pool = {
    post: (task, argument, index) => post(queue, task, argument, index),
    finish(job) {
      if (finish(queue, job, run, sleeps)) return;
      throw Object.assign(new Error('a task crashed on one of the threads'), { code: 'THREAD' });
    },
    run(task, argument, count) {
      const first = post(queue, task, argument, 1);
      for (let index = 2; index < count; index++) post(queue, task, argument, index);
      run(0, task, argument, 0);
      for (let index = 1; index < count; index++) pool.finish(first + index - 1);
    },
    // Bound, not a closure: one would share this scope, and keep the pool from being collected.
    stop: stop.bind(undefined, queue, workers),
  };
  abandoned ??= new FinalizationRegistry(call);
  abandoned.register(pool, pool.stop);
  return pool;
}

/** A runtime with `threads` threads, or undefined if the host's workers cannot share memory. */
export async function startThreaded(
  wasm: Uint8Array<ArrayBuffer>,
  threads: number,
  host: { createMemory: typeof createMemory; Runtime: typeof core.Runtime },
): Promise<core.Runtime | undefined> {
  const spawn = await findSpawner();
  if (!spawn) return undefined;
  const queue = new Int32Array(new SharedArrayBuffer(QUEUE_BYTES));
  const workers: Thread[] = [];
  let setup: WorkerSetup;
  try {
    setup = { module: await WebAssembly.compile(wasm), memory: host.createMemory(true), queue };
    while (workers.length < threads - 1) workers.push(spawn());
    await Promise.all(workers.map((worker) => worker.ask(setup)));
    // Safari 26.2 passes every other check, and traps only once memory has grown.
    const addedPage = setup.memory.buffer.byteLength;
    setup.memory.grow(1);
    if (!(await workers[0]?.ask({ addedPage })))
      throw new Error('workers miss the growth of memory');
  } catch {
    // Such as a policy that forbids workers. If the plain build fails too, it will say why.
    stop(queue, workers);
    return undefined;
  }

  const runtime = new host.Runtime(setup.memory, threads);
  runtime.start(await WebAssembly.instantiate(setup.module, runtime.imports));
  runtime.pool = createPool(queue, workers, runtime.wasm.js_run_task);
  for (const worker of workers) {
    await worker.ask({ stack: runtime.allocate(STACK_BYTES) + STACK_BYTES });
    worker.unref();
  }
  return runtime;
}
