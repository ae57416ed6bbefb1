import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { type Plugin, defineConfig } from 'vite';

import { demoFiles, searchFiles } from '../scripts/lib/demo.js';
import { manifest, modelsDirectory } from '../scripts/lib/models.js';

/** Those of the tasks' files that the cache has. The page says so if it lacks one. */
const shippedFiles = demoFiles.filter((name) => existsSync(join(modelsDirectory, name)));

const hubPaths = Object.fromEntries(
  searchFiles.map((name) => {
    const { hub, revision, path } = manifest[name]!.source!;
    return [name, `${hub}/resolve/${revision}/${path}`];
  }),
);

const shipFiles: Plugin = {
  name: 'ship-files',
  apply: 'build',
  generateBundle() {
    for (const name of shippedFiles) {
      const source = readFileSync(join(modelsDirectory, name));
      this.emitFile({ type: 'asset', fileName: `models/${name}`, source });
    }
  },
};

export default defineConfig({
  base: './', // Relative addresses, so that the site works from any directory of any static host.
  build: {
    outDir: '../build/demo',
    emptyOutDir: true,
    target: 'es2022',
    chunkSizeWarningLimit: 1000,
  },
  worker: { format: 'es' },
  define: { SHIPPED_FILES: JSON.stringify(shippedFiles), HUB_PATHS: JSON.stringify(hubPaths) },
  plugins: [shipFiles],
});
