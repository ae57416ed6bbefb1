// Integer functions, quantization, tables, split, concat, scale and softmax: as single calls, and
// as operators.
//
// Throughout this file:
// - Arrays are aligned for their elements. An empty one may be NULL, and empty work succeeds.
// - An output may be its input where their elements have one size. Any other overlap is an error.
// - Single calls allocate nothing, keep no state and may be made from any thread.
// - Besides the errors listed, each call may give ARGUMENT, BACKEND, NULL, OVERFLOW or OVERLAP.
#ifndef ISOBIT_OPERATORS_H_
#define ISOBIT_OPERATORS_H_

#include "isobit/base.h"
#include "isobit/functions.h"

#ifdef __cplusplus
extern "C" {
#endif

// One axis of a dense, row-major array.
typedef struct isobit_axis {
  const size_t *shape;
  size_t rank;
  int32_t axis;  // From 0, or counted from the end if negative.
} isobit_axis;

// Quantization parameters: q dequantizes to scale * (q - zero_point).
//
// Errors: TYPE, SCALE, ZERO_POINT, BOUNDS.
typedef struct isobit_encoding {
  isobit_dtype dtype;  // int8 or uint8.
  float scale;         // Finite and above zero.
  int32_t zero_point;  // Within the type.
  bool clamp;          // Whether quantized outputs are clamped to [min, max].
  int32_t min, max;
} isobit_encoding;

// ---- Integer functions --------------------------------------------------------------------------

// isobit_unary for integers: abs, neg, square and sign on int32, which wrap around, and logical_not
// on int8 and uint8. For functions of quantized values, see isobit_tabulate.
//
// Errors: TYPE.
ISOBIT_API isobit_status isobit_unary_integer(const isobit_context *context,
                                              isobit_function function, isobit_dtype dtype,
                                              const void *input, void *output, size_t count,
                                              isobit_error *error);

// isobit_clamp for int8, uint8 and int32. A bound is a value of the type, or infinite for none.
//
// Errors: TYPE, NAN_BOUND, BOUNDS.
ISOBIT_API isobit_status isobit_clamp_integer(const isobit_context *context, isobit_dtype dtype,
                                              const void *input, void *output, size_t count,
                                              double min, double max, isobit_error *error);

// ---- Quantization -------------------------------------------------------------------------------

typedef enum isobit_rounding {
  ISOBIT_ROUND_AWAY = 0,  // Ties away from zero, as in TensorFlow Lite.
  ISOBIT_ROUND_EVEN = 1   // Ties to even, as in ONNX and PyTorch.
} isobit_rounding;

typedef struct isobit_quantize_options {
  size_t size;  // sizeof(isobit_quantize_options).
  isobit_rounding rounding;
  // For quantization per channel: a scale for each index along `axis`, in place of the encoding's,
  // and optionally a zero point for each too. An operator's axis is its rows, so it needs none.
  const float *scales;
  const int32_t *zero_points;
  const isobit_axis *axis;
} isobit_quantize_options;

// output = clamp(round(input / scale) + zero_point). NaN counts as 0. `options` may be NULL.
//
// Errors: the encoding's, AXIS, SHAPE (the shape does not hold `count` elements).
ISOBIT_API isobit_status isobit_quantize(const isobit_context *context,
                                         const isobit_encoding *encoding, const float *input,
                                         void *output, size_t count,
                                         const isobit_quantize_options *options,
                                         isobit_error *error);

// output = scale * (input - zero_point). Options and errors are those of isobit_quantize.
ISOBIT_API isobit_status isobit_dequantize(const isobit_context *context,
                                           const isobit_encoding *encoding, const void *input,
                                           float *output, size_t count,
                                           const isobit_quantize_options *options,
                                           isobit_error *error);

// With s = from.scale / to.scale and b = -from.zero_point * s, each step rounded to float32:
// output = clamp(round(input * s + b) + to.zero_point), ties away from zero.
//
// Errors: the encodings', SCALE (s or b is not finite).
ISOBIT_API isobit_status isobit_requantize(const isobit_context *context,
                                           const isobit_encoding *from, const isobit_encoding *to,
                                           const void *input, void *output, size_t count,
                                           isobit_error *error);

// Computes the encoding with the smallest scale that covers zero and every finite value; non-finite
// values are ignored. A symmetric encoding has zero point 0 (128 for uint8) and maps the largest
// magnitude to the zero point ± 127. If no finite value is non-zero, the scale is 1.
//
// Errors: TYPE.
ISOBIT_API isobit_status isobit_choose_encoding(const isobit_context *context, isobit_dtype dtype,
                                                bool symmetric, const float *values, size_t count,
                                                isobit_encoding *encoding, isobit_error *error);

// ---- Quantized unary functions ------------------------------------------------------------------

// A lookup table from 8-bit values to 8-bit values. Use isobit_tabulate, or fill it in yourself.
typedef struct isobit_table {
  isobit_dtype input_dtype, output_dtype;  // Each int8 or uint8.
  uint8_t bytes[256];                      // Indexed by the input byte: int8's -1 reads bytes[255].
} isobit_table;

// Tabulates quantize(function(dequantize(q))), with the `exact` function and ties away from zero.
//
// Errors: the encodings'.
ISOBIT_API isobit_status isobit_tabulate(const isobit_context *context, isobit_function function,
                                         const isobit_encoding *input,
                                         const isobit_encoding *output, isobit_table *table,
                                         isobit_error *error);

// The same for your own function, called 256 times on this thread, with IEEE's default rounding.
ISOBIT_API isobit_status isobit_tabulate_custom(const isobit_context *context,
                                                float (*function)(void *user, float x), void *user,
                                                const isobit_encoding *input,
                                                const isobit_encoding *output, isobit_table *table,
                                                isobit_error *error);

// Applies a table. Errors: TYPE.
ISOBIT_API isobit_status isobit_lookup(const isobit_context *context, const isobit_table *table,
                                       const void *input, void *output, size_t count,
                                       isobit_error *error);

// ---- Split and concat ---------------------------------------------------------------------------

typedef struct isobit_parts_options {
  size_t size;  // sizeof(isobit_parts_options).
  // Each part's size along the axis, of which one may be -1 for the rest. NULL means equal parts.
  const ptrdiff_t *sizes;
  // Both, to requantize as isobit_requantize does; or neither, to copy.
  const isobit_encoding *whole;  // Its type is the call's `dtype`.
  const isobit_encoding *parts;  // One for each part.
} isobit_parts_options;

// Writes each part's size along the axis, so that you can allocate it. `sizes` is as above.
//
// Errors: AXIS, SIZES.
ISOBIT_API isobit_status isobit_part_sizes(const isobit_axis *axis, const ptrdiff_t *sizes,
                                           size_t part_count, size_t *resolved,
                                           isobit_error *error);

// Splits an array of any type into dense parts along an axis. `options` may be NULL.
//
// Errors: TYPE, AXIS, SIZES, and those of isobit_requantize.
ISOBIT_API isobit_status isobit_split(const isobit_context *context, isobit_dtype dtype,
                                      const isobit_axis *axis, const void *whole,
                                      void *const *parts, size_t part_count,
                                      const isobit_parts_options *options, isobit_error *error);

// The inverse of isobit_split. `axis` describes `whole` here too.
ISOBIT_API isobit_status isobit_concat(const isobit_context *context, isobit_dtype dtype,
                                       const isobit_axis *axis, const void *const *parts,
                                       size_t part_count, void *whole,
                                       const isobit_parts_options *options, isobit_error *error);

// ---- Scale and softmax --------------------------------------------------------------------------

// output = input * factors[c] + biases[c], where c is the index along the axis. The product and the
// sum are each rounded. `biases` may be NULL.
//
// Errors: AXIS.
ISOBIT_API isobit_status isobit_scale(const isobit_context *context, const isobit_axis *axis,
                                      const float *factors, const float *biases, const float *input,
                                      float *output, isobit_error *error);

// For each of `batch` rows: e = exp(input - max), in the given mode, and output = e / sum(e).
// Element i is added, in order, to partial sum i % 16; then sum j + 8, j + 4, j + 2 and j + 1 are
// added to sum j in turn. A row with a NaN or +infinity, or with only -infinity, gives NaNs.
//
// Errors: CHANNELS.
ISOBIT_API isobit_status isobit_softmax(const isobit_context *context, isobit_mode mode,
                                        const float *input, float *output, size_t batch,
                                        size_t channels, isobit_error *error);

// ---- Operators ----------------------------------------------------------------------------------
//
// For repeated work on batches of rows, each of `channels` elements. Creating an operator checks
// and copies its parameters, setting it up binds buffers, and running it allocates nothing. One
// operator is for one thread at a time; separate operators are independent.

typedef struct isobit_operator isobit_operator;

// Each computes what the single call of the same name does, and fails as it does, or with CHANNELS
// or MEMORY. The first two take float32 and integers alike.
ISOBIT_API isobit_status isobit_create_unary(const isobit_context *context,
                                             isobit_function function, isobit_dtype dtype,
                                             size_t channels, const isobit_unary_options *options,
                                             isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_clamp(const isobit_context *context, isobit_dtype dtype,
                                             double min, double max, size_t channels,
                                             isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_quantize(const isobit_context *context,
                                                const isobit_encoding *encoding, size_t channels,
                                                const isobit_quantize_options *options,
                                                isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_dequantize(const isobit_context *context,
                                                  const isobit_encoding *encoding, size_t channels,
                                                  const isobit_quantize_options *options,
                                                  isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_requantize(const isobit_context *context,
                                                  const isobit_encoding *from,
                                                  const isobit_encoding *to, size_t channels,
                                                  isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_lookup(const isobit_context *context,
                                              const isobit_table *table, size_t channels,
                                              isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_scale(const isobit_context *context, const float *factors,
                                             const float *biases, size_t channels,
                                             isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_softmax(const isobit_context *context, isobit_mode mode,
                                               size_t channels, isobit_operator **op,
                                               isobit_error *error);
// These two split and concatenate along the channels. `channels` is the total of all parts.
ISOBIT_API isobit_status isobit_create_split(const isobit_context *context, isobit_dtype dtype,
                                             size_t channels, size_t part_count,
                                             const isobit_parts_options *options,
                                             isobit_operator **op, isobit_error *error);
ISOBIT_API isobit_status isobit_create_concat(const isobit_context *context, isobit_dtype dtype,
                                              size_t channels, size_t part_count,
                                              const isobit_parts_options *options,
                                              isobit_operator **op, isobit_error *error);

// A batch of rows. `stride` counts the elements from one row's start to the next, and is at least
// the row's channel count. The gaps between rows are neither read nor written.
typedef struct isobit_input_rows {
  isobit_dtype dtype;
  const void *data;
  size_t stride;
} isobit_input_rows;

typedef struct isobit_output_rows {
  isobit_dtype dtype;
  void *data;
  size_t stride;
} isobit_output_rows;

// Binds `batch` rows, in place of any bound before. There is one input and one output, except that
// split has an output for each part and concat an input for each. In-place use needs equal strides.
// Rows of one buffer may lie in the gaps of another with the same stride in bytes. After a failure
// the operator is not set up.
//
// Errors: TYPE, STRIDE.
ISOBIT_API isobit_status isobit_operator_setup(isobit_operator *op, size_t batch,
                                               const isobit_input_rows *inputs,
                                               const isobit_output_rows *outputs,
                                               isobit_error *error);

// Errors: NOT_SET_UP, and DOMAIN under `strict`.
ISOBIT_API isobit_status isobit_operator_run(isobit_operator *op, isobit_error *error);

// NULL is ignored.
ISOBIT_API void isobit_operator_destroy(isobit_operator *op);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_OPERATORS_H_
