// The view "Your model": a model, its input and its results.

import { type Sample, bundledLabels, fetchBundledModel, fetchBundledSamples } from '../bundled';
import { engine } from '../engine';
import { requireAtMostOne, joinFileNames, readText, sortFiles } from '../files';
import { loadSamplePhoto } from '../tasks/sample-photo';
import { bindCameraButton, stopCamera } from '../ui/camera';
import { showCode } from '../ui/code';
import { byId, createRadioButton, h, onFiles, paint } from '../ui/dom';
import { formatFileSize } from '../ui/figures';
import { showPreview } from '../ui/stage';
import { Status, type Task } from '../ui/status';
import type { Source } from '../worker/inputs';
import type { ModelDescription, ModelFiles } from '../worker/models';
import type { Image } from '../worker/images';
import type { RunResult } from '../worker/runs';
import type { Progress } from '../worker/timing';
import * as fields from './fields';
import { clearRunResult, showRunResult, showInputDescriptions, showTiming } from './results';
import { formatRunSnippet } from './snippet';

interface Input {
  image?: Image;
  arrays?: File[];
  /** Whether it is one of the bundled model's images. */
  isSample?: boolean;
}

/** A label file that the worker has parsed. */
interface Labels {
  name: string;
  id: number;
}

const ZEROS: Input = {};

const status = new Status('run-status');

let model: (ModelDescription & { name: string; isBundled: boolean }) | undefined;
let input = ZEROS;
/** Newest first. The first that matches the model names its classes; the others are ignored. */
let labels: Labels[] = [];
/** What was opened without a model, and may be meant for the next one. */
let pending: { labels: Labels[]; input?: Input } = { labels: [] };
let timedShapes: string | undefined;

/** Runs the model. Arrays become the current input only if it accepts them. */
async function run(next: Input): Promise<RunResult> {
  if (!model) throw new Error('No model is open. Open a .tflite or .onnx file.');
  const { image, arrays = [] } = next;
  if (image && !model.takesImage) {
    throw new Error(`${model.name} takes no image. Open a .npy file for each of its inputs.`);
  }
  // Keep an image even if the run fails, since another normalization, size or fit may succeed.
  if (image) input = next;
  if (image && !byId('preview').hasChildNodes()) showPreview(byId('preview'), image);
  fields.showImageFields(input.image);
  const source: Source = image
    ? { pixels: image.pixels, ...fields.readImageFields(image) }
    : { arrays };
  const runResult = await engine.runModel(
    source,
    fields.readSizes(),
    labels.map(({ id }) => id),
  );
  input = next;

  const wasRunNatively = model.isBundled && next.isSample && fields.areImageFieldsDefault();
  showRunResult(runResult, image, wasRunNatively ? image?.name : undefined);
  fields.showImageFields(image);
  fields.showSizes(runResult.inputs);
  byId('input-name').textContent = image?.name ?? (joinFileNames(arrays) || 'zeros');
  const origin = labels[runResult.labelsUsed]?.name;
  byId('labels-name').textContent = origin ? `Names from ${origin}` : '';
  for (const radio of byId('samples').querySelectorAll('input')) {
    radio.checked = next.isSample === true && radio.value === image?.name;
  }
  showCode('run-code', formatRunSnippet(model.name, source, runResult));
  return runResult;
}

/** The time depends on the inputs' shapes, so it is measured again when they change. */
async function runAndTime(next: Input, progress: Progress): Promise<RunResult> {
  const runResult = await run(next);
  const shapes = runResult.inputs.map(({ shape }) => shape).join(';');
  if (shapes !== timedShapes) showTiming(await engine.timeModel(progress));
  timedShapes = shapes;
  return runResult;
}

async function openModel(files: ModelFiles, isBundled: boolean): Promise<void> {
  const description = await engine.openModel(files);
  const { name, size } = files.model;
  model = { ...description, name, isBundled };
  timedShapes = undefined;
  fields.resetFields(description);
  clearRunResult();
  byId('model-name').textContent = `${name}, ${formatFileSize(size)}`;
  byId('restore').hidden = isBundled;
  showInputDescriptions(isBundled ? [] : description.inputs);
  byId('samples').hidden = !isBundled;
  byId('camera').hidden = !description.expectsImage;
}

async function openLabels(name: string, text: string): Promise<Labels> {
  return { name, id: await engine.openLabels({ name, text }) };
}

