// A classifier has one output of one row: probabilities, scores, or one score for two classes.

import type { Labels } from '../labels';
import type { Interpretation, Run } from './types';
import { getClassName, toFloat32 } from './values';

const TOP_CLASSES = 5;

export function findClasses(run: Run, labels?: Labels): Interpretation | undefined {
  const { ib, outputs } = run;
  const [output] = outputs;
  if (!output || outputs.length > 1 || !output.shape.includes(output.data.length)) return;
  if (!output.dtype.startsWith('float') && output.scale === 0) return;
  let scores = toFloat32(run, output);
  const classes = scores.length === 1 ? 2 : scores.length;
  const names = labels?.getNames(classes);
  if (scores.length === 1) {
    if (!names) return;
    const [high = 0] = output.isProbability ? scores : ib.sigmoid(scores);
    scores = Float32Array.of(1 - high, high);
  }

  const areProbabilities = output.isProbability ?? output.data.length === 1;
  if (!areProbabilities && !names && !run.image) return;
  const found = ib
    .topK(areProbabilities ? scores : ib.softmax(scores), Math.min(TOP_CLASSES, classes))
    .map(({ index, value }) => ({ index, name: getClassName(index, names), score: value }));
  const note = areProbabilities ? undefined : "The bars are the softmax of the model's scores.";
  return { kind: 'classes', found, classes, isNamed: names !== undefined, note };
}
