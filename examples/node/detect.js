// Draws what a stock SSD detector finds: node examples/node/detect.js MODEL PHOTO > boxes.svg
import { readFileSync } from 'node:fs';

import { load } from 'isobit';
import { decodeImage } from 'isobit/image';

const [modelFile, photoFile] = process.argv.slice(2).map((path) => readFileSync(path));
const ib = await load();
const model = ib.loadModel(modelFile);
const photo = await decodeImage(photoFile);
const { width, height } = photo;
const [boxes, classes, scores] = model.run([ib.imageToInput(photo, model.inputs[0])]);

console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">`);
// A browser tells the real format from the bytes.
console.log(`<image href="data:image/png;base64,${photoFile.toString('base64')}"/>`);
// The best come first. Each box is in fractions of the image, which was stretched to fit.
for (let i = 0; scores[i] > 0.5; i++) {
  const [top, left, bottom, right] = Array.from(boxes.slice(4 * i, 4 * i + 4), Number);
  const [x, y] = [left * width, top * height];
  const name = model.labels?.[Number(classes[i])] ?? String(classes[i]);
  const text = name.replace(/[<&]/g, (c) => `&#${c.charCodeAt(0)};`);
  const path = `M${x} ${y}H${right * width}V${bottom * height}H${x}Z`;
  console.log(`<path d="${path}" fill="none" stroke="lime" stroke-width="3"/>`);
  console.log(`<text x="${x + 8}" y="${y + 22}" font-size="20" fill="lime">${text}</text>`);
}
console.log('</svg>');
