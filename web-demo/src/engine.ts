// A proxy for the functions of worker/engine.ts, which run in a worker to keep the page responsive.

import { type Remote, wrap } from 'comlink';

import { byId } from './ui/dom';
import type * as Engine from './worker/engine';

type Calls = Record<string, (...args: unknown[]) => unknown>;

function startWorker(): Promise<Calls> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL('./worker/main.ts', import.meta.url), { type: 'module' });
    const remote = wrap<Calls>(worker);
    worker.onerror = reject;
    void remote.ping!().then(() => resolve(remote));
  });
}

async function startInPage(): Promise<Calls> {
  const notice = byId('engine-error');
  notice.hidden = false;
  notice.textContent = 'The worker could not be loaded, so this page may pause while it computes.';
  try {
    return (await import('./worker/engine')) as unknown as Calls;
  } catch (error) {
    notice.hidden = true;
    throw new Error('isobit could not be loaded. Check the connection, and reload the page.', {
      cause: error,
    });
  }
}

const started = startWorker().catch(startInPage);
started.catch(() => undefined); // Each call reports the failure, in its own view.

function createRemoteCall(name: string) {
  return async (...args: unknown[]) => (await started)[name]!(...args);
}

export const engine = new Proxy({}, { get: (_, name: string) => createRemoteCall(name) }) as Remote<
  typeof Engine
>;
