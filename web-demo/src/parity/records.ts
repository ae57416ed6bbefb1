// Verifying a visitor's record, and making one.

import type { Verdict } from 'isobit';

import { fetchBundledFiles, fetchBundledModel } from '../bundled';
import { engine } from '../engine';
import { prefixError } from '../errors';
import { requireAtMostOne, joinFileNames, readText, sortFiles } from '../files';
import { nativeTargets } from '../native';
import { byId, download, h, onFiles } from '../ui/dom';
import { Status } from '../ui/status';
import { showGrid } from './grid';
import { createBrowserColumn, createRecordRows } from './rows';

let record: { name: string; text: string } | undefined;
/** The files opened for the visitor's record. */
let recordFiles: File[] = [];
/** Every file that was ever opened here. */
let opened: File[] = [];

function showVerdict(kind: 'same' | 'different' | 'asking', ...content: (Node | string)[]): void {
  const verdict = byId('verdict');
  verdict.className = `verdict ${kind}`;
  verdict.replaceChildren(...content);
  verdict.hidden = false;
  byId('record-grid').hidden = true;
}

function showVerdicts(name: string, verdicts: Verdict[]): void {
  const { recorded, same, message, firstDifference } =
    verdicts.find((v) => !v.same) ?? verdicts[0]!;
  const replays = verdicts.map(({ replay }) => replay);
  // Of a stream, only one step is shown: the first that differs, if any does.
  const shown = firstDifference ?? { case: 0, step: 0 };
  const entries = recorded.entries.filter(
    (e) => e.kind === 'model' || (e.case === shown.case && e.step === shown.step),
  );
  const rows = createRecordRows({ ...recorded, entries }, [recorded, ...replays]);
  // Where the browser's two backends agree against the record, the record's digest is marked as different.
  for (const row of rows) if (row.digests[1] === row.digests[2]) row.expected = row.digests[1];

  const columns = [
    { backend: recorded.backend, platform: 'the record' },
    ...replays.map(({ backend }) => createBrowserColumn(backend)),
  ];
  const first = firstDifference && rows[entries.indexOf(firstDifference)];
  showVerdict(same ? 'same' : 'different', `${name}: ${message}`);
  showGrid(byId('record-grid'), columns, rows, first);
}

async function verifyRecord(name: string, text: string, files: File[]): Promise<void> {
  // The visitor's own files must work even if the bundled ones cannot be loaded.
  const fallback = [...opened, ...(await fetchBundledFiles().catch(() => []))];
  const result = await engine.verifyRecord(text, { explicit: files, fallback });
  if ('verdicts' in result) showVerdicts(name, result.verdicts);
  else showVerdict('asking', `To verify ${name}, open ${result.missing.join(' and ')}.`);
}

async function readRecord(file: File) {
  const text = await readText(file);
  try {
    await engine.parseRecord(text);
  } catch (error) {
    throw prefixError(file.name, error);
  }
  return { name: file.name, text };
}

/** The record and its files may come in any order. A rejected file leaves the state unchanged. */
async function openFiles(files: File[]): Promise<void> {
  const sorted = await sortFiles(files);
  const others = [...sorted.model, ...sorted.binary, ...sorted.image, ...sorted.array];
  const file =
    requireAtMostOne(sorted.record, 'record') ?? (others.length > 0 ? undefined : sorted.text[0]);
  const next = file ? await readRecord(file) : record;
  const isAnother = record !== undefined && next !== record;
  const kept = isAnother
    ? []
    : recordFiles.filter(({ name }) => !others.some((other) => other.name === name));
  const nextFiles = [...kept, ...others];
  opened = [...others, ...opened]; // Files that this record rejects may match a later one.
  if (next) await verifyRecord(next.name, next.text, nextFiles);
  else showVerdict('asking', `Now open the record that goes with ${joinFileNames(nextFiles)}.`);
  [record, recordFiles] = [next, nextFiles];
}

async function saveRecord(): Promise<void> {
  const bundled = (await engine.hasModel())
    ? undefined
    : { model: await fetchBundledModel(), external: [] };
  const { file, text, inputShapes } = await engine.recordModel(bundled);
  const name = `${file.name.replace(/\.(tflite|onnx)$/i, '')}.record`;
  download(name, text);
  const model = h(
    'button',
    { className: 'small', onclick: () => download(file.name, file) },
    file.name,
  );
  const shapes = inputShapes.map((shape) => shape.join(' × ') || 'a scalar').join(', ');
  showVerdict(
    'same',
    `Recorded on seeded inputs: ${shapes}. `,
    'Put it beside ',
    model,
    ' and run ',
    h('code', {}, `isobit verify ${name}`),
  );
}

export function startRecords(): void {
  const status = new Status('record-status');
  const runTask = (task: () => Promise<void>) =>
    void status.run(async () => {
      await task();
      byId('record-card').scrollIntoView({ block: 'nearest' });
      byId('verdict').scrollIntoView({ block: 'nearest' });
    });
  const neon = nativeTargets.find(({ backend }) => backend === 'neon')!.record.join('\n');
  onFiles(byId('parity-view'), byId('record-files'), (files) => runTask(() => openFiles(files)));
  byId('try-record').onclick = () => runTask(() => verifyRecord("NEON's record", neon, []));
  byId('download-record').onclick = () => runTask(saveRecord);
}
