// The calls that the page can make.

export { benchmarkFunction, computeCurve, computeQuantizedCurve } from './functions';
export { explainLabelMismatch, openLabels } from './labels';
export { hasModel, openModel, recordModel } from './models';
export { parseRecord, runSelftests, verifyRecord } from './parity';
export { runPhotoTask } from './photo-tasks';
export { readImage } from './images';
export { timeModel } from './profile';
export { runModel } from './runs';
export { openEmbedder, search } from './search';
