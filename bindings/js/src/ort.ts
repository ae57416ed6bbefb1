// 'isobit/ort': onnxruntime's JavaScript API, run by isobit.
import * as ort from 'onnxruntime-common';

import { load } from './index.js';
import { createBackend } from './ort/backend.js';

export * from 'onnxruntime-common';
export default ort;

/** Whichever an app asks for, it gets the same bits. */
const PROVIDERS = 'cpu wasm xnnpack webgl webgpu webnn cuda tensorrt dml coreml nnapi qnn';
/** Above those of onnxruntime's own backends, should one share this registry. */
const PRIORITY = 1000;

const backend = createBackend(load);
for (const name of PROVIDERS.split(' ')) ort.registerBackend(name, backend, PRIORITY);
