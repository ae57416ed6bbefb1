// Does the web demo's tasks with a native command, for the digests that stand beside the browser's.

import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';

import { Tokenizer } from '@huggingface/tokenizers';
import { dump, parse } from 'npyjs';

import { tasks } from '../../scripts/lib/demo.js';
import { modelsDirectory } from '../../scripts/lib/models.js';
import { capture } from '../../scripts/lib/shell.js';
import * as onnx from '../onnx/support/writer.js';

const cached = (name) => join(modelsDirectory, name);

/** The CLI has no vector maths of its own, so a model takes the tokens' mean and normalizes it. */
const POOLING = onnx.model(
  {
    inputs: [onnx.port('tokens', 'float32', [1, null, null])],
    nodes: [
      onnx.node('ReduceMean', ['tokens'], ['mean'], { axes: { ints: [1] } }),
      onnx.node('LpNormalization', ['mean'], ['embedding']),
    ],
    outputs: [onnx.port('embedding', 'float32', [1, 1, null])],
  },
  13,
);

function inScratchDirectory(work) {
  const directory = mkdtempSync(join(tmpdir(), 'isobit-tasks-'));
  try {
    return work(directory);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** The CRC-32 of a run's outputs, one after another, as the demo shows it. */
export function digestOfRun({ command, backend }, ...args) {
  return inScratchDirectory((directory) => {
    capture([...command, 'run', ...args, '--backend', backend, '-o', join(directory, 'run')]);
    const digest = readdirSync(directory)
      .sort()
      .map((name) => parse(new Uint8Array(readFileSync(join(directory, name))).buffer).data)
      .reduce((previous, data) => crc32(data, previous), 0);
    return digest.toString(16).padStart(8, '0');
  });
}

export function photoDigests(target, photo = cached(tasks.photo)) {
  const digestOf = ({ model, normalization, fit }) =>
    digestOfRun(target, cached(model), photo, '--normalize', normalization, '--fit', fit);
  return { segment: digestOf(tasks.segment), faces: digestOf(tasks.faces) };
}

/** The digest of each query's embedding. */
export function queryDigests(target, queries = tasks.search.queries) {
  const json = ({ file }) => JSON.parse(readFileSync(cached(file), 'utf8'));
  const tokenizer = new Tokenizer(json(tasks.search.tokenizer), json(tasks.search.config));

  const digestOf = (query, directory) => {
    const { ids } = tokenizer.encode(query);
    const columns = {
      input_ids: ids,
      attention_mask: ids.map(() => 1),
      token_type_ids: ids.map(() => 0),
    };
    const inputs = Object.entries(columns).map(([name, values]) => {
      const file = join(directory, `${name}.npy`);
      writeFileSync(
        file,
        new Uint8Array(dump(BigInt64Array.from(values, BigInt), [1, ids.length])),
      );
      return `${name}=${file}`;
    });
    const [model, tokens] = [cached(tasks.search.model.file), join(directory, 'tokens')];
    capture([
      ...target.command,
      'run',
      model,
      ...inputs,
      '--backend',
      target.backend,
      '-o',
      tokens,
    ]);
    writeFileSync(join(directory, 'pooling.onnx'), POOLING);
    return digestOfRun(target, join(directory, 'pooling.onnx'), `${tokens}.out0.npy`);
  };
  return Object.fromEntries(
    queries.map((query) => [query, inScratchDirectory((directory) => digestOf(query, directory))]),
  );
}
