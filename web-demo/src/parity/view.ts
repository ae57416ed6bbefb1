// The Parity view: this browser's digests beside those of the native builds.

import type { SelftestReport } from 'isobit';

import { fetchBundledFiles } from '../bundled';
import { engine } from '../engine';
import { nativeTargets } from '../native';
import { showCode } from '../ui/code';
import { byId, createRadioButton, h } from '../ui/dom';
import { Status } from '../ui/status';
import type { Progress } from '../worker/timing';
import { type Column, type Row, countDifferences, showGrid } from './grid';
import { createBrowserColumn, createRecordRows } from './rows';

const FAMILY_TITLES: Record<string, string> = {
  basic: 'Basic functions',
  exact: 'Exact functions',
  fast: 'Fast functions',
  array: 'Array operators',
  layer: 'Layer kernels',
};

const CODE = `import { load } from 'isobit';

const ib = await load();
const { ok, fingerprint } = ib.selftest(); // Does this device give the right bits?

// On the server: isobit record model.tflite -o model.record
const record = await (await fetch('model.record')).text();
const model = await (await fetch('model.tflite')).arrayBuffer();
const { same, message, firstDifference } = ib.verify(record, model);`;

const status = new Status('parity-status');

async function createLayerRows(): Promise<Row[]> {
  const texts = nativeTargets.map(({ record }) => record.join('\n'));
  const native = await Promise.all(texts.map((text) => engine.parseRecord(text)));
  const result = await engine.verifyRecord(texts[0]!, {
    explicit: [],
    fallback: await fetchBundledFiles(),
  });
  if ('missing' in result) throw new Error('The bundled model is corrupt. Reload the page.');
  const live = result.verdicts.map(({ replay }) => replay);
  return createRecordRows(native[0]!, [...live, ...native]);
}

/** Adds a group of rows for each family of the self-test. */
function addKernelRows(groups: Map<string, Row[]>, reports: SelftestReport[]): void {
  reports[0]?.checks.forEach(({ family, name, expected }, index) => {
    const live = reports.map(({ checks }) => checks[index]?.actual);
    const native = nativeTargets
      .map(({ checks }) => checks[index]?.split(`${family} ${name} `)[1])
      .map((digest) => (digest === undefined ? undefined : parseInt(digest, 16)));
    const title = FAMILY_TITLES[family] ?? family;
    const row = { name, digests: [...live, ...native], expected };
    groups.set(title, [...(groups.get(title) ?? []), row]);
  });
}

function showGroups(groups: Map<string, Row[]>, columns: Column[]): void {
  const choices = [...groups].map(([title, rows]) => {
    const show = () => showGrid(byId('parity-grid'), columns, rows);
    const label = createRadioButton('family', title, show, `${title} · ${rows.length}`);
    label.classList.toggle('faulty', rows.some(countDifferences));
    return label;
  });
  byId('families').append(...choices);
  (choices.find(({ classList }) => classList.contains('faulty')) ?? choices[0])?.click();
}

function showDevice(same: boolean, text: string): void {
  byId('device').textContent = text;
  byId('device').classList.add(same ? 'same' : 'different');
}

function showSummary(rows: Row[], targets: number): void {
  const mismatchCount = rows.filter(countDifferences).length;
  byId('parity-summary').textContent = mismatchCount
    ? `${mismatchCount} of ${rows.length} rows differ`
    : `all ${rows.length} rows are equal on all ${targets} targets`;
  if (mismatchCount > 0 || rows.length === 0) showDevice(false, '✗ This device differs');
  else showDevice(true, '✓ Same bits as x86 and ARM');
}

async function compareTargets(progress: Progress): Promise<void> {
  const reports = await engine.runSelftests();
  progress(0.7);
  const groups = new Map<string, Row[]>();
  try {
    groups.set('Model layers', await createLayerRows());
  } catch (error) {
    status.fail(error); // The kernels can still be compared.
  }
  addKernelRows(groups, reports);
  showGroups(groups, [
    ...reports.map(({ backend }) => createBrowserColumn(backend)),
    ...nativeTargets.map(({ backend, place: platform }) => ({
      backend: backend.toUpperCase(),
      platform,
    })),
  ]);
  showSummary([...groups.values()].flat(), reports.length + nativeTargets.length);
}

export function startParity(): Promise<unknown> {
  for (const { backend, origin } of nativeTargets) {
    byId('origins').append(h('dt', {}, backend.toUpperCase()), h('dd', {}, origin));
  }
  showCode('parity-code', CODE);
  return status.run((progress) =>
    compareTargets(progress).catch((error: unknown) => {
      showDevice(false, '✗ The check could not run');
      throw error;
    }),
  );
}
