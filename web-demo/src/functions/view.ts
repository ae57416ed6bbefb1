// The Functions view: a function's graph, its error, its int8 form and its speed.

import { engine } from '../engine';
import { showCode } from '../ui/code';
import { byId, h } from '../ui/dom';
import { createBars } from '../ui/figures';
import { Status } from '../ui/status';
import type { Quantization, FunctionRange } from '../worker/functions';
import type { Progress } from '../worker/timing';
import { type Entry, type FunctionName, catalog } from './catalog';
import { createPlot } from './plot';

const FIRST_FUNCTION: FunctionName = 'silu';

const MIN_SCALE = 1e-37;
const INPUT_STEPS = 255;
const OUTPUT_STEPS = 24; // Coarser than int8 allows, so that the steps show.

const form = byId<HTMLFormElement>('function-form');
const getField = (name: string) => form.elements.namedItem(name) as HTMLInputElement;

/** The fields edited since the range changed. `suggestValue` does not overwrite them. */
const editedFields = new Set<string>();

function createFieldError(name: string, constraint: string): Error {
  return new Error(`"${getField(name).parentElement?.textContent?.trim()}" must be ${constraint}`);
}

function readNumber(name: string): number {
  const value = getField(name).valueAsNumber;
  if (Number.isFinite(Math.fround(value))) return value;
  throw createFieldError(name, 'a number within the range of float32');
}

function readFunctionRange(): FunctionRange {
  const [from, to] = [readNumber('from'), readNumber('to')];
  if (Math.fround(from) >= Math.fround(to)) throw new Error('"From" must be below "To"');
  return { name: getField('function').value as FunctionName, from, to };
}

function readQuantization(side: 'input' | 'output'): Quantization {
  const [scale, zeroPoint] = [readNumber(`${side}Scale`), readNumber(`${side}ZeroPoint`)];
  if (!(scale >= MIN_SCALE))
    throw createFieldError(`${side}Scale`, `above zero, and at least ${MIN_SCALE}`);
  if (!Number.isInteger(zeroPoint) || zeroPoint < -128 || zeroPoint > 127) {
    throw createFieldError(`${side}ZeroPoint`, 'an integer from -128 to 127');
  }
  return { scale, zeroPoint };
}

function suggestValue(name: string, value: number): void {
  if (editedFields.has(name)) return;
  getField(name).valueAsNumber = value;
  // Keep a focused field selected, so that typing replaces the value.
  if (document.activeElement === getField(name)) getField(name).select();
}

/** Fills in a scale and zero point that cover the values, and zero, in about `steps` steps. */
function suggestQuantization(side: 'input' | 'output', values: Float32Array, steps: number): void {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min(0, ...finite), Math.max(0, ...finite)];
  const scale = Math.max(Number(((high - low) / steps).toPrecision(3)) || 1, MIN_SCALE);
  const zeroPoint = Math.round(-(low + high) / 2 / scale);
  suggestValue(`${side}Scale`, scale);
  suggestValue(`${side}ZeroPoint`, Math.min(127, Math.max(-128, zeroPoint)));
}

function formatSnippet({ name }: FunctionRange, input: Quantization, output: Quantization): string {
  const formatLiteral = ({ scale, zeroPoint }: Quantization) =>
    `{ scale: ${scale}, zeroPoint: ${zeroPoint} }`;
  const method = name.replace(/_(.)/, (_, letter: string) => letter.toUpperCase());
  return `import { load } from 'isobit/kernels';

const ib = await load();
const x = Float32Array.of(0.25, 0.5, 1);
const exact = ib.${method}(x);
const fast = ib.${method}(x, { mode: 'fast' });

const int8 = ib.quantizedUnary('${name}', {
  input: ${formatLiteral(input)},
  output: ${formatLiteral(output)},
});
const quantized = int8(Int8Array.of(-128, 0, 127));`;
}

