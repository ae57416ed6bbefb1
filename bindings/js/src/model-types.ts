// The public types of the entry points that run models.
export type { MelOptions, MelParameters, ResampleOptions } from './api/audio.js';
export type { Isobit } from './api/full-instance.js';
export type {
  GenerateOptions,
  GeneratorOptions,
  TokenGenerator,
  TokenIds,
} from './api/generator.js';
export type { Model, ProfileEntry, RunOptions, TraceEntry, TraceOptions } from './api/model.js';
export type { TensorInfo } from './api/graph-io.js';
export type { ModelOptions, Reference } from './api/model-loading.js';
export type {
  ParityRecord,
  RecordEntry,
  RecordOptions,
  Verdict,
  VerifyOptions,
} from './api/records.js';
