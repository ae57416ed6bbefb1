import assert from 'node:assert/strict';
import { test } from 'node:test';

import { read } from './support/golden-list.js';

// Wasm takes a missing argument for 0 and drops a spare one, so nothing else would notice.
test('each export is declared with as many parameters as its C function has', async () => {
  const module = await WebAssembly.compile(await read('dist/wasm/isobit.wasm'));
  const env = Object.fromEntries(
    WebAssembly.Module.imports(module).map(({ name }) => [name, () => 0]),
  );
  env.memory = new WebAssembly.Memory({ initial: 16, maximum: 16 });
  const { exports } = await WebAssembly.instantiate(module, { env });

  const [source] = String(await read('bindings/js/src/core/exports.ts')).split('DecoderExports');
  const declared = [...source.matchAll(/^ {2}(\w+)\(([^)]*)\)/gm)];
  assert.ok(declared.length > 40);
  assert.deepEqual(
    declared.map(([, name]) => [name, exports[name]?.length]),
    declared.map(([, name, parameters]) => [name, parameters.split(':').length - 1]),
  );
});
