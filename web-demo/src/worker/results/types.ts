// What a model's outputs mean, as far as their descriptions tell.

import type { Isobit, Model, Placement, Rectangle, TensorInfo, TypedArray } from 'isobit';

export interface TensorValues extends TensorInfo {
  data: TypedArray;
}

export interface Run {
  ib: Isobit;
  model: Pick<Model, 'format' | 'metadata'>;
  outputs: TensorValues[];
  /** If the input was an image: its size, and its placement in the input. */
  image?: { width: number; height: number; placement: Placement; channelsFirst: boolean };
}

/** A class, with its probability, its score or its share of a mask. */
export interface ScoredClass {
  index: number;
  name: string;
  score: number;
}

export interface Box extends ScoredClass {
  /** In fractions of the image, as is every coordinate here. */
  area: Rectangle;
  points: [x: number, y: number][];
}

interface Common {
  /** How many classes the model has, if that is known. */
  classes?: number;
  /** Whether the labels match the class count. */
  isNamed: boolean;
  note?: string;
}

export type Interpretation = Common &
  (
    | { kind: 'classes'; found: ScoredClass[] }
    | { kind: 'boxes'; found: Box[] }
    | { kind: 'mask'; found: ScoredClass[]; mask: ImageData; area: Rectangle }
  );
