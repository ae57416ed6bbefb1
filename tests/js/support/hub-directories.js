// Cached models, laid out as their repositories on the model hub are.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { after } from 'node:test';

import { manifest } from '../../../scripts/lib/models.js';
import { publicModel } from './models.js';

/** A directory of links such as Xenova/all-MiniLM-L6-v2/tokenizer.json, until the tests end. */
export function hubDirectories() {
  const directory = mkdtempSync(join(tmpdir(), 'isobit-hub-'));
  after(() => rmSync(directory, { recursive: true, force: true }));
  for (const [name, { source }] of Object.entries(manifest)) {
    if (!source?.hub) continue;
    const link = join(directory, source.hub, source.path);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve(publicModel(name)), link);
  }
  return directory;
}
