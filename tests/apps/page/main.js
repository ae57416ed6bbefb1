import { MicVAD, NonRealTimeVAD } from '@ricky0123/vad-web';

import * as tasks from '../tasks.js';

tasks.useModelsAt('/models/');

async function findSpeech(samples) {
  const vad = await NonRealTimeVAD.new({ modelURL: '/vad/silero_vad_legacy.onnx' });
  const spans = [];
  for await (const { start, end } of vad.run(Float32Array.from(samples), 16000))
    spans.push({ start, end });
  return spans;
}

/** Hands frames to the detector for microphones, which has the newer models. */
async function hearSpeech(samples, model) {
  const heard = [];
  const vad = await MicVAD.new({
    model,
    baseAssetPath: '/vad/',
    startOnLoad: false,
    onSpeechEnd: (audio) => heard.push(audio.length / 16),
  });
  vad.frameProcessor.resume();
  for (let end = vad.frameSamples; end <= samples.length; end += vad.frameSamples)
    await vad.processFrame(Float32Array.from(samples.slice(end - vad.frameSamples, end)));
  return heard;
}

window.tasks = { ...tasks, findSpeech, hearSpeech };
