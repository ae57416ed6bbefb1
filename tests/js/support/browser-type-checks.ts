// Compiled by docs.test.js with the DOM's types, and never run.
import type { Isobit } from 'isobit';
import { decodeImage } from 'isobit/image';

declare const ib: Isobit;
declare const x: Float32Array;
declare const file: ArrayBuffer;

export async function results(): Promise<Blob> {
  using tensor = ib.tensor(x);
  using model = ib.loadModel(file);
  const image = await decodeImage(file);
  return new Blob([
    ib.gelu(x),
    ib.quantize(x, { scale: 1 }),
    ...ib.split(x, { parts: 2 }),
    tensor.read(),
    image.data,
    ib.imageToInput(image, model.inputs[0]),
    ib.imageToInput(new ImageData(1, 1), model.inputs[0], { crop: new DOMRect(0, 0, 1, 1) }),
    ...model.run([x]),
  ]);
}