async function benchmarkFunction(progress: Progress): Promise<void> {
  const functionRange = readFunctionRange();
  const times = await engine.benchmarkFunction(functionRange, progress);
  const rows = times.map((time, index) => ({
    name: ['isobit fast', 'isobit exact', 'plain JS'][index]!,
    length: time / Math.max(...times),
    value: `${time.toFixed(2)} ns`,
    marked: index < 2,
  }));
  byId('benchmark').replaceChildren(createBars(rows));

  const { baseline }: Entry = catalog[functionRange.name];
  const formatSpeedup = (index: number) => (times[2]! / times[index]!).toFixed(1);
  byId('benchmark-note').textContent = baseline
    ? `Against a loop over ${baseline}, fast runs at ${formatSpeedup(0)}× its speed and exact at ${formatSpeedup(1)}×.`
    : `JavaScript's Math has nothing to compute ${functionRange.name} with, so there is no plain loop.`;
}

export function startFunctions(): void {
  const status = new Status('functions-status');
  const valuePlot = createPlot('value-plot', [{ label: 'exact', colour: '--accent' }]);
  const errorPlot = createPlot(
    'error-plot',
    ['above', 'below'].map((label) => ({
      label,
      colour: '--second',
      stepped: true,
      filled: true,
      thin: true,
    })),
    [-4, 4],
  );
  const quantizedPlot = createPlot('stairs-plot', [
    { label: 'float32', colour: '--muted', thin: true },
    { label: 'int8', colour: '--accent', stepped: true },
  ]);

  /** Returns whether there was anything to draw. */
  async function drawCurve(): Promise<boolean> {
    const functionRange = readFunctionRange();
    const { x, y, above, below, worst, samples } = await engine.computeCurve(functionRange);
    if (!y.some(Number.isFinite)) {
      const message = `${functionRange.name} has no finite value from ${functionRange.from} to ${functionRange.to}.`;
      for (const each of [valuePlot, errorPlot, quantizedPlot]) each.showMessage(message);
      for (const id of ['value-note', 'error-note', 'stairs-note', 'benchmark', 'benchmark-note'])
        byId(id).replaceChildren();
      return false;
    }
    valuePlot.draw(x, y);
    errorPlot.draw(x, above, below);
    byId('value-note').textContent = `${functionRange.name}(x), correctly rounded`;
    const bounds = [
      worst.ulp !== undefined &&
        `at most ${worst.ulp} ULP on ${samples.toLocaleString('en')} inputs`,
      worst.absolute !== undefined &&
        `below zero at most ${worst.absolute.toExponential(1)} absolute, drawn in units of 2⁻²⁴`,
    ];
    byId('error-note').textContent = bounds.filter(Boolean).join('; ');
    suggestQuantization('input', x, INPUT_STEPS);
    suggestQuantization('output', y, OUTPUT_STEPS);
    return true;
  }

  async function drawQuantizedCurve(): Promise<void> {
    const [functionRange, input, output] = [
      readFunctionRange(),
      readQuantization('input'),
      readQuantization('output'),
    ];
    const { x, y, unquantized } = await engine.computeQuantizedCurve(
      functionRange.name,
      input,
      output,
    );
    quantizedPlot.draw(x, unquantized, y);
    byId('stairs-note').textContent = `256 int8 values in, ${new Set(y).size} out`;
    showCode('functions-code', formatSnippet(functionRange, input, output));
  }

  function drawAll(): void {
    editedFields.clear();
    void status.runLatest(async (progress) => {
      if (!(await drawCurve())) return;
      await drawQuantizedCurve();
      await benchmarkFunction(progress);
    });
  }

  function pickFunction(name: FunctionName): void {
    getField('function').value = name;
    [getField('from').valueAsNumber, getField('to').valueAsNumber] = catalog[name].range;
    drawAll();
  }

  getField('function').append(...Object.keys(catalog).map((name) => h('option', {}, name)));
  form.addEventListener('input', ({ target }) =>
    editedFields.add((target as HTMLInputElement).name),
  );
  form.addEventListener('change', ({ target }) => {
    const { name, value } = target as HTMLInputElement;
    if (name === 'function') pickFunction(value as FunctionName);
    else if (name === 'from' || name === 'to') drawAll();
    else void status.run(drawQuantizedCurve);
  });
  byId('benchmark-again').addEventListener('click', () => void status.run(benchmarkFunction));
  pickFunction(FIRST_FUNCTION);
}
