// The GEMM and convolution epilogue works on blocks of 2 * VLANES output channels.
//
// A block's `header` is its packed epilogue parameters: BLOCK_ROWS rows of one int32 per channel.
// The last block overlaps the previous one, so only an output narrower than one block has a tail.
#ifndef ISB_CORE_KERNELS_FIXED_BLOCK_H_
#define ISB_CORE_KERNELS_FIXED_BLOCK_H_

#include "core/kernels/kernels.h"

enum { BLOCK_MAX_CHANNELS = 32 };

// Run-time input quantization, for epilogues that produce float32 or int32 from 8-bit inputs.
typedef struct isb_row_scaling {
  // One per row if `stride` is 1 (which requires a window without padding), or one for all rows if
  // it is 0. May be NULL for int32 output if the packed bias already includes the zero point.
  const isobit_quantization *quantizations;
  uint8_t stride;
  bool scale_separately;  // (sum * weight scale) * input scale, in that order.
} isb_row_scaling;

// The destination of one block's results, for `count` pixels or GEMM rows.
typedef struct isb_block_output {
  int8_t *data;
  size_t pixel_stride;  // In bytes.
  size_t channels;      // Of the whole output. Lanes beyond this count are not stored.
  size_t count;
  isb_row_scaling scaling;  // Indexed from the first of these rows.
} isb_block_output;

// How the epilogue converts accumulators to outputs. See rescale.h for the arithmetic.
typedef enum isb_rescaling {
  RESCALE_POSITIVE,  // As RESCALE_SIGNED, when the output clamp discards negative accumulators.
  RESCALE_SIGNED,    // Double rounding, computed in f32.
  RESCALE_WIDE,      // Double rounding with 64-bit products, for any multiplier.
  RESCALE_F64,       // Single rounding, in f64.
  RESCALE_TO_INT32,  // accumulator - input zero point * column sum.
  RESCALE_TO_FLOAT   // The same, then scaled, biased and clamped in f32.
} isb_rescaling;

enum {
  ROW_BIAS,
  ROW_SHARED,  // Not per channel: SHARED_RESCALING and SHARED_BASE.

  ROW_SCALE = 2,  // RESCALE_POSITIVE and RESCALE_SIGNED.
  ROW_OFFSET,
  ROW_RESIDUE,
  ROW_NUDGE,  // RESCALE_WIDE too.

  ROW_LEFT = 2,  // RESCALE_WIDE.
  ROW_MANTISSA,
  ROW_RIGHT,

  ROW_F64_SCALES = 2,  // RESCALE_F64: two rows of doubles.
  ROW_F64_LIMIT = 4,

  ROW_COLUMN_SUM = 2,  // RESCALE_TO_INT32 and RESCALE_TO_FLOAT.
  ROW_WEIGHT_SCALE,    // RESCALE_TO_FLOAT.
  ROW_FLOAT_BIAS,
  ROW_BOUNDS,  // Not per channel: the output minimum and maximum.

  BLOCK_ROWS = 6
};
// Rows used by float32 weights, whose channels are in natural order.
enum { ROW_FLOAT_MIN = ROW_SCALE, ROW_FLOAT_MAX };

enum { SHARED_RESCALING, SHARED_BASE };  // The base is subtracted from each rescaled value.

// Rescaling in f32 puts results in one binade that is 512 * RESCALE_UNIT wide, with 2^14 ULP per
// unit. Its exponent is small enough that the float's bits, shifted right by 14, fit an int16.
enum { RESCALE_FRACTION_BITS = 14, RESCALE_ZERO = 768, RESCALE_BASE = 48 * 512 + 256 };
#define RESCALE_UNIT 0x1p-88F

// RESCALE_WIDE clamps the left shift and its operand to these limits, where the result saturates.
enum { RESCALE_MAX_LEFT_SHIFT = 11, RESCALE_MAX_SHIFTED = 1 << 19 };

// The lane index of `channel` in a block. The two vectors alternate every four channels, because
// x86 unpacks and packs within 128-bit lanes.
static inline size_t block_slot(size_t lanes, size_t channel) {
  const size_t run = size_min(lanes, 4);
  return channel / run % 2 * lanes + channel / (2 * run) * run + channel % run;
}

static inline isb_rescaling header_rescaling(const int32_t *header, size_t width) {
  return (isb_rescaling)header[ROW_SHARED * width + SHARED_RESCALING];
}

static inline size_t block_first_channel(size_t width, size_t channels, size_t block) {
  return channels < width ? 0 : size_min(block * width, channels - width);
}

#endif  // ISB_CORE_KERNELS_FIXED_BLOCK_H_