async function openBundled(progress: Progress): Promise<void> {
  const [first] = await fetchBundledSamples();
  await openModel({ model: await fetchBundledModel(), external: [] }, true);
  labels = [await openLabels('', bundledLabels)];
  pending = { labels: [] };
  await runAndTime({ image: first!.image, isSample: true }, progress);
}

/** For an image model, prefers the visitor's image, since the bundled ones are too small. */
async function getDefaultInput(): Promise<Input> {
  if (!model?.expectsImage) return ZEROS;
  if (pending.input?.image) return pending.input;
  const userImage = input.isSample ? undefined : input.image;
  return { image: userImage ?? (await loadSamplePhoto().catch(() => undefined)) ?? input.image };
}

/** Runs a new model on `explicitInput`, else on the pending arrays, else on the default input. */
async function runNewModel(
  explicitInput: Input | undefined,
  progress: Progress,
): Promise<RunResult> {
  const earlier = pending.input?.arrays && pending.input;
  const defaultInput = await getDefaultInput();
  pending = { labels: [] };
  input = defaultInput;
  if (explicitInput) return runAndTime(explicitInput, progress);
  const runResult = earlier && (await runAndTime(earlier, progress).catch(() => undefined));
  return runResult ?? runAndTime(defaultInput, progress);
}

async function explainUnusedLabels(file: Labels, { interpretation }: RunResult): Promise<Error> {
  const reason = interpretation?.classes
    ? await engine.explainLabelMismatch(file.id, interpretation.classes)
    : 'this model shows no classes to name';
  return new Error(`${file.name} is not used: ${reason}. It will be tried with the next model.`);
}

async function openFiles(files: File[], progress: Progress): Promise<void> {
  const sorted = await sortFiles(files);
  if (sorted.record[0])
    throw new Error(`${sorted.record[0].name} is a record: open it under Parity.`);
  // A binary file without a model goes to the library as one, for the most specific error message.
  const modelFile = requireAtMostOne(
    sorted.model.length > 0 ? sorted.model : sorted.binary,
    'model',
  );
  const photo = requireAtMostOne(sorted.image, 'photo');
  if (photo && sorted.array[0]) throw new Error('Open either a photo or .npy files, not both.');
  const opened = await Promise.all(
    sorted.text.map(async (file) => openLabels(file.name, await readText(file))),
  );
  const arrays = sorted.array[0] && { arrays: sorted.array };
  const explicitInput = photo ? { image: await engine.readImage(photo) } : arrays;

  let runResult;
  if (modelFile) {
    await openModel({ model: modelFile, external: sorted.binary }, false);
    labels = [...opened, ...pending.labels];
    runResult = await runNewModel(explicitInput, progress);
  } else {
    labels = [...opened, ...labels];
    pending = { labels: [...opened, ...pending.labels], input: explicitInput ?? pending.input };
    if (arrays) fields.clearSizes();
    runResult = await runAndTime(explicitInput ?? input, progress);
  }
  const isUsed = opened.some((file) => file === labels[runResult.labelsUsed]);
  if (opened[0] && !isUsed) {
    if (modelFile) pending.labels = opened;
    throw await explainUnusedLabels(opened[0], runResult);
  }
}

/** Stops the camera first, since its next frame would replace the result. */
function runTask(task: Task): void {
  stopCamera();
  void status.run(task);
}

function createSampleChoice({ image }: Sample): HTMLElement {
  const selectSample = () => runTask(() => run({ image, isSample: true }));
  const thumbnail = paint(h('canvas', { role: 'img', ariaLabel: image.name }), image.shown);
  return createRadioButton('sample', image.name, selectSample, thumbnail);
}

/** Resolves once the bundled model has classified its first image. */
export function startRun(): Promise<unknown> {
  onFiles(byId('run-view'), byId('run-files'), (files) =>
    runTask((progress) => openFiles(files, progress)),
  );
  byId('restore').onclick = () => runTask(openBundled);
  bindCameraButton(byId('camera'), 'environment', status, (image) => run({ image }));
  byId('image-options').onchange = byId('dimensions').onchange = () =>
    void status.run((progress) => runAndTime(input, progress));
  return status.run(async (progress) => {
    byId('samples').append(...(await fetchBundledSamples()).map(createSampleChoice));
    await openBundled(progress);
  });
}
