// Whole models against LiteRT.js, from a typed array to new typed arrays.
import { load } from '../../dist/index.js';
import type { Suite } from '../host.js';
import { loadDotProducts } from '../limits.js';
import { loadWithRelaxedDot } from '../relaxed-dot.js';
import { startLiteRt } from '../peers/litert.js';
import { runBenchmark, type Row } from '../benchmark.js';
import { RELAXED_DOT } from '../report/tables.js';
import { readCase, readCases } from '../cases.js';

const MEMORY_LIMITS: Record<string, number> = { mobilenet_v2_int8: 20 };

const suite: Suite = async (host) => {
  const loadPeer = await startLiteRt(host);
  const dotProducts = await loadDotProducts(host);
  const tables: Record<string, Row[]> = {};
  const figures = [];
  for (const description of await readCases(host)) {
    const { name, integerMacs, floatMacs, hasFloatLayers } = description;
    const { file, input, peerInput, check, checkPeer } = await readCase(host, description);
    const ib = await load();
    const model = ib.loadModel(file);
    const relaxed = hasFloatLayers ? undefined : (await loadWithRelaxedDot(ib))?.loadModel(file);
    const peer = await loadPeer(`${name}.uint8.tflite`);
    const implementations = {
      isobit: { run: () => model.run([input]), check },
      ...(relaxed && { [RELAXED_DOT]: { run: () => relaxed.run([input]), check } }),
      'LiteRT.js': { run: () => peer(peerInput), check: checkPeer },
      'dot loop': { run: () => dotProducts(integerMacs, floatMacs) },
    };
    const rows = (tables[hasFloatLayers ? 'float models' : 'models'] ??= []);
    rows.push(await runBenchmark(name, implementations, { rounds: host.rounds, unit: 1 }));
    const limit = MEMORY_LIMITS[name];
    if (limit) {
      figures.push({ name: `Wasm memory for ${name}`, mebibytes: ib.memoryBytes / 2 ** 20, limit });
    }
    model.dispose();
    relaxed?.dispose();
  }
  return { tables, figures };
};
export default suite;
