// Public ONNX models against onnxruntime-web. No other build of onnxruntime may be in this process,
// as they would share one backend.
import * as ort from 'onnxruntime-web';

import { load, type Model } from '../../dist/index.js';
import { PEER_ERROR, roughlyEqual } from '../cases.js';
import type { Suite } from '../host.js';
import { loadDotProducts } from '../limits.js';
import { createFeeds, readOnnxCases, readOnnxInputs } from '../onnx-cases.js';
import { loadWithRelaxedDot } from '../relaxed-dot.js';
import { runBenchmark, type Row } from '../benchmark.js';
import { RELAXED_DOT } from '../report/tables.js';
import { equalTo } from '../values.js';

const suite: Suite = async (host) => {
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = host.locate('onnxruntime-web/dist/');
  const dotProducts = await loadDotProducts(host);
  const tables: Record<string, Row[]> = {};
  const figures = [];
  for (const description of await readOnnxCases(host)) {
    const { name, outputs, integerMacs, floatMacs, maxMebibytes: limit } = description;
    const file = await host.read(description.file);
    const inputs = await readOnnxInputs(host, description);
    const feeds = createFeeds(ort.Tensor, inputs);
    const ib = await load();
    const model = ib.loadModel(file, { outputs });
    const relaxed = (await loadWithRelaxedDot(ib))?.loadModel(file, { outputs });
    const peer = await ort.InferenceSession.create(file, { logSeverityLevel: 3 });
    const run = (chosen: Model = model) => chosen.run(inputs)[outputs[0]]!.data as Float32Array;
    const implementations = {
      isobit: { run },
      ...(relaxed && { [RELAXED_DOT]: { run: () => run(relaxed), check: equalTo(run()) } }),
      'ORT-web': {
        run: async () => (await peer.run(feeds, outputs))[outputs[0]]!.data,
        // The tests verify these models' digests, so here isobit is the reference for the peer.
        check: (values: Float32Array) =>
          roughlyEqual(values, run(), PEER_ERROR) ? undefined : "its output is far from isobit's",
      },
      'dot loop': { run: () => dotProducts(integerMacs, floatMacs) },
    };
    const rounds = Math.min(host.rounds, description.maxRounds ?? Infinity);
    (tables.onnx ??= []).push(await runBenchmark(name, implementations, { rounds, unit: 1 }));
    if (limit) {
      figures.push({ name: `Wasm memory for ${name}`, mebibytes: ib.memoryBytes / 2 ** 20, limit });
    }
    model.dispose();
    relaxed?.dispose();
    await peer.release();
  }
  return { tables, figures };
};
export default suite;
