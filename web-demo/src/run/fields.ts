// The settings of a run: how an image becomes an input, and the sizes of dynamic dimensions.

import type { TensorInfo } from 'isobit';

import { byId, h } from '../ui/dom';
import { type PreprocessingOptions, type Sizes, getDynamicDimensionNames } from '../worker/inputs';
import type { Image } from '../worker/images';
import type { ModelDescription } from '../worker/models';

const normalization = byId<HTMLSelectElement>('normalization');
const fit = byId<HTMLSelectElement>('fit');
const background = byId<HTMLSelectElement>('background');
const invert = byId<HTMLInputElement>('invert');

const getSizeFields = () => [...byId('dimension-fields').querySelectorAll('input')];
const showsBackground = ({ isTransparent }: Image) => isTransparent || fit.value === 'contain';

/** Returns every field to its default, with one for each of a model's dynamic dimensions. */
export function resetFields({ dynamicDimensions, hasNormalization }: ModelDescription): void {
  const defaultOption = normalization.options[0]!;
  defaultOption.textContent = hasNormalization ? 'from the model' : 'choose a range';
  defaultOption.disabled = !hasNormalization;
  for (const select of [normalization, fit, background]) select.selectedIndex = 0;
  invert.checked = false;
  const field = (name: string) =>
    h('label', {}, h('span', {}, name), h('input', { type: 'number', min: '0', name }));
  byId('dimension-fields').replaceChildren(...dynamicDimensions.map(field));
  byId('dimensions').hidden = dynamicDimensions.length === 0;
}

export function clearSizes(): void {
  for (const field of getSizeFields()) field.value = '';
}

export function readSizes(): Sizes {
  const filled = getSizeFields().filter(({ value, validity }) => value || validity.badInput);
  return Object.fromEntries(
    filled.map(({ name, value, valueAsNumber: size }) => {
      if (Number.isInteger(size) && size >= 0) return [name, size];
      throw new Error(`"${name}" must be a non-negative integer or empty, not "${value}"`);
    }),
  );
}

/** An empty field shows the size that its dimension took. */
export function showSizes(inputs: TensorInfo[]): void {
  for (const input of inputs) {
    getDynamicDimensionNames(input).forEach((name, axis) => {
      const field = getSizeFields().find((each) => each.name === name);
      if (field) field.placeholder = String(input.shape[axis]);
    });
  }
}

export function readImageFields(image: Image) {
  const options = {
    normalization: normalization.value,
    fit: fit.value,
    background: showsBackground(image) ? Number(background.value) : undefined,
  } as PreprocessingOptions;
  return { options, invert: invert.checked };
}

export function areImageFieldsDefault(): boolean {
  return normalization.selectedIndex === 0 && !invert.checked;
}

export function showImageFields(image?: Image): void {
  byId('image-options').hidden = !image;
  background.parentElement!.hidden = !image || !showsBackground(image);
  byId('preview').classList.toggle('inverted', invert.checked);
}
