// One-time costs: each sample is a new Node process, running hosts/probe.js.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

import { readCases } from '../cases.js';
import type { Suite } from '../host.js';
import { readOnnxCases } from '../onnx-cases.js';
import type { Row } from '../benchmark.js';

const PROBE = fileURLToPath(new URL('../hosts/probe.js', import.meta.url));

/** `probes` gives each implementation's arguments. A probe prints its times by the implementation's suffix. */
function sample(name: string, probes: Record<string, string[]>, rounds: number): Row {
  const samples: Row['samples'] = {};
  for (let round = 0; round < rounds; round++) {
    for (const [label, args] of Object.entries(probes)) {
      const printed = execFileSync(process.execPath, [PROBE, ...args], { stdio: 'pipe' });
      const times = JSON.parse(printed.toString()) as Record<string, number>;
      for (const [suffix, time] of Object.entries(times))
        (samples[label + suffix] ??= []).push(time);
    }
  }
  return { name, samples, notes: [] };
}

const suite: Suite = async (host) => {
  const rounds = Math.min(host.rounds, 7);
  const imports = {
    isobit: ['isobit', 'index'],
    'isobit/kernels': ['isobit', 'kernels'],
    tfjs: ['tfjs'],
  };
  const first = [sample('gelu of 4 million values', { isobit: ['long-call'] }, rounds)];
  const name = 'mobilenet_v2_int8';
  if ((await readCases(host)).some((model) => model.name === name)) {
    const probes = { isobit: ['isobit-model', name], 'LiteRT.js': ['litert-model', name] };
    first.push(sample(name, probes, rounds));
  }
  const tables: Record<string, Row[]> = {
    startup: [sample('import to first exp', imports, rounds)],
    first,
  };
  const sentence = 'minilm_int8, 16 tokens';
  if ((await readOnnxCases(host)).some((model) => model.name === sentence)) {
    const probes = { isobit: ['isobit-onnx', sentence], 'ORT-web': ['ort-onnx', sentence] };
    tables['onnx startup'] = [sample('import to first minilm_int8 embedding', probes, rounds)];
  }
  return { tables };
};
export default suite;
