// Times the visitor's model.

import type { Model, ProfileEntry } from 'isobit';

import { requireModel } from './models';
import { toRunArguments } from './runs';
import { type Progress, measureMinTimes, measureMeanTime } from './timing';

const PROFILE_ROUNDS = 7;
const PROFILE_ROUND_MS = 50;

export interface Timing {
  milliseconds: number;
  layers: ProfileEntry[];
}

/** Each step's mean time over PROFILE_ROUND_MS. */
function measureMeanProfile(
  model: Model,
  inputs: ReturnType<typeof toRunArguments>,
): ProfileEntry[] {
  const runs: ProfileEntry[][] = [];
  measureMeanTime(() => runs.push(model.profile(inputs)), PROFILE_ROUND_MS);
  return runs[0]!.map((step, i) => {
    const total = runs.reduce((sum, steps) => sum + (steps[i]?.milliseconds ?? 0), 0);
    return { ...step, milliseconds: total / runs.length };
  });
}

/** Times the last run again, whole and by layer. */
export function timeModel(progress: Progress): Timing {
  const { model, inputs: tensors } = requireModel();
  const inputs = toRunArguments(tensors);
  const [milliseconds = 0] = measureMinTimes([() => model.run(inputs)], progress);

  // Use the median round, since a preemption inflates the time of the layer that it interrupts.
  const length = milliseconds > PROFILE_ROUND_MS ? 1 : PROFILE_ROUNDS;
  const rounds = Array.from({ length }, () => measureMeanProfile(model, inputs));
  const layers = rounds[0]!.map((first, i) => {
    const steps = rounds.map((round) => round[i] ?? first);
    return steps.sort((a, b) => a.milliseconds - b.milliseconds)[length >> 1]!;
  });
  return { milliseconds, layers };
}
