// Tables that read well in a terminal and in a page.
import {
  type Outcome,
  quantile,
  type Run,
  type Section,
  buildSections,
  formatRatio,
} from './ratios.js';

/** The first `textColumns` are aligned left, and the others right. */
function markdownTable(lines: string[][], textColumns = 1): string {
  const [head = [], ...body] = lines;
  const widths = head.map((_, i) => Math.max(3, ...lines.map((line) => line[i]!.length)));
  const format = (line: string[]) =>
    line.map((cell, i) => cell[i < textColumns ? 'padEnd' : 'padStart'](widths[i]!));
  const rule = widths.map((width, i) => '-'.repeat(width - 1) + (i < textColumns ? '-' : ':'));
  return [head, rule, ...body].map((line) => `| ${format(line).join(' | ')} |`).join('\n');
}

const verdict = (met: boolean) => (met ? 'met' : '**missed**');

function describeTarget({ mean, each }: Outcome): string {
  return [mean && `mean ${mean}×`, each && `each ${each}×`].filter(Boolean).join(', ');
}

export function formatSection({ table, environment, rows, outcomes }: Section): string {
  const labels = [...new Set(rows.flatMap((row) => Object.keys(row.samples)))];
  const lines = [
    [
      table.unit,
      ...labels,
      ...outcomes.map(({ subject }) =>
        `${subject.replace('isobit', '')} speed-up`.replace(/^\W+/, ''),
      ),
    ],
    ...rows.map(({ name, samples }, index) => [
      name,
      ...labels.map((label) => {
        const time = samples[label] && quantile(samples[label], 0.5);
        return time === undefined ? '' : time < 1000 ? time.toPrecision(3) : time.toFixed(0);
      }),
      ...outcomes.map(({ speedUps: { [index]: found } }) =>
        found
          ? `${formatRatio(found.median)} (${found.low.toFixed(2)}-${found.high.toFixed(2)})`
          : '',
      ),
    ]),
  ];
  if (rows.length > 2 && outcomes.length > 0) {
    const means = outcomes.map(({ geometricMean }) => formatRatio(geometricMean));
    lines.push(['geometric mean', ...labels.map(() => ''), ...means]);
  }
  const notes = rows.flatMap((row) => row.notes.map((note) => `${note}.`));
  return [`### ${table.title}, ${environment}`, markdownTable(lines), ...notes, ''].join('\n\n');
}

export function formatSummary(runs: Run[]): string {
  const targets = buildSections(runs).flatMap(({ table, environment, outcomes }) =>
    outcomes
      .filter(({ met }) => met !== undefined)
      .map((outcome) => [
        `${table.title}, ${environment}`,
        `${outcome.subject} against ${outcome.against.length > 1 ? 'the fastest peer' : outcome.against[0]}`,
        describeTarget(outcome),
        formatRatio(outcome.geometricMean),
        formatRatio(outcome.minimum),
        verdict(outcome.met === true),
      ]),
  );
  const figures = runs.flatMap(({ environment, figures = [] }) =>
    figures.map(({ name, mebibytes, limit }) => [
      `${name}, ${environment}`,
      mebibytes.toFixed(1),
      String(limit),
      verdict(mebibytes <= limit),
    ]),
  );
  const parts = [
    '### Targets',
    markdownTable([['Work', 'Speed-up of', 'Target', 'Mean', 'Minimum', ''], ...targets], 3),
  ];
  if (figures.length > 0) parts.push(markdownTable([['Memory', 'MiB', 'At most', ''], ...figures]));
  return [...parts, ''].join('\n\n');
}
