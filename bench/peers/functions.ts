// Each peer's single-threaded function from a Float32Array to a new one.
import * as tf from '@tensorflow/tfjs-core';
import * as ort from 'onnxruntime-web';

import type { Host } from '../host.js';
import { startLiteRt } from './litert.js';
import { startTfjsBackend } from './tfjs.js';

type Floats = Float32Array<ArrayBuffer>;
export type PeerFunction = (x: Floats) => ArrayLike<number> | Promise<ArrayLike<number>>;
/** Gives undefined for a function that the peer lacks. */
export type Peer = (name: string, count: number) => Promise<PeerFunction | undefined>;

async function startOrt(host: Host): Promise<Peer> {
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = host.locate('onnxruntime-web/dist/');
  return async (name, count) => {
    const session = await ort.InferenceSession.create(await host.read(`${name}.${count}.onnx`));
    return async (x) => (await session.run({ x: new ort.Tensor('float32', x) })).y!.data as Floats;
  };
}

const TFJS_FUNCTIONS: Record<string, (x: tf.Tensor) => tf.Tensor> = {
  exp: tf.exp,
  log: tf.log,
  sin: tf.sin,
  tanh: tf.tanh,
  sigmoid: tf.sigmoid,
  erf: tf.erf,
  softplus: tf.softplus,
  sqrt: tf.sqrt,
  atan: tf.atan,
  asinh: tf.asinh,
  // It has no kernel for these two, so they are composed as its own layers compose them.
  gelu: (x) => tf.tidy(() => tf.mul(tf.mul(x, 0.5), tf.add(tf.erf(tf.mul(x, Math.SQRT1_2)), 1))),
  hardswish: (x) => tf.tidy(() => tf.mul(tf.mul(x, 1 / 6), tf.relu6(tf.add(x, 3)))),
};

async function startTfjs(host: Host): Promise<Peer> {
  await startTfjsBackend(host);
  return async (name) => {
    const operation = TFJS_FUNCTIONS[name]!;
    // Not under tf.tidy, which would search the returned array for tensors.
    return (x) => {
      const input = tf.tensor1d(x);
      const output = operation(input);
      const values = output.dataSync();
      input.dispose();
      output.dispose();
      return values;
    };
  };
}

async function startLiteRtFunctions(host: Host): Promise<Peer> {
  const loadModel = await startLiteRt(host);
  const text = new TextDecoder().decode(await host.read('litert-functions.json'));
  const available = JSON.parse(text) as string[];
  return async (name, count) => {
    if (!available.includes(name)) return undefined;
    const run = await loadModel(`${name}.${count}.tflite`);
    return async (x) => (await run(x))[0]!;
  };
}

export async function startPeers(host: Host): Promise<Record<string, Peer>> {
  return {
    'ORT-web': await startOrt(host),
    tfjs: await startTfjs(host),
    'LiteRT.js': await startLiteRtFunctions(host),
  };
}
