// Node's own modules, in code that also runs in browsers.

const host = globalThis as {
  process?: Partial<Pick<NodeJS.Process, 'getBuiltinModule' | 'versions'>>;
  document?: unknown;
  Worker?: unknown;
};

/** Deno and Bun count. Electron's pages do not: they have Node's globals, but a browser's workers. */
export const isNode = (): boolean =>
  !!host.process?.versions?.node && !(host.document && host.Worker);

export async function importBuiltin<Module>(name: string): Promise<Module> {
  // Named at run time, so that bundlers for the browser do not try to resolve it.
  const specifier = ['node', name].join(':');
  return (host.process?.getBuiltinModule?.(specifier) ??
    (await import(/* webpackIgnore: true */ /* @vite-ignore */ specifier))) as Module;
}
