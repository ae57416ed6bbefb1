// uPlot's tick generator does not terminate on a very narrow range, and yields no ticks for huge or
// tiny values. So each axis is normalized to [0, 1], and ticks and labels are computed here.

import uPlot from 'uplot';

import { byId, h } from '../ui/dom';
import { formatSignificant } from '../ui/figures';

const LEGEND_HEIGHT = 30;
const FONT = '11px "Inter Variable", system-ui, sans-serif';
/** Values that differ by less than this fraction of their magnitude are drawn as a flat line. */
const FLATNESS = 1e-5;

export interface Line {
  label: string;
  /** One of the style sheet's colours, such as `--accent`. */
  colour: string;
  stepped?: boolean;
  filled?: boolean;
  thin?: boolean;
}

export interface Plot {
  draw(x: ArrayLike<number>, ...lines: ArrayLike<number>[]): void;
  /** Shows a message in place of the lines. */
  showMessage(message: string): void;
}

type Range = [low: number, high: number];

/** uPlot calls the getter on each redraw, so the plots follow a change of theme. */
function createColourGetter(name: string, alpha = ''): () => string {
  return () => getComputedStyle(document.body).getPropertyValue(name).trim() + alpha;
}

function computeExtent(columns: ArrayLike<number>[]): Range {
  const finite = columns.flatMap((column) => Array.from(column).filter(Number.isFinite));
  return finite.length > 0 ? [Math.min(...finite), Math.max(...finite)] : [0, 0];
}

function addMargin([low, high]: Range): Range {
  const size = Math.max(-low, high);
  const margin = high - low > FLATNESS * size ? (high - low) / 20 : size / 10 || 1;
  return [low - margin, high + margin];
}

const toUnit = (value: number, [low, high]: Range) => (value - low) / (high - low);
const fromUnit = (unit: number, [low, high]: Range) => low + unit * (high - low);

/** The multiples within a range of 1, 2 or 5 times a power of ten: at most `maxStepCount` steps. */
function computeTicks([low, high]: Range, maxStepCount: number): number[] {
  const minStep = (high - low) / maxStepCount;
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= minStep) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: maxStepCount + 1 }, (_, i) => (first + i) * step).filter(
    (tick) => tick <= high,
  );
}

function formatTick(tick: number): string {
  const [rounded, size] = [Number(tick.toPrecision(10)), Math.abs(tick)];
  return size >= 1e5 || (size > 0 && size < 1e-4) ? rounded.toExponential() : String(rounded);
}

function createAxis(range: () => Range, maxStepCount: number): uPlot.Axis {
  return {
    font: FONT,
    stroke: createColourGetter('--muted'),
    grid: { stroke: createColourGetter('--line'), width: 1 },
    ticks: { show: false },
    splits: () => computeTicks(range(), maxStepCount).map((tick) => toUnit(tick, range())),
    values: () => computeTicks(range(), maxStepCount).map(formatTick),
  };
}

const createLegendFormatter = (range: () => Range) => (_: uPlot, unit: number | null) =>
  unit == null ? '–' : formatSignificant(fromUnit(unit, range()), 5);

/** Makes a plot that fills an element. Its y axis always covers `includedValues`. */
export function createPlot(id: string, lines: Line[], includedValues: number[] = []): Plot {
  const frame = byId(id);
  const size = () => ({ width: frame.clientWidth, height: frame.clientHeight - LEGEND_HEIGHT });
  let xRange: Range = [0, 1];
  let yRange: Range = [0, 1];
  const series = lines.map((line): uPlot.Series => ({
    label: line.label,
    value: createLegendFormatter(() => yRange),
    stroke: createColourGetter(line.colour),
    width: line.thin ? 1 : 2,
    pxAlign: 0,
    points: { show: false },
    ...(line.filled && {
      fill: createColourGetter(line.colour, '40'),
      fillTo: () => toUnit(0, yRange),
    }),
    ...(line.stepped && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
  }));
  const measureLabelWidth = (_: uPlot, labels: string[] | null) =>
    18 + 7 * Math.max(4, ...(labels ?? []).map(({ length }) => length));
  const options: uPlot.Options = {
    ...size(),
    scales: { x: { time: false, range: [0, 1] }, y: { range: [0, 1] } },
    axes: [
      { ...createAxis(() => xRange, 7), size: 26 },
      { ...createAxis(() => yRange, 6), size: measureLabelWidth },
    ],
    cursor: { drag: { x: false } },
    series: [{ label: 'x', value: createLegendFormatter(() => xRange) }, ...series],
    padding: [8, 10, 0, 0],
  };
  const chart = new uPlot(options, [[], ...lines.map(() => [])], frame);
  const message = frame.appendChild(h('p', { className: 'message', hidden: true }));
  new ResizeObserver(() => frame.clientWidth > 0 && chart.setSize(size())).observe(frame);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => chart.redraw());

  const toUnitColumn = (column: ArrayLike<number>, range: Range) =>
    Array.from(column, (value) => (Number.isFinite(value) ? toUnit(value, range) : null));
  return {
    draw(x, ...columns) {
      [xRange, yRange] = [
        computeExtent([x]),
        addMargin(computeExtent([...columns, includedValues])),
      ];
      const data = [
        toUnitColumn(x, xRange),
        ...columns.map((column) => toUnitColumn(column, yRange)),
      ];
      chart.setData(data as uPlot.AlignedData);
      chart.redraw(true, true); // The scales are as before, but their labels are not.
      message.hidden = true;
    },
    showMessage(text) {
      message.textContent = text;
      message.hidden = false;
    },
  };
}
