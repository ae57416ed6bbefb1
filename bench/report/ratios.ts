// From samples to speed-ups.
import type { Results, Row } from '../benchmark.js';
import { type Comparison, type Table, TABLES } from './tables.js';

/** One suite's results from one environment: Node, Chromium or native code. */
export interface Run extends Results {
  environment: string;
}

export interface SpeedUp {
  median: number;
  /** The quartiles over the rounds. */
  low: number;
  high: number;
}

export interface Outcome extends Comparison {
  /** By row; undefined where a side is missing. */
  speedUps: (SpeedUp | undefined)[];
  geometricMean: number;
  minimum: number;
  /** Undefined without a target. */
  met: boolean | undefined;
}

export interface Section {
  table: Table;
  environment: string;
  rows: Row[];
  outcomes: Outcome[];
}

export function quantile(values: number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = fraction * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(position)]!, sorted[Math.ceil(position)]!];
  return below + (above - below) * (position % 1);
}

/** Each ratio is of two times from the same round. */
function speedUp({ samples }: Row, { subject, against }: Comparison): SpeedUp | undefined {
  const [fastest] = against
    .map((label) => samples[label])
    .filter((series) => series !== undefined)
    .sort((a, b) => quantile(a, 0.5) - quantile(b, 0.5));
  const ratios = fastest && samples[subject]?.map((time, round) => fastest[round]! / time);
  if (!ratios) return undefined;
  return {
    median: quantile(ratios, 0.5),
    low: quantile(ratios, 0.25),
    high: quantile(ratios, 0.75),
  };
}

function evaluateComparison(rows: Row[], comparison: Comparison): Outcome {
  const speedUps = rows.map((row) => speedUp(row, comparison));
  const medians = speedUps.flatMap((found) => found?.median ?? []);
  const geometricMean = medians.reduce((product, x) => product * x, 1) ** (1 / medians.length);
  const minimum = Math.min(...medians);
  const { mean, each } = comparison;
  const reached = geometricMean >= (mean ?? 0) && minimum >= (each ?? 0);
  const met = (mean ?? each) === undefined ? undefined : reached && medians.length === rows.length;
  return { ...comparison, speedUps, geometricMean, minimum, met };
}

export function buildSections(runs: Run[]): Section[] {
  return runs.flatMap(({ environment, tables }) =>
    Object.entries(tables).map(([name, rows]) => {
      const table = TABLES[name]!;
      const applicable = table.comparisons.filter(
        (comparison) =>
          (comparison.environment ?? environment) === environment &&
          rows.some((row) => row.samples[comparison.subject]),
      );
      return {
        table,
        environment,
        rows,
        outcomes: applicable.map((each) => evaluateComparison(rows, each)),
      };
    }),
  );
}

export const formatRatio = (ratio: number): string => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;
