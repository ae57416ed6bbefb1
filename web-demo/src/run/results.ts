// Displays the results of a run.

import type { TensorInfo } from 'isobit';
import { dump, float16ToFloat32 } from 'npyjs';

import { formatShape } from '../shapes';
import { byId, download, h } from '../ui/dom';
import { createBars, createDigestBadge, formatDuration, formatSignificant } from '../ui/figures';
import { createScoreBars, showPreview } from '../ui/stage';
import { compareWithNative } from '../ui/native-checksums';
import type { TensorValues } from '../worker/results/types';
import type { Image } from '../worker/images';
import type { Timing } from '../worker/profile';
import type { RunResult } from '../worker/runs';

const VALUES_SHOWN = 96;
/** The NumPy types that npyjs cannot infer from a typed array. */
const NPY_DTYPES: Partial<Record<TensorInfo['dtype'], 'b1' | 'f2'>> = { bool: 'b1', float16: 'f2' };
const RESULT_ELEMENT_IDS = [
  'input-name',
  'preview',
  'scores',
  'labels-name',
  'run-notes',
  'native-checksums',
  'tensors',
  'layers',
  'run-code',
];

/** Shows each input's dtype and shape, with the names of its dynamic dimensions. */
export function showInputDescriptions(inputs: readonly TensorInfo[]): void {
  const rows = inputs.flatMap(({ name, dtype, dimensions, hasOpenRank }) => [
    h('dt', {}, name),
    h('dd', {}, `${dtype} ${hasOpenRank ? 'of any shape' : formatShape(dimensions)}`),
  ]);
  byId('input-descriptions').replaceChildren(...rows);
  byId('input-descriptions').hidden = rows.length === 0;
}

function createTensorRow(role: 'in' | 'out', tensor: TensorValues, index: number): HTMLElement {
  const { name, dtype, shape, scale, zeroPoint, data: values } = tensor;
  const file = `${role}${index}.npy`;
  const save = h('button', { className: 'small', type: 'button' }, 'Download .npy');
  save.ariaLabel = `Download ${file}`;
  save.onclick = () => download(file, dump(values, [...shape], { dtype: NPY_DTYPES[dtype] }));
  const quantization = scale
    ? `, scale ${formatSignificant(scale, 6)}, zero point ${zeroPoint}`
    : '';
  const first = [...values.subarray(0, VALUES_SHOWN)].map((value) =>
    formatSignificant(values instanceof Uint16Array ? float16ToFloat32(Number(value)) : value),
  );
  return h(
    'div',
    'tensor',
    h('h3', {}, h('span', 'role', `${role}put ${index}`), name),
    save,
    h('p', 'note', `${dtype} ${formatShape(shape)}${quantization}`),
    h('p', 'values', first.join(' '), values.length > VALUES_SHOWN && ' …'),
  );
}

/** `sample` names the bundled image, if the native builds recorded the same run. */
export function showRunResult(runResult: RunResult, image?: Image, sample?: string): void {
  const { inputs, outputs, interpretation, digest, notes } = runResult;
  if (image) showPreview(byId('preview'), image, interpretation);
  else byId('preview').replaceChildren();
  byId('result').classList.toggle(
    'drawn',
    interpretation !== undefined && interpretation.kind !== 'classes',
  );
  byId('scores').replaceChildren(
    interpretation
      ? createScoreBars(interpretation)
      : h(
          'p',
          'note',
          'This page sees no classes, boxes or mask in the outputs. They are under Tensors.',
        ),
  );
  byId('run-notes').textContent = [...notes, image?.note ?? ''].join(' ').trim();
  byId('digest').replaceChildren(createDigestBadge(digest));
  byId('native-checksums').replaceChildren(
    ...(sample ? compareWithNative(digest, (t) => t.outputs[sample]) : []),
  );
  byId('tensors').replaceChildren(
    ...inputs.map((tensor, index) => createTensorRow('in', tensor, index)),
    ...outputs.map((tensor, index) => createTensorRow('out', tensor, index)),
  );
}

/** Leaves nothing on the page that belongs to an earlier model. */
export function clearRunResult(): void {
  for (const id of RESULT_ELEMENT_IDS) byId(id).replaceChildren();
  byId('time').textContent = byId('digest').textContent = '…';
}

export function showTiming({ milliseconds, layers }: Timing): void {
  const longest = layers.reduce((maxTime, layer) => Math.max(maxTime, layer.milliseconds), 0);
  const digits = String(layers.at(-1)?.index).length;
  const rows = layers.map((layer) => ({
    name: `${String(layer.index).padStart(digits)} ${layer.operator}`,
    length: layer.milliseconds / (longest || 1),
    value: formatDuration(layer.milliseconds),
    marked: longest > 0 && layer.milliseconds === longest,
  }));
  byId('time').textContent = formatDuration(milliseconds);
  byId('layers').replaceChildren(createBars(rows));
}
