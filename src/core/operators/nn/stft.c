// The parts of a short-time Fourier transform of a real signal:
//
//   STFT_FRAMES  signal [batch][samples] -> frames [batch][frame][length]
//   DFT_MATRIX   length -> the DFT matrix [length][bins * 2], for a matmul with the frames
//   REAL_DFT     frames -> [batch][frame][bins * 2], the same matmul without storing the matrix
//
// Each pair of columns is a bin's real and imaginary part. docs/onnx.md specifies the arithmetic.
#include <string.h>

#include "core/base/context.h"
#include "core/compute/matmul/unpacked.h"
#include "core/kernels/math/kernels.h"
#include "core/operators/checks.h"

enum { SIGNAL, FRAME_STEP, WINDOW, FRAME_LENGTH };

static void copy_frames(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const size_t *dims = step->outputs[0]->shape.dims, frame_count = dims[1], length = dims[2];
  const size_t sample_count = step->inputs[SIGNAL]->shape.dims[1],
               frame_step = (size_t)isb_get_operand_int(step->inputs[FRAME_STEP], 0);
  for (size_t i = begin; i < end; i++) {
    const size_t start = i / frame_count * sample_count + i % frame_count * frame_step;
    memcpy((float *)step->outputs[0]->data + i * length,
           (const float *)step->inputs[SIGNAL]->data + start, length * sizeof(float));
  }
}

static isobit_status shape_frames(isb_step *step) {
  isb_value *const *inputs = step->inputs;
  const isb_shape *signal = &inputs[SIGNAL]->shape;
  ISB_TRY(isb_check_input_rank(step, SIGNAL, 2, 3));
  if (signal->rank == 3 && signal->dims[2] != 1)
    REFUSE(step->error, "the signal's last dimension is %zu, but must be 1 (a real signal)",
           signal->dims[2]);
  ISB_TRY(isb_check_element_count(step, FRAME_STEP, 1));
  ISB_TRY(isb_check_element_count(step, FRAME_LENGTH, 1));
  const int32_t frame_step = isb_get_operand_int(inputs[FRAME_STEP], 0);
  const int32_t length = inputs[FRAME_LENGTH] ? isb_get_operand_int(inputs[FRAME_LENGTH], 0)
                         : inputs[WINDOW]     ? (int32_t)inputs[WINDOW]->count
                                              : (int32_t)signal->dims[1];
  REQUIRE(step->error, frame_step > 0, "frame_step (%d) must be at least 1", frame_step);
  REQUIRE(step->error, length > 0 && (size_t)length <= signal->dims[1],
          "frame_length (%d) must be between 1 and the signal's length (%zu)", length,
          signal->dims[1]);
  if (inputs[WINDOW])
    ISB_TRY(isb_check_input_shape(step, WINDOW, &(isb_shape){1, {(size_t)length}}));
  const size_t frame_count = (signal->dims[1] - (size_t)length) / (size_t)frame_step + 1;
  step->task = copy_frames;
  step->items = signal->dims[0] * frame_count;
  step->grain = ISB_ELEMENT_GRAIN / (size_t)length;
  return isb_step_set_shape(step, &(isb_shape){3, {signal->dims[0], frame_count, (size_t)length}});
}

