// Plain JavaScript, so that the start-up probes can use it with no compiler in their process.
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @param {string} name */
export async function read(name) {
  return new Uint8Array(await readFile(new URL(`../../build/bench/${name}`, import.meta.url)));
}

/** @param {string} packageFile */
export function locate(packageFile) {
  return fileURLToPath(new URL(`../node_modules/${packageFile}`, import.meta.url));
}

/** LiteRT.js is made for browsers, and loads its glue as a worker would. */
export function imitateWorker() {
  Object.assign(globalThis, {
    self: globalThis,
    importScripts(/** @type {string} */ path) {
      const source = `${readFileSync(path, 'utf8')}\n;self.ModuleFactory = ModuleFactory;`;
      const glue = new Function('require', '__dirname', '__filename', source);
      glue(createRequire(path), dirname(path), path);
    },
  });
}
