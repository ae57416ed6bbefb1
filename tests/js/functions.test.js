import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';

import { load } from 'isobit/kernels';

import { floatsToBits, bitsToFloats, hex } from './support/golden.js';
import { assertFails, assertSameBits, BACKENDS, randomArray } from './support/helpers.js';
import { roundAway, roundEven } from './support/reference.js';

/** Several chunks and a tail. */
const LONG = 70_001;
const PLAIN = {
  abs: Math.abs,
  neg: (x) => -x,
  square: (x) => x * x,
  sqrt: Math.sqrt,
  reciprocal: (x) => 1 / x,
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  round: roundAway,
  round_even: roundEven,
  sign: Math.sign,
  logical_not: (x) => (x === 0 ? 1 : 0),
};
const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

for (const backend of BACKENDS) {
  const ib = await load({ backend });

  describe(`functions on ${backend}`, () => {
    test('those without modes equal their definitions', () => {
      assert.deepEqual(
        Object.keys(PLAIN),
        ib.functions.filter((f) => !f.hasModes).map((f) => f.name),
      );
      const signed = randomArray(Float32Array, LONG, -100, 100);
      signed.set([0, -0, 0.5, 2.5, -2.5, 0.49999997, 8388609, Infinity]);
      for (const [name, definition] of Object.entries(PLAIN)) {
        const x = name === 'sqrt' ? signed.map(Math.abs) : signed;
        assertSameBits(ib.unary(name, x), x.map(definition), name);
      }
    });

    test('a method, a name, out, in-place use and tensors all give one result', () => {
      for (const length of [0, 16, LONG]) {
        const x = randomArray(Float32Array, length, -3, 3);
        const tensor = ib.tensor(x);
        for (const { name } of ib.functions) {
          const method = ib[camelCase(name)];
          const mode = name.length % 2 ? 'fast' : 'exact';
          const expected = ib.unary(name, x, { mode });
          const [out, same, resident] = [
            new Float32Array(length),
            x.slice(),
            method(tensor, { mode }),
          ];
          assert.equal(method(x, { mode, out }), out);
          assertSameBits(out, expected, name);
          assertSameBits(method(same, { mode, out: same }), expected, name);
          assertSameBits(resident.read(), expected, name);
          assertSameBits(method(tensor, { mode, out: out.fill(0) }), expected, name);
          resident.write(out.fill(0));
          assertSameBits(method(x, { mode, out: resident }).read(), expected, name);
          resident.dispose();
        }
      }
    });

    test('a value does not change with its position or the length', () => {
      const chunkEdges = [16_383, 16_384, 16_385, 32_768, LONG - 1];
      for (const length of [...Array(67).keys()].map((n) => n + 1).concat(LONG)) {
        for (const index of length === LONG ? chunkEdges : Array(length).keys()) {
          const x = randomArray(Float32Array, length + 3, -50, 50)
            .subarray(length % 4)
            .subarray(0, length);
          floatsToBits(x)[index] = 0xbf8d7a30;
          assert.equal(
            hex(floatsToBits(ib.softplus(x))[index]),
            '3E9270C1',
            `${index} of ${length}`,
          );
        }
      }
    });

    test('NaNs are canonical from arithmetic, and keep their bits through abs, neg and clamp', () => {
      const nan = bitsToFloats([0xffa00001]);
      const results = [
        ib.log([-1]),
        ib.scale([Infinity], [0]),
        ib.exp(nan),
        ib.abs(nan),
        ib.neg(nan),
        ib.clamp(nan, { min: 0 }),
      ];
      assert.deepEqual(
        results.map((y) => hex(floatsToBits(y)[0])),
        ['7FC00000', '7FC00000', '7FC00000', '7FA00001', '7FA00001', 'FFA00001'],
      );
      assert.equal(hex(floatsToBits(ib.exp([-100]))[0]), '0000001B');
    });

    test('strict names the first bad index in any chunk, and writes nothing', () => {
      for (const index of [0, 16_384, 50_000, LONG - 2]) {
        const x = new Float32Array(LONG).fill(2).fill(-1, index);
        const [before, tensor] = [x.slice(), ib.tensor(x)];
        for (const input of [x, tensor]) {
          assertFails(
            () => ib.log(input, { strict: true, out: input }),
            'DOMAIN',
            RegExp(`index ${index} `),
          );
        }
        assertSameBits(x, before);
        assertSameBits(tensor.read(), before);
      }
      assertFails(() => ib.reciprocal([1, 0], { strict: true }), 'DOMAIN', /index 1 /);
      assertSameBits(ib.exp([1000, 0], { strict: true }), Float32Array.of(Infinity, 1));
    });

    test('int32 functions wrap around, and bytes have logical_not', () => {
      const x = randomArray(Int32Array, LONG, -(2 ** 31), 2 ** 31);
      x.set([-(2 ** 31), 0, 46341]);
      const definitions = {
        abs: Math.abs,
        neg: (v) => -v,
        square: (v) => Math.imul(v, v),
        sign: Math.sign,
      };
      for (const [name, definition] of Object.entries(definitions)) {
        assertSameBits(ib.unary(name, x), x.map(definition), name);
      }
      assertSameBits(ib.logicalNot(Uint8Array.of(0, 1, 255)), Uint8Array.of(1, 0, 0));
      assertFails(() => ib.unary('exp', x), 'TYPE', /exp.*int32|int32.*exp/);
    });

    test('clamp accepts floats and integers, and checks its bounds', () => {
      assertSameBits(ib.clamp([-1, -0, 3, 7], { min: 0, max: 6 }), Float32Array.of(0, -0, 3, 6));
      assertSameBits(ib.clamp(Int8Array.of(-128, 0, 127), { min: -5 }), Int8Array.of(-5, 0, 127));
      assertSameBits(ib.unary('clamp', Uint8Array.of(0, 255), { max: 200 }), Uint8Array.of(0, 200));
      assertFails(() => ib.clamp([1], { min: NaN }), 'NAN_BOUND');
      assertFails(() => ib.clamp([], { min: 2, max: 1 }), 'BOUNDS');
      assertFails(() => ib.clamp(Int8Array.of(1), { max: 300 }), 'BOUNDS');
    });

    test('isFinite gives bytes', () => {
      const x = randomArray(Float32Array, LONG, -1e39, 1e39).fill(NaN, 20_000, 20_005);
      assertSameBits(ib.isFinite(x), Uint8Array.from(x, Number.isFinite));
      assertSameBits(ib.unary('is_finite', [1, NaN]), Uint8Array.of(1, 0));
    });
  });
}

test('the types declare exactly the functions that the C library has', async () => {
  const types = readFileSync(
    new URL('../../bindings/js/src/api/functions.ts', import.meta.url),
    'utf8',
  );
  const [, body] = types.match(/interface UnaryFunctions \{(.*?)\n\}/s);
  const declared = [...body.matchAll(/^ +(\w+):/gm)].map((match) => match[1]);
  const { functions } = await load();
  assert.deepEqual(declared.sort(), functions.map(({ name }) => camelCase(name)).sort());
});
