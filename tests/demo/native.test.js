// web-demo/native.json must hold what the native builds give now.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { demoFiles, searchFiles } from '../../scripts/lib/demo.js';
import { nativeDigests, nativeTargets, noNativeDigests } from '../../scripts/lib/native-digests.js';
import { noModel } from '../js/support/models.js';
import { readJson } from './support.js';
import { photoDigests, queryDigests } from './task-digests.js';

const { targets } = readJson('web-demo/native.json');

function assertCurrent(recordedIn, measure) {
  const measured = nativeTargets().map(measure);
  const recorded = measured.map((fields, i) =>
    Object.fromEntries(Object.keys(fields).map((key) => [key, recordedIn(targets[i])[key]])),
  );
  assert.deepEqual(
    recorded,
    measured,
    'web-demo/native.json is out of date: run `npm run demo:digests`',
  );
}

test(
  "the demo's digests of kernels and of the bundled model are current",
  { skip: noNativeDigests },
  () => {
    const withoutMachine = (target) => ({ ...target, origin: '' });
    assertCurrent(withoutMachine, (target) => withoutMachine(nativeDigests(target)));
  },
);

test('so are those of the photo', { skip: noNativeDigests ?? noModel(...demoFiles) }, () => {
  assertCurrent(
    ({ tasks }) => tasks,
    (target) => photoDigests(target),
  );
});

test(
  'so are those of the example queries',
  { skip: noNativeDigests ?? noModel(...searchFiles) },
  () => {
    assertCurrent(
      ({ tasks }) => tasks,
      (target) => queryDigests(target),
    );
  },
);
