// Builds isobit, limits.c and the peers' model files, into build/bench.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

import { build } from '../scripts/lib/cmake.js';
import { modelsDirectory, needModels } from '../scripts/lib/models.js';
import { needEmscripten, needPython } from '../scripts/lib/packages.js';
import { buildPackage } from '../scripts/lib/products.js';
import { capture, once, root } from '../scripts/lib/shell.js';
import { need } from '../scripts/lib/tools.js';

export const OUTPUT = join(root, 'build/bench');

const MODELS = [
  'mlperf_kws',
  'mlperf_resnet8',
  'mlperf_vww',
  'mobilenet_v1_025_128_uint8',
  'ssd_slim',
  'blazeface',
  'mobilenet_v2_int8',
  'movenet_lightning',
];

const FLOAT_MODELS = [
  'resnet8_f32',
  'embedder_hybrid',
  'face_detection_f16',
  'selfie_segmentation_f16',
  'hand_landmark_f16',
  'deeplabv3_f32',
];

const python = once(
  () => process.env.ISOBIT_PYTHON ?? join(needPython('bench/requirements.txt'), 'python'),
);

/** Runs a script of ./native, which shares the runtimes and the model builder of tools/litert. */
export function runPython(script: string, ...args: string[]): void {
  const env = { PYTHONPATH: join(root, 'tools/litert'), ORT_DISABLE_TELEMETRY: '1' };
  capture([python(), `bench/native/${script}`, ...args], { env });
}

/** The available public models, with a real input where there is one; or else the bundled model. */
export function defaultModels(): string[] {
  needModels();
  const found = [...MODELS, ...FLOAT_MODELS].flatMap(
    (name) =>
      [join(root, '../shared/models', name), join(modelsDirectory, `${name}.tflite`)].find(
        existsSync,
      ) ?? [],
  );
  if (found.length > 0) return found;
  console.log('No public model is available, so the bundled one is measured instead.');
  return [join(root, 'models/fashion')];
}

export function prepareFiles(models: string[]): void {
  runPython('prepare.py', OUTPUT, ...models);
}

/** Copies the available ONNX models to build/bench, where a page can read them too. */
export function prepareOnnx(): void {
  needModels();
  runPython('prepare_onnx.py', OUTPUT, modelsDirectory);
}

export function prepareWasm(rebuild: boolean): void {
  if (rebuild) buildPackage();
  const link = ['--no-entry', '-sSTANDALONE_WASM', '-sEXPORTED_FUNCTIONS=_dot_products'];
  const object = join(OUTPUT, 'limits.o');
  const options = { env: needEmscripten() };
  capture(['emcc', '-O2', '-msimd128', '-c', 'bench/limits.c', '-o', object], options);
  // Optimising at link time would merge the tile into its caller.
  capture(['emcc', '-O1', ...link, object, '-o', join(OUTPUT, 'limits.wasm')], options);
}

export function prepareNative(rebuild: boolean): void {
  need('sleef');
  if (rebuild) build('native', { targets: ['isobit_shared'] });
  const flags = [
    '-O2',
    '-ffp-contract=off',
    process.arch === 'x64' ? '-march=native' : '-mcpu=native',
  ];
  capture(['cc', ...flags, '-shared', '-fPIC', 'bench/limits.c', '-o', join(OUTPUT, 'limits.so')]);
}
