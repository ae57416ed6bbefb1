import { formatShape } from '../shapes';
import type { PreprocessingOptions, Source } from '../worker/inputs';
import type { RunResult } from '../worker/runs';

function quoteString(text: string): string {
  return `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;
}

function formatImageInput({ normalization, fit, background }: PreprocessingOptions): string {
  const options = [
    normalization !== 'auto' && `normalization: '${normalization as string}'`,
    fit !== 'stretch' && `fit: '${fit}'`,
    background !== undefined && `background: ${background as number}`,
  ].filter(Boolean);
  const last = options.length > 0 ? `, { ${options.join(', ')} }` : '';
  return `const inputs = [ib.imageToInput(image, model.inputs[0]${last})];`;
}

function formatArrayInputs({ inputs }: RunResult): string {
  const lines = inputs.map(
    ({ name, data, shape }) =>
      `  ${quoteString(name)}: { data: new ${data.constructor.name}(${data.length}), shape: ${formatShape(shape)} },\n`,
  );
  return `const inputs = { // Fill in your data.\n${lines.join('')}};`;
}

/** The code that repeats a run. */
export function formatRunSnippet(modelName: string, source: Source, runResult: RunResult): string {
  const isDynamic = runResult.inputs[0]?.dimensions
    .slice(1)
    .some((size) => typeof size !== 'number');
  const printsTopClass =
    runResult.interpretation?.kind === 'classes' && 'pixels' in source && !isDynamic;
  return `import { load } from 'isobit';

const ib = await load();
const model = ib.loadModel(await (await fetch(${quoteString(modelName)})).arrayBuffer());
${'pixels' in source ? formatImageInput(source.options) : formatArrayInputs(runResult)}
const outputs = model.run(inputs);${printsTopClass ? '\nconsole.log(ib.topK(outputs[0], 1));' : ''}`;
}
