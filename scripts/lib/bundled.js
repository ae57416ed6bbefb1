// Runs the bundled model through the command line.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import { capture, root } from './shell.js';

export const MODEL = 'models/fashion/model.tflite';
export const LABELS = 'models/fashion/labels.txt';
export const NATIVE_COMMAND = ['build/native/isobit'];

/** The names of the bundled images, such as `bag-1`. */
export const samples = readdirSync(join(root, 'models/fashion/pictures'))
  .filter((file) => file.endsWith('.png'))
  .map((file) => file.slice(0, -'.png'.length))
  .sort();

/** @param {string} sample */
export const imageOf = (sample) => `models/fashion/pictures/${sample}.png`;

/** @param {string} sample */
export const inputOf = (sample) => `models/fashion/${sample}.in0.npy`;

/**
 * @typedef {object} Classification
 * @property {[{ digest: string }]} outputs
 * @property {[{ label: string, score: number }]} top The best class comes first.
 */

/**
 * @param {string[]} command A build of `isobit`, after whatever runs it.
 * @param {string} backend
 * @param {string} sample
 * @returns {Classification}
 */
export function classify(command, backend, sample) {
  const run = ['run', MODEL, inputOf(sample), '--labels', LABELS, '--backend', backend, '--json'];
  return JSON.parse(capture([...command, ...run]));
}
