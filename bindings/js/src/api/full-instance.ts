// What `load` returns.
import type { Bytes } from '../core/arrays.js';
import type { Loaded } from '../core/loader.js';
import { type AudioFeatures, createAudioFeatures } from './audio.js';
import { createKernels, type Kernels } from './instance.js';
import { loadModel, type Model } from './model.js';
import type { ModelOptions } from './model-loading.js';
import { createRecords, type Records } from './records.js';

/** A loaded isobit. Every call is synchronous, and methods need no `this`. */
export interface Isobit extends Kernels, AudioFeatures, Records {
  /** Loads the contents of a `.tflite` or ONNX file, which may be untrusted. An error lists everything that is unsupported. */
  loadModel(file: Bytes, options?: ModelOptions): Model;
}

export function createIsobit(loaded: Loaded): Isobit {
  const { runtime } = loaded;
  return Object.assign(
    createKernels(loaded),
    createAudioFeatures(runtime),
    createRecords(runtime),
    runtime.methods({ loadModel }),
  ) as Isobit;
}
