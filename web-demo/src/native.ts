// The digests that the native builds produced. `npm run demo:digests` writes the file.

import recorded from '../native.json';

export interface NativeTarget {
  backend: string;
  /** A short form of `origin`. */
  place: string;
  /** The program and the machine that the digests came from. */
  origin: string;
  /** The self-test's results in order, each as `FAMILY NAME DIGEST`. */
  checks: string[];
  /** The bundled model's output digest for each sample image. */
  outputs: Record<string, string>;
  /** The digest of each photo task's outputs for the sample photo, and of each example query's embedding. */
  tasks: Record<string, string>;
  /** The lines of a record of the bundled model on one sample image. */
  record: string[];
}

export const nativeTargets: NativeTarget[] = recorded.targets;
