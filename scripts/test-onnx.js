// npm run test:onnx: the `onnx` step of npm test, with the checks that take minutes.

import { runSteps } from './lib/steps.js';
import { testOnnx } from './lib/tests.js';

await runSteps('npm run test:onnx', {
  onnx: {
    about: 'every digest of the public ONNX models on every target, and more random nodes',
    run: () => testOnnx({ ISOBIT_THOROUGH: '1' }),
  },
});
