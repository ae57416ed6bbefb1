// A worker's whole program. The build turns it into a string, so that no bundler has to find a file.
import type { Exports } from '../core/exports.js';
import { runWorkerLoop } from './queue.js';

export interface WorkerSetup {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  queue: Int32Array;
}

/** A worker receives these in order, and replies whether it can continue. Numbers are addresses. */
export type WorkerMessage = WorkerSetup | { addedPage: number } | { stack: number };

interface Port {
  onmessage: (event: { data: WorkerMessage }) => void;
  postMessage(message: unknown): void;
}

// Node passes its parentPort, and a browser the worker's global object.
declare const port: Port;

function unreachable(): never {
  throw new Error('a task called out of its worker');
}

function instantiate({ module, memory }: WorkerSetup): Exports {
  const env: WebAssembly.ModuleImports = {};
  for (const { name } of WebAssembly.Module.imports(module)) env[name] = unreachable;
  env.memory = memory;
  // Counters are on the caller's stack, which this view covers however the memory grows.
  const words = new Int32Array(memory.buffer);
  env.increment = (counter: number) => Atomics.add(words, counter >>> 2, 1);
  return new WebAssembly.Instance(module, { env }).exports as unknown as Exports;
}

/** In Safari 26.2, memory.fill and memory.copy trap in pages that another thread has added. */
function canClear(address: number): boolean {
  try {
    wasm.js_clear(address, 1);
    return true;
  } catch {
    return false;
  }
}

// Instantiating rewrites the module's static data. So every worker does it first, and only then does
// the caller start to allocate, and send each one its stack.
let wasm: Exports;
let queue: Int32Array;
port.onmessage = ({ data }) => {
  if ('module' in data) {
    wasm = instantiate(data);
    ({ queue } = data);
    port.postMessage(true);
  } else if ('addedPage' in data) {
    port.postMessage(canClear(data.addedPage));
  } else {
    port.postMessage(true);
    runWorkerLoop(queue, wasm.js_run_task, data.stack);
  }
};
