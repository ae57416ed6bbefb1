// Functions against other runtimes, from a typed array to a new typed array.
import { type FunctionName, load } from '../../dist/kernels.js';
import settings from '../functions.json';
import type { Suite } from '../host.js';
import { type Peer, startPeers } from '../peers/functions.js';
import { type Implementation, runBenchmark } from '../benchmark.js';
import { closeTo, generateValues } from '../values.js';

const SMALL_COUNT = 16;

/** `expected` is isobit's `exact` result, so this also cross-checks isobit against the peers. */
async function peerImplementations(
  peers: Record<string, Peer>,
  name: string,
  x: Float32Array<ArrayBuffer>,
  expected: Float32Array,
) {
  const implementations: Record<string, Implementation<ArrayLike<number>>> = {};
  for (const [label, peer] of Object.entries(peers)) {
    const compute = await peer(name, x.length);
    if (compute) implementations[label] = { run: () => compute(x), check: closeTo(expected, 1e-3) };
  }
  return implementations;
}

const suite: Suite = async (host) => {
  const { rounds } = host;
  const ib = await load();
  const peers = await startPeers(host);
  const functions = [];
  for (const name of settings.compared as FunctionName[]) {
    const x = generateValues(name);
    const expected = ib.unary(name, x);
    const implementations = {
      'isobit fast': {
        run: () => ib.unary(name, x, { mode: 'fast' }),
        check: closeTo(expected, 1e-6),
      },
      'isobit exact': { run: () => ib.unary(name, x) },
      ...(await peerImplementations(peers, name, x, expected)),
      copy: { run: () => x.slice() },
    };
    functions.push(await runBenchmark(name, implementations, { rounds, unit: 1e-6 * x.length }));
  }

  const x = generateValues('exp', SMALL_COUNT);
  const out = new Float32Array(SMALL_COUNT);
  const expected = x.map(Math.exp);
  const implementations = {
    isobit: { run: () => ib.exp(x, { out }), check: closeTo(expected, 1e-6) },
    ...(await peerImplementations(peers, 'exp', x, expected)),
  };
  const call = await runBenchmark(`exp of ${SMALL_COUNT} values`, implementations, {
    rounds,
    unit: 1e-3,
  });
  return { tables: { functions, call: [call] } };
};
export default suite;
