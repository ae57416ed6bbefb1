// A segmenter has one output with a score, a score for each class, or a class for each pixel.

import type { Labels } from '../labels';
import { getClassColour } from '../../ui/colours';
import type { Interpretation, Run, TensorValues } from './types';
import { mapToImage, getClassName, toFloat32 } from './values';

const MAX_CLASSES = 256;
/** An output that is downsampled by more than this is more likely a feature map than a mask. */
const MAX_STRIDE = 8;
const BACKGROUND_OVERLAY = [4, 30, 25, 215];
const TINT_ALPHA = 130;

interface Layout {
  width: number;
  height: number;
  channels: number;
  /** Strides in elements. */
  channelStride: number;
  pixelStride: number;
}

function getLayout({ shape }: TensorValues, channelsFirst: boolean): Layout | undefined {
  const [batch, a = 0, b = 0, c = 1] = shape;
  if (batch !== 1 || shape.length < 3 || shape.length > 4) return;
  return c > 1 && (a === 1 || channelsFirst)
    ? { channels: a, height: b, width: c, channelStride: b * c, pixelStride: 1 }
    : { height: a, width: b, channels: c, channelStride: 1, pixelStride: c };
}

function findBestChannels(values: Float32Array, { channels, channelStride, pixelStride }: Layout) {
  return new Uint8Array(values.length / channels).map((_, pixel) => {
    const score = (channel: number) => values[pixel * pixelStride + channel * channelStride]!;
    let best = 0;
    for (let channel = 1; channel < channels; channel++)
      if (score(channel) > score(best)) best = channel;
    return best;
  });
}

/** Darkens the background, and tints the other classes if there are several. */
function paintMask(
  ids: Uint8Array,
  { width, height }: Layout,
  classes: number,
  soft?: Float32Array,
) {
  const tints = Array.from({ length: classes }, (_, id) =>
    id === 0 || classes === 2 ? BACKGROUND_OVERLAY : [...getClassColour(id), TINT_ALPHA],
  );
  const mask = new ImageData(width, height);
  ids.forEach((id, pixel) => {
    mask.data.set(tints[id]!, 4 * pixel);
    if (classes === 2)
      mask.data[4 * pixel + 3] = BACKGROUND_OVERLAY[3]! * (1 - (soft?.[pixel] ?? id));
  });
  return mask;
}

export function findMask(run: Run, labels?: Labels): Interpretation | undefined {
  const { ib, outputs, image } = run;
  const [output] = outputs;
  const layout = image && output && outputs.length === 1 && getLayout(output, image.channelsFirst);
  if (!layout || layout.channels > MAX_CLASSES || output.data.length === 0) return;
  const strides = [image.placement.width / layout.width, image.placement.height / layout.height];
  if (Math.max(...strides) > Math.min(MAX_STRIDE, 1.25 * Math.min(...strides))) return;

  const values = toFloat32(run, output);
  const [minValue, maxValue] = [ib.min(values), ib.max(values)];
  const hasScores = layout.channels > 1;
  const hasIds = !hasScores && !output.dtype.startsWith('float') && output.scale === 0;
  if (hasIds && (minValue < 0 || maxValue >= MAX_CLASSES)) return;
  const classes = hasIds
    ? Math.max(2, maxValue + 1, Math.min(labels?.classCount ?? 0, MAX_CLASSES))
    : Math.max(2, layout.channels);
  const oneName = labels && !hasScores && !hasIds ? labels.getNames(1) : undefined;
  const names = labels?.getNames(classes) ?? (oneName && ['background', ...oneName]);

  // Without labels, an image or a depth map must not be reported as a mask.
  const isProbability = !hasScores && output.isProbability === true;
  if (!names && !hasIds && !isProbability && [1, 3].includes(layout.channels)) return;
  const ids = hasScores
    ? findBestChannels(values, layout)
    : Uint8Array.from(hasIds ? values : values.map((v) => Number(v > (isProbability ? 0.5 : 0))));

  const counts = new Array<number>(classes).fill(0);
  for (const id of ids) counts[id]!++;
  const shown = names ?? (classes === 2 ? ['background', 'foreground'] : undefined);
  const found = counts
    .map((count, index) => ({ index, name: getClassName(index, shown), score: count / ids.length }))
    .filter(({ score }) => score > 0 || classes === 2)
    .sort((a, b) => Number(a.index === 0) - Number(b.index === 0) || b.score - a.score);
  const [[x, y], [right, bottom]] = [mapToImage(run, 0, 0), mapToImage(run, 1, 1)];
  return {
    kind: 'mask',
    found,
    mask: paintMask(ids, layout, classes, isProbability ? values : undefined),
    area: { x, y, width: right - x, height: bottom - y },
    classes,
    isNamed: names !== undefined,
  };
}