const isb_operator isb_op_stft_frames = {
    .inputs = ISB_INPUTS(
        {"signal", .types = ISB_FLOATS},
        {"frame_step", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
        {"window", .role = ISB_SHAPE_ONLY, .is_optional = true},
        {"frame_length", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .shape = shape_frames,
};

// REAL_DFT generates the matrix in blocks of this many bins.
enum { BLOCK_BINS = 32 };

typedef struct dft_parameters {
  int32_t onesided;  // Compute only bins [0, length / 2].
} dft_parameters;

typedef struct twiddle {
  float real, imaginary;
} twiddle;

typedef struct dft_plan {
  size_t length, bin_count, frame_count;
  size_t twiddles_offset, workers_offset;  // In the scratch memory.
  // Each worker has a block of the matrix, the block's result and the matmul's scratch memory.
  size_t block_size, result_size, worker_size;
  isobit_context serial_context;
} dft_plan;

// Returns t in [-pi/2, pi/2] with sin(t) = cos(angle), where `angle` is in units of a right angle
// divided by `length`. The reduction is in integers, so the cosine's zeros are exact.
static float reduce_angle(int64_t angle, int64_t length) {
  const int64_t offset = angle % (4 * length) - 2 * length;
  return (float)((offset < 0 ? -offset : offset) - length) / (float)length * 1.57079633F;
}

// twiddles[j] = exp(-2 pi i j / length). The imaginary part is the cosine a right angle later.
static const twiddle *compute_twiddles(const isb_step *step) {
  const dft_plan *plan = step->state;
  const int64_t length = (int64_t)plan->length;
  twiddle *twiddles = (void *)(step->scratch + plan->twiddles_offset);
  for (int64_t j = 0; j < length; j++)
    twiddles[j] = (twiddle){reduce_angle(4 * j, length), reduce_angle(4 * j + length, length)};
  isb_math_kernels_for(step->context->backend)
      ->unary(ISOBIT_FUNCTION_SIN, ISOBIT_MODE_EXACT, (float *)twiddles, (float *)twiddles,
              2 * plan->length);
  return twiddles;
}

// matrix[n][k] = twiddles[n * (first_bin + k) % length], for k in [0, bin_count).
static void fill_matrix(const twiddle *twiddles, size_t length, size_t first_bin, size_t bin_count,
                        twiddle *matrix) {
  for (size_t n = 0, first_index = 0; n < length; n++) {
    for (size_t k = 0, index = first_index; k < bin_count; k++) {
      *matrix++ = twiddles[index];
      index = index + n < length ? index + n : index + n - length;
    }
    first_index = (first_index + first_bin) % length;
  }
}

static isobit_status plan_dft(isb_step *step, size_t length) {
  dft_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  plan->length = length;
  plan->bin_count = ((const dft_parameters *)step->parameters)->onesided ? length / 2 + 1 : length;
  plan->twiddles_offset = isb_step_claim_scratch(step, size_mul(length, sizeof(twiddle)));
  return ISOBIT_OK;
}

static isobit_status write_matrix(const isb_step *step) {
  const dft_plan *plan = step->state;
  fill_matrix(compute_twiddles(step), plan->length, 0, plan->bin_count, step->outputs[0]->data);
  return ISOBIT_OK;
}

static isobit_status shape_matrix(isb_step *step) {
  ISB_TRY(plan_dft(step, (size_t)isb_get_operand_int(step->inputs[0], 0)));
  const dft_plan *plan = step->state;
  return isb_step_set_shape(step, &(isb_shape){2, {plan->length, 2 * plan->bin_count}});
}

static isb_unpacked_gemm describe_block_matmul(const dft_plan *plan, size_t bin_count) {
  return (isb_unpacked_gemm){
      ISOBIT_FLOAT32,           plan->frame_count,         plan->length,        2 * bin_count,
      .a_stride = plan->length, .b_stride = 2 * bin_count, .b_column_stride = 1};
}

static void transform_blocks(void *argument, size_t worker, size_t begin, size_t end) {
  const isb_step *step = argument;
  const dft_plan *plan = step->state;
  const twiddle *twiddles = (const void *)(step->scratch + plan->twiddles_offset);
  uint8_t *block = step->scratch + plan->workers_offset + worker * plan->worker_size,
          *result = block + plan->block_size;
  for (size_t first_bin = begin * BLOCK_BINS; first_bin < end * BLOCK_BINS;
       first_bin += BLOCK_BINS) {
    const size_t bin_count = size_min(BLOCK_BINS, plan->bin_count - first_bin),
                 row_size = bin_count * sizeof(twiddle);
    fill_matrix(twiddles, plan->length, first_bin, bin_count, (void *)block);
    isb_unpacked_gemm matmul = describe_block_matmul(plan, bin_count);
    matmul.a = step->inputs[0]->data;
    matmul.b = block;
    matmul.y = result;
    isb_run_unpacked_gemm(&plan->serial_context, &matmul, result + plan->result_size);
    for (size_t i = 0; i < plan->frame_count; i++) {
      memcpy((twiddle *)step->outputs[0]->data + i * plan->bin_count + first_bin,
             result + i * row_size, row_size);
    }
  }
}

static isobit_status run_dft(const isb_step *step) {
  const dft_plan *plan = step->state;
  compute_twiddles(step);
  isb_parallel_for(step->context, size_div_up(plan->bin_count, BLOCK_BINS), 1, transform_blocks,
                   (void *)step);
  return ISOBIT_OK;
}

static isobit_status shape_dft(isb_step *step) {
  const size_t *dims = step->inputs[0]->shape.dims;
  ISB_TRY(plan_dft(step, dims[2]));
  dft_plan *plan = step->state;
  ISB_TRY(isb_step_set_shape(step, &(isb_shape){3, {dims[0], dims[1], 2 * plan->bin_count}}));
  plan->frame_count = dims[0] * dims[1];
  if (plan->frame_count == 0) return ISOBIT_OK;
  plan->serial_context = *step->context;
  plan->serial_context.parallel.threads = 1;
  // A multiple of ISB_ALIGNMENT, so each part of a worker's memory is aligned.
  const size_t row_size = BLOCK_BINS * sizeof(twiddle);
  const isb_unpacked_gemm matmul = describe_block_matmul(plan, BLOCK_BINS);
  plan->block_size = size_mul(plan->length, row_size);
  plan->result_size = size_mul(plan->frame_count, row_size);
  plan->worker_size = size_add(size_add(plan->block_size, plan->result_size),
                               isb_get_unpacked_gemm_scratch_size(&plan->serial_context, &matmul));
  plan->workers_offset =
      isb_step_claim_scratch(step, size_mul(plan->worker_size, step->context->parallel.threads));
  step->work = (uint64_t)step->outputs[0]->count * plan->length;
  return ISOBIT_OK;
}

static const isb_parameter parameter_list[] = {ISB_PARAMETER(dft_parameters, onesided, 1), {0}};

// `length` is one positive integer.
const isb_operator isb_op_dft_matrix = {
    .inputs = ISB_INPUTS({"length", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = parameter_list,
    .output_types = ISB_FLOATS,
    .shape = shape_matrix,
    .run = write_matrix,
};

// `frames` has the shape of STFT_FRAMES's output.
const isb_operator isb_op_real_dft = {
    .inputs = ISB_INPUTS({"frames", .types = ISB_FLOATS}),
    .parameters = parameter_list,
    .shape = shape_dft,
    .run = run_dft,
};
