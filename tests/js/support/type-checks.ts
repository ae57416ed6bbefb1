// Compiled by docs.test.js, and never run: calls must have the types that they really return.
import type { Isobit, Tensor } from 'isobit';

declare const ib: Isobit;
declare const x: Float32Array;
declare const bytes: Uint8Array;
declare const tensor: Tensor<'float32'>;
const unit = { scale: 1 };

ib.exp(x) satisfies Float32Array;
ib.exp([1]) satisfies Float32Array;
ib.exp(tensor) satisfies Tensor<'float32'>;
ib.exp(tensor, { out: x }) satisfies Float32Array;
ib.abs(new Int32Array(1)) satisfies Int32Array;
ib.unary('gelu_tanh', x, { mode: 'fast' }) satisfies Float32Array;
ib.unary('log1p', x) satisfies Float32Array;
ib.quantize(x, unit) satisfies Int8Array;
ib.quantize(tensor, { ...unit, dtype: 'uint8' }) satisfies Tensor<'uint8'>;
ib.quantize(x, ib.loadModel(bytes).inputs[0]) satisfies Int8Array | Uint8Array;
ib.requantize(bytes, { input: unit, output: unit }) satisfies Uint8Array;
ib.quantizedUnary('tanh', { input: unit, output: unit })(bytes) satisfies Uint8Array;
ib.split(bytes, { parts: 2 }) satisfies Uint8Array[];
ib.concat([tensor, tensor]) satisfies Tensor<'float32'>;
ib.tensor(4) satisfies Tensor<'float32'>;
ib.tensor(bytes) satisfies Tensor<'uint8'>;
ib.tensor([true], { dtype: 'bool' }) satisfies Tensor<'bool'>;
const matrix = { data: tensor, shape: [2, 2] };
ib.add(x, 1) satisfies Float32Array;
ib.sub(1, tensor) satisfies Tensor<'float32'>;
ib.mul(x, matrix).data satisfies Float32Array;
ib.sum(matrix) satisfies number;
ib.argMax(x, { shape: [2, 2] }) satisfies Int32Array;
ib.mean(matrix, { axis: 0 }).data satisfies Tensor<'float32'>;
ib.normalize(tensor, { out: x }) satisfies Float32Array;
ib.matmul({ data: new Int8Array(4), shape: [2, 2] }, [1, 2]).data satisfies Int32Array;
ib.matmul(matrix, matrix).data satisfies Tensor<'float32'>;

const model = ib.loadModel(bytes);
const image = { data: bytes, width: 1, height: 1 };
(model.run([x], { dequantize: true })[0][0] * 100) satisfies number;
(model.run({ x }, { dequantize: true }).y[0] * 100) satisfies number;
model.run([x])[0].length satisfies number;
model.run({ x: { data: x, shape: [1] }, mask: [true] }).y.shape satisfies number[];
model.run([ib.imageToInput(image, model.inputs[0], { ownSize: true })])[0].data
  .length satisfies number;
model.run([x], { out: [tensor] })[0] satisfies Tensor<'float32'>;
model.run({ x: { data: x, shape: [1] } }, { resident: true }).y.data satisfies Tensor;
model.trace([x], { values: true })[0].shape satisfies number[];

// @ts-expect-error A trace has values only on request.
void model.trace([x])[0].data;
// @ts-expect-error Bare arrays give bare arrays.
void model.run([x])[0].shape;
// @ts-expect-error Doubles are refused.
ib.exp(new Float64Array(1));
// @ts-expect-error Names are spelled as in C.
ib.unary('geluTanh', x);
// @ts-expect-error There is no such mode.
ib.exp(x, { mode: 'quick' });
// @ts-expect-error The result is no tensor.
ib.exp(x).dispose();
