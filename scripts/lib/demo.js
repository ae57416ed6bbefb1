// The tasks of the web demo, and the files of tests/models.json that they need.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from './shell.js';

/**
 * @typedef {{ model: string, normalization: string, fit: string }} PhotoTask
 * @typedef {Record<'model' | 'tokenizer' | 'config', { file: string, bytes: number }>} HubFiles
 * @type {{ photo: string, segment: PhotoTask, faces: PhotoTask, search: HubFiles & { queries: string[] } }}
 */
export const tasks = JSON.parse(readFileSync(join(root, 'web-demo/tasks.json'), 'utf8'));

/** The files that the built static site includes. */
export const demoFiles = [tasks.photo, tasks.segment.model, tasks.faces.model];

/** Those that a visitor's browser gets from the model hub. */
export const searchFiles = [tasks.search.model, tasks.search.tokenizer, tasks.search.config].map(
  ({ file }) => file,
);
