// If nodes, and the passes that remove nodes from the fused program.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { graph, model, node, port } from './support/writer.js';

const ib = await load();

const makeBranch = (outputs, ...nodes) => ({
  graph: graph({ nodes, outputs: outputs.map((name) => port(name, 'float32')) }),
});
const makeVector = (...values) => ({ data: Float32Array.from(values), shape: [values.length] });

// y = -(flag ? the non-zero elements of x + x : x)
const FILTER = model({
  nodes: [
    node('Add', ['x', 'x'], ['doubled']),
    node('If', ['flag'], ['chosen'], {
      then_branch: makeBranch(
        ['kept'],
        node('Cast', ['doubled'], ['mask'], { to: { int: 9 } }),
        node('Compress', ['doubled', 'mask'], ['kept']),
      ),
      else_branch: makeBranch(['x']),
    }),
    node('Neg', ['chosen'], ['y']),
  ],
  inputs: [port('x', 'float32', ['n']), port('flag', 'bool', [])],
  outputs: [port('y', 'float32')],
});

test('the shapes inside a branch may depend on the data', () => {
  const loaded = ib.loadModel(FILTER);
  const run = (x, flag) => [...loaded.run([makeVector(...x), [flag]])[0].data];
  assert.deepEqual(run([1, 0, 3], true), [-2, -6]);
  assert.deepEqual(run([1, 2, 3], true), [-2, -4, -6]);
  assert.deepEqual(run([0, 0, 0], true), []);
  assert.deepEqual(run([1, 2, 3], false), [-1, -2, -3]);
  assert.deepEqual(run([0, 5], true), [-10]);
  loaded.dispose();
});

test('a trace reports the taken branch by node path, before its If', () => {
  const loaded = ib.loadModel(FILTER);
  const trace = (flag) =>
    loaded.trace([makeVector(1, 0), [flag]]).map(({ nodePath, name }) => `${nodePath} ${name}`);
  assert.deepEqual(trace(true), ['0 doubled', '1/then/0 mask', '1/then/1 kept', '1 chosen', '2 y']);
  assert.deepEqual(trace(false), ['0 doubled', '1 chosen', '2 y']);
  loaded.dispose();
});

test('Identity nodes do not prevent fusion', () => {
  const loaded = ib.loadModel(
    model({
      nodes: [
        node('Add', ['x', 'x'], ['a']),
        node('Identity', ['a'], ['b']),
        node('Identity', ['b'], ['c']),
        node('Mul', ['c', 'x'], ['y']),
      ],
      inputs: [port('x', 'float32', [2])],
      outputs: [port('y', 'float32')],
    }),
  );
  assert.deepEqual([...loaded.run([[2, 3]])[0]], [8, 18]);
  assert.equal(loaded.profile([[2, 3]]).length, 1);
  assert.equal(loaded.trace([[2, 3]]).length, 4);
  loaded.dispose();
});

test('a dead node with invalid shapes fails neither a run nor a trace', () => {
  const loaded = ib.loadModel(
    model({
      nodes: [node('Add', ['x', 'z'], ['a']), node('Neg', ['a'], ['b']), node('Neg', ['x'], ['y'])],
      inputs: [port('x', 'float32', ['m']), port('z', 'float32', ['n'])],
      outputs: [port('y', 'float32')],
    }),
  );
  const inputs = [makeVector(1, 2), makeVector(1, 2, 3)];
  assert.deepEqual([...loaded.run(inputs)[0].data], [-1, -2]);
  assert.deepEqual(
    loaded.trace(inputs).map(({ name }) => name),
    ['y'],
  );
  loaded.dispose();
});
