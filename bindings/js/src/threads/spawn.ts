// Starting a worker in Node, Deno, Bun or a browser.
import program from 'embedded:worker';

import { importBuiltin, isNode } from '../core/node.js';
import type { WorkerMessage } from './worker.js';

export interface Thread {
  /** Sends a message, and waits for the answer or the worker's failure. */
  ask(message: WorkerMessage): Promise<unknown>;
  /** From now on the worker does not keep the process alive. */
  unref(): void;
  terminate(): void;
}

type WorkerThreads = typeof import('node:worker_threads');

function spawnInBrowser(): Thread {
  const source = new Blob([`const port = self; ${program}`], { type: 'text/javascript' });
  const url = URL.createObjectURL(source);
  const worker = new Worker(url);
  return {
    ask: (message) =>
      new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = worker.onmessageerror = reject;
        worker.postMessage(message);
      }).finally(() => {
        URL.revokeObjectURL(url);
      }),
    unref: () => undefined,
    terminate: () => {
      worker.terminate();
    },
  };
}

function spawnInNode({ Worker }: WorkerThreads): Thread {
  const source = `const port = require('node:worker_threads').parentPort; ${program}`;
  // The parent's flags, such as --input-type and --import, are not meant for this program.
  const worker = new Worker(source, { eval: true, execArgv: [], env: {} });
  return {
    ask: (message) =>
      new Promise((resolve, reject) => {
        worker.once('message', resolve).once('error', reject).postMessage(message);
      }),
    unref: () => {
      worker.unref();
    },
    terminate: () => void worker.terminate(),
  };
}

/** How to start a worker that can share memory, or undefined if this host cannot. */
export async function findSpawner(): Promise<(() => Thread) | undefined> {
  if (typeof SharedArrayBuffer === 'undefined') return undefined;
  if (isNode()) {
    const threads = await importBuiltin<WorkerThreads>('worker_threads');
    return () => spawnInNode(threads);
  }
  return typeof Worker === 'undefined' ? undefined : spawnInBrowser;
}
