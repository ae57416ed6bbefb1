// Classifies a photo: node examples/node/classify.js [MODEL PHOTO [LABELS]]
// Without arguments, it takes the bundled model and one of its images.
import { readFileSync } from 'node:fs';

import { load } from 'isobit';
import { decodeImage } from 'isobit/image';

const BUNDLED = ['model.tflite', 'pictures/sneaker-1.png', 'labels.txt'].map(
  (name) => new URL(`../../models/fashion/${name}`, import.meta.url),
);
const paths = process.argv.length > 2 ? process.argv.slice(2) : BUNDLED;
const [modelFile, photoFile, labelFile] = paths.map((path) => readFileSync(path));
if (!photoFile) {
  console.error('usage: node classify.js [MODEL PHOTO [LABELS]]');
  process.exit(2);
}

const ib = await load();
const model = ib.loadModel(modelFile);
const photo = await decodeImage(photoFile); // A PNG, JPEG or BMP file of any size.
const input = ib.imageToInput(photo, model.inputs[0]);
const [scores] = model.run([input], { dequantize: true });

const labels = labelFile ? new TextDecoder().decode(labelFile).split(/\r?\n/) : model.labels;
for (const { index, value } of ib.topK(scores, 3)) {
  console.log(`${labels?.[index] ?? `class ${index}`}: ${value.toFixed(3)}`);
}
console.log(`digest ${ib.digest(scores).toString(16)} on ${ib.backend}`);
model.dispose();
