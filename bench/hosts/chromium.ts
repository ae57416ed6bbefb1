// Runs one suite in a fresh Chromium.
import { join } from 'node:path';

import { build } from 'esbuild';

import { root } from '../../scripts/lib/shell.js';
import { ISOLATION_HEADERS, launchChromium, serve } from '../../tests/js/support/browser.js';
import type { Results } from '../benchmark.js';

export async function runInChromium(name: string, rounds: number): Promise<Results> {
  await build({
    stdin: {
      resolveDir: join(root, 'bench'),
      contents: `
        import suite from './suites/${name}.js';
        export default () => suite({
          rounds: ${rounds},
          read: async (name) => new Uint8Array(await (await fetch('/' + name)).arrayBuffer()),
          locate: (file) => location.origin + '/packages/' + file,
        });`,
    },
    bundle: true,
    logLevel: 'error',
    format: 'esm',
    external: ['node:*', 'fs', 'path', 'os', 'perf_hooks', 'worker_threads'],
    outfile: join(root, 'build/bench/page.js'),
  });
  // Isolation makes the page's clock twenty times finer.
  const server = await serve(
    { '/': join(root, 'build/bench'), '/packages/': join(root, 'bench/node_modules') },
    { headers: ISOLATION_HEADERS, pages: { '/': '<!doctype html><body></body>' } },
  );
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    return await page.evaluate<Results>(`import('/page.js').then((page) => page.default())`);
  } finally {
    await browser.close();
    await server.close();
  }
}
