import { parse } from 'npyjs';

import { PYTHON } from '../../cli/support/programs.js';
import { parseNpy } from '../../js/support/golden.js';
import { run } from '../../js/support/helpers.js';

/** Whether this is `npm run test:onnx`, which also has the tests that take minutes. */
export const THOROUGH = Boolean(process.env.ISOBIT_THOROUGH);

/** Runs a script of tools/onnx, which must succeed, and returns its output. */
export const runTool = (script, ...args) =>
  run(PYTHON, [`tools/onnx/${script}`, ...args], { timeout: THOROUGH ? 0 : 600_000 });

/** The values of a .npy file, with their shape. */
export const parseShaped = (bytes) => ({
  data: parseNpy(bytes),
  shape: parse(new Uint8Array(bytes).buffer).shape,
});
