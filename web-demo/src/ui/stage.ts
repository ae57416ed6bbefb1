// An image, with a model's boxes or mask over it.

import type { Rectangle } from 'isobit';

import type { Box, Interpretation } from '../worker/results/types';
import type { Image } from '../worker/images';
import { getClassColour } from './colours';
import { h, paint } from './dom';
import { createBars, formatPercent } from './figures';

const MAX_BARS = 8;
/** An image narrower than this is enlarged without smoothing. */
const TINY_WIDTH = 64;

function setBounds(element: HTMLElement, { x, y, width, height }: Rectangle): HTMLElement {
  const sides = { left: x, top: y, width, height };
  for (const [side, fraction] of Object.entries(sides))
    element.style.setProperty(side, `${100 * fraction}%`);
  return element;
}

const getCssColour = (index: number) => `rgb(${getClassColour(index).join(' ')})`;

function createBoxElements({ index, name, score, area, points }: Box): HTMLElement[] {
  const box = h(
    'div',
    area.y < 0.08 ? 'box at-top' : 'box',
    h('span', {}, `${name} ${formatPercent(score, 0)}`),
  );
  box.style.setProperty('--colour', getCssColour(index));
  const dots = points.map(([x, y]) => setBounds(h('div', 'point'), { x, y, width: 0, height: 0 }));
  return [setBounds(box, area), ...dots];
}

export function showPreview(
  container: HTMLElement,
  { name, shown }: Image,
  interpretation?: Interpretation,
): void {
  const canvas = paint(h('canvas', { className: 'image', role: 'img', ariaLabel: name }), shown);
  container.style.setProperty('--aspect', String(shown.width / shown.height));
  container.classList.toggle('tiny', shown.width < TINY_WIDTH);
  container.replaceChildren(canvas);
  if (interpretation?.kind === 'boxes')
    container.append(...interpretation.found.flatMap(createBoxElements));
  if (interpretation?.kind === 'mask') {
    container.append(
      setBounds(
        paint(h('canvas', { className: 'mask', ariaHidden: 'true' }), interpretation.mask),
        interpretation.area,
      ),
    );
  }
}

/** The best classes, the objects that were found, or each class's share of a mask. */
export function createScoreBars({ kind, found, classes }: Interpretation): HTMLElement {
  if (found.length === 0) return h('p', 'note', 'Nothing was found.');
  const isTinted = (index: number) => kind === 'mask' && classes !== 2 && index > 0;
  const list = createBars(
    found.slice(0, MAX_BARS).map(({ index, name, score }, rank) => ({
      name,
      length: score,
      value: formatPercent(score),
      marked: kind === 'boxes' || rank === 0,
      colour: isTinted(index) || (kind === 'boxes' && index > 0) ? getCssColour(index) : undefined,
    })),
  );
  const more = found.length - MAX_BARS;
  return h('div', {}, list, more > 0 && h('p', 'note', `and ${more} more`));
}
