// Three kinds of detector: SSD with its post-processing, MediaPipe's BlazeFace, and YOLO from v8 on.

import type { Rectangle } from 'isobit';

import type { Labels } from '../labels';
import type { Box, Interpretation, Run } from './types';
import { mapToImage, getClassName, toFloat32 } from './values';

const MIN_SCORE = 0.5;
const MAX_BOXES = 50;

/** BlazeFace's grids of anchors, by how many anchors they have in all. */
const FACE_GRIDS: Record<number, { side: number; perCell: number }[]> = {
  896: [
    { side: 16, perCell: 2 },
    { side: 8, perCell: 6 },
  ],
  2304: [{ side: 48, perCell: 1 }],
};
/** A centre, a size, and six points: the eyes, the nose, the mouth and the ears. */
const FACE_VALUES = 16;
const YOLO_STRIDES = [8, 16, 32];
const COCO_CLASS_COUNT = 80;

/** Its coordinates are in fractions of the model's input. */
type Candidate = Omit<Box, 'name'>;

interface Detection {
  candidates: Candidate[];
  names?: string[];
  classes?: number;
  /** The name of a detector's only class. */
  subject?: string;
}

function makeCentredBox(x: number, y: number, width: number, height: number): Rectangle {
  return { x: x - width / 2, y: y - height / 2, width, height };
}

/** Intersection over union. */
function computeIou(a: Rectangle, b: Rectangle): number {
  const width = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const height = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  const intersection = Math.max(width, 0) * Math.max(height, 0);
  return intersection / (a.width * a.height + b.width * b.height - intersection);
}

/** Non-maximum suppression, within each class. */
function suppressOverlaps(candidates: Candidate[], maxIou: number): Candidate[] {
  const kept: Candidate[] = [];
  for (const box of candidates.toSorted((a, b) => b.score - a.score)) {
    const isDuplicate = ({ index, area }: Candidate) =>
      index === box.index && computeIou(area, box.area) > maxIou;
    if (kept.length < MAX_BOXES && !kept.some(isDuplicate)) kept.push(box);
  }
  return kept;
}

/** Models list the four outputs in any order, so their descriptions tell them apart. */
function readSsd(run: Run, labels?: Labels): Detection | undefined {
  const { outputs } = run;
  const boxes = outputs.find(({ shape }) => shape.length === 3 && shape[0] === 1 && shape[2] === 4);
  const count = outputs.find(({ shape }) => shape.join() === '1');
  const ids = outputs.find(({ classCount }) => classCount);
  const scoreOutput = outputs.find(
    (each) => each !== ids && each.shape.join() === ids?.shape.join(),
  );
  if (!boxes || !count || !ids?.classCount || !scoreOutput) return;
  const [classes, scores] = [toFloat32(run, ids), toFloat32(run, scoreOutput)];
  const corners = toFloat32(run, boxes);
  const candidates = Array.from(scores.subarray(0, toFloat32(run, count)[0]), (score, i) => {
    const [y = 0, x = 0, bottom = 0, right = 0] = corners.subarray(4 * i);
    const area = { x, y, width: right - x, height: bottom - y };
    return { index: classes[i]!, score, area, points: [] };
  }).filter(({ score }) => score > MIN_SCORE);
  return { candidates, classes: ids.classCount, names: labels?.getNames(ids.classCount, true) };
}

function readBlazeFace(run: Run): Detection | undefined {
  const { ib, outputs, image } = run;
  const [regressors, logits] = [FACE_VALUES, 1].map((last) =>
    outputs.find(({ shape }) => shape.length === 3 && shape[0] === 1 && shape[2] === last),
  );
  const grids = FACE_GRIDS[regressors?.shape[1] ?? 0];
  if (!image || !regressors || !grids || !logits || logits.shape[1] !== regressors.shape[1]) return;
  const [values, scores] = [toFloat32(run, regressors), ib.sigmoid(toFloat32(run, logits))];
  const candidates: Candidate[] = [];
  let anchor = 0;
  for (const { side, perCell } of grids) {
    for (let i = 0; i < side * side * perCell; i++, anchor++) {
      const score = scores[anchor]!;
      if (!(score > MIN_SCORE)) continue;
      const cell = Math.floor(i / perCell);
      const value = (k: number) => values[anchor * FACE_VALUES + k]! / image.placement.width;
      const point = (k: number): [number, number] => [
        ((cell % side) + 0.5) / side + value(k),
        (Math.floor(cell / side) + 0.5) / side + value(k + 1),
      ];
      const area = makeCentredBox(...point(0), value(2), value(3));
      candidates.push({ index: 0, score, area, points: [4, 6, 8, 10, 12, 14].map(point) });
    }
  }
  return { candidates: suppressOverlaps(candidates, 0.3), subject: 'face' };
}

/** One output, with a column for each cell of three grids: a centre, a size and each class's score. */
function readYolo(run: Run, labels?: Labels): Detection | undefined {
  const { model, outputs, image } = run;
  if (!image || outputs.length !== 1) return;
  const { width, height } = image.placement;
  const cells = YOLO_STRIDES.reduce((sum, stride) => sum + (width * height) / stride ** 2, 0);
  const [batch, rows = 0, columns, fourthDimension] = outputs[0]!.shape;
  if (batch !== 1 || rows < 5 || columns !== cells || fourthDimension) return;
  const classes = rows - 4;
  const names = labels?.getNames(classes);
  // Pose and oriented-box models have the same layout, with extra rows that are not class scores.
  const { task } = model.metadata;
  if (task ? task !== 'detect' : !names && classes !== COCO_CLASS_COUNT) return;
  const values = toFloat32(run, outputs[0]!);
  const scores = values.subarray(4 * cells);
  // ONNX exports give pixels, and .tflite ones fractions.
  const units = model.format === 'onnx' ? [width, height] : [1, 1];
  const candidates: Candidate[] = [];
  scores.forEach((score, offset) => {
    if (score <= MIN_SCORE) return;
    const value = (row: number) => values[row * cells + (offset % cells)]! / units[row % 2]!;
    const area = makeCentredBox(value(0), value(1), value(2), value(3));
    candidates.push({ index: Math.floor(offset / cells), score, area, points: [] });
  });
  return { candidates: suppressOverlaps(candidates, 0.45), classes, names };
}

export function findBoxes(run: Run, labels?: Labels): Interpretation | undefined {
  const detection = readSsd(run, labels) ?? readBlazeFace(run) ?? readYolo(run, labels);
  if (!detection) return;
  const { candidates, names, classes, subject } = detection;
  const mapAndClamp = (x: number, y: number) =>
    mapToImage(run, x, y).map((coordinate) => Math.min(Math.max(coordinate, 0), 1)) as [
      number,
      number,
    ];
  const found = candidates.map(({ index, score, area, points }) => {
    const [x, y] = mapAndClamp(area.x, area.y);
    const [right, bottom] = mapAndClamp(area.x + area.width, area.y + area.height);
    return {
      index,
      score,
      name: subject ?? getClassName(index, names),
      area: { x, y, width: right - x, height: bottom - y },
      points: points.map((point) => mapAndClamp(...point)),
    };
  });
  return { kind: 'boxes', found, classes, isNamed: names !== undefined };
}
