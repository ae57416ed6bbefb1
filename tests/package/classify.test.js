// examples/c/classify.c gives LiteRT's class on public models of each kind of output.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { noShared, program, root, SHARED, write } from '../cli/support/programs.js';
import { parseNpy } from '../js/support/golden.js';

const classify = program(join(root, 'build/native/tests/package/examples/classify'));
const array = (path) => parseNpy(readFileSync(join(SHARED, 'models', path)));

for (const name of ['mobilenet_v1_025_128_uint8', 'mobilenet_v2_int8', 'mobilenet_v2_torch']) {
  test(`${name} names a parrot`, { skip: noShared }, () => {
    // This model's input is the photo's own pixels.
    const pixels = array('mobilenet_v1_025_128_uint8/parrot.in0.npy');
    const header = Buffer.from('P6\n# As GIMP writes it\n128 128\n255\n');
    write('parrot.ppm', Buffer.concat([header, pixels]));
    const scores = array(`${name}/parrot.out0.npy`);
    assert.match(
      classify.succeeds(join(SHARED, 'models', name, 'model.tflite'), 'parrot.ppm'),
      new RegExp(`^class ${scores.indexOf(Math.max(...scores))}, score [\\d.]+\n$`),
    );
  });
}
