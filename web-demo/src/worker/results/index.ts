import type { Labels } from '../labels';
import { findBoxes } from './boxes';
import { findClasses } from './classes';
import { findMask } from './masks';
import type { Interpretation, Run } from './types';

export function interpret(run: Run, labels?: Labels): Interpretation | undefined {
  return findBoxes(run, labels) ?? findClasses(run, labels) ?? findMask(run, labels);
}
