// What pages report to the test server, and what they must report.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { load } from 'isobit';

import { ISOLATION_HEADERS, serve } from './browser.js';
import { checkAllGolden } from './golden.js';
import {
  committedGolden,
  noSharedModels,
  read,
  root,
  SHARED_MODELS,
  sharedModels,
} from './golden-list.js';

const ib = await load();

/** Serves a page whose one script is a module with this source, and gives what it passes to `report`. */
export async function reportOfPage(t, source, { headers, open }) {
  const directories = { '/repository/': root, '/shared/models/': join(root, SHARED_MODELS) };
  if (noSharedModels) delete directories['/shared/models/'];
  const script = `const report = (value) => fetch('/', { method: 'POST', body: JSON.stringify(value) });
    try { ${source} } catch (error) { report({ thrown: String(error), code: error.code }); }`;
  const pages = {
    '/': '<!doctype html><script type="module" src="main.js"></script>',
    '/main.js': script,
  };
  const server = await serve(directories, { headers, pages });
  t.after(() => server.close());
  const report = server.nextPost();
  const page = await open(`${server.url}/`);
  try {
    return { result: JSON.parse(await report), requests: server.requests };
  } finally {
    await page.close();
  }
}

export const PAGE = '/repository/tests/js/support/page.js';
export const golden = (items, ...optionSets) =>
  `(await import('${PAGE}')).runGolden(${JSON.stringify(items)}, ${JSON.stringify(optionSets)})`;

/** What a page must report, going by Node's results. */
export async function expectedReport(items, backend, threads) {
  const longDigest = ib.digest(ib.gelu(Float32Array.from({ length: 300_000 }, (_, i) => i / 1e5)));
  const inNode = await checkAllGolden(
    ib,
    items.filter(({ kind }) => kind === 'vectors'),
    read,
  );
  return { ...inNode, failures: [], ok: true, checked: items.length, backend, threads, longDigest };
}

/** All the golden data, on both backends and on threads. `open` takes a URL, and gives a page. */
export async function checkGoldenInBrowser(t, open) {
  if (noSharedModels) t.diagnostic(`public models skipped: ${noSharedModels}`);
  const all = [...committedGolden, ...sharedModels];
  const source = `report([...await ${golden(all, {}, { threads: 2 })}, ...await ${golden(committedGolden, { backend: 'scalar' })}])`;
  const { result } = await reportOfPage(t, source, { headers: ISOLATION_HEADERS, open });
  assert.deepEqual(result, [
    await expectedReport(all, 'wasm_simd', 1),
    await expectedReport(all, 'wasm_simd', 2),
    await expectedReport(committedGolden, 'scalar', 1),
  ]);
}
