// Known-answer tests of the functions and the array operators.
#include "core/base/context.h"
#include "core/base/error.h"
#include "core/parity/seeded.h"
#include "core/parity/selftest.h"
#include "isobit/operators.h"
#include "isobit/vectors.h"

// Odd, so that every kernel runs both its body and its tail.
enum { ROWS = 5, COLUMNS = 103, COUNT = ROWS * COLUMNS };

typedef union values {
  float floats[COUNT];
  uint32_t bits[COUNT];
  uint8_t bytes[COUNT * sizeof(float)];
} values;

typedef struct samples {
  values wide;  // Special values, floats of any size, and many from 2^-9 to 2^7.
  float unit[COUNT];
  uint8_t bytes_in[COUNT];
  _Alignas(int64_t) values output;
} samples;

typedef enum operator_check {
  CHECK_CLAMP,
  CHECK_IS_FINITE,
  CHECK_QUANTIZE,
  CHECK_QUANTIZE_EVEN,
  CHECK_DEQUANTIZE,
  CHECK_REQUANTIZE,
  CHECK_LOOKUP,
  CHECK_CLAMP_INT8,
  CHECK_SQUARE_INT32,
  CHECK_SPLIT,
  CHECK_SCALE,
  CHECK_SOFTMAX,
  CHECK_DIV,
  CHECK_MAXIMUM,
  CHECK_MEAN,
  CHECK_MIN,
  CHECK_ARG_MAX,
  CHECK_NORMALIZE,
  CHECK_DOT,
  CHECK_DOT_INT8,
  CHECK_MATMUL,
  CHECK_MATMUL_INT8
} operator_check;

// Defines function_answers, by function and mode, and operator_answers, by operator_check.
#include "core/parity/kernel_answers.inc"

static void make_samples(samples *data) {
  // Zeros, infinities, NaN, the smallest and largest floats, 1, -1, 0.5, 2.5 and -100.
  static const uint32_t special[] = {0x00000000, 0x80000000, 0x7F800000, 0xFF800000,
                                     0xFFC00001, 0x00000001, 0x7F7FFFFF, 0x3F800000,
                                     0xBF800000, 0x3F000000, 0x40200000, 0xC2C80000};
  uint32_t state = 0;
  for (size_t i = 0; i < COUNT; i++) {
    const uint32_t bits = seeded_next(&state);
    const uint32_t moderate = (bits & 0x87FFFFFF) + 0x3B000000;
    data->wide.bits[i] = i < ISB_COUNT_OF(special) ? special[i] : i % 4 ? moderate : bits;
  }
  isb_seeded_fill(&state, ISOBIT_FLOAT32, data->unit, COUNT);
  isb_seeded_fill(&state, ISOBIT_INT8, data->bytes_in, COUNT);
}

void isb_tester_report(isb_tester *tester, isobit_check check) {
  tester->fingerprint = isobit_digest(tester->fingerprint, &check.actual, sizeof check.actual);
  if (check.actual != check.expected && !tester->first_failure.family)
    tester->first_failure = check;
  if (tester->options.report) tester->options.report(tester->options.user, &check);
}

static isobit_status check_functions(isb_tester *tester, samples *data, const char *family,
                                     bool with_modes, isobit_mode mode) {
  const isobit_unary_options options = {.size = sizeof options, .mode = mode};
  for (isobit_function f = 1; f < ISB_COUNT_OF(function_answers); f++) {
    const bool is_quick = f == ISOBIT_FUNCTION_ROUND || f == ISOBIT_FUNCTION_EXP;
    if (isobit_function_has_modes(f) != with_modes || (tester->options.quick && !is_quick))
      continue;
    ISB_TRY(isobit_unary(&tester->context, f, data->wide.floats, data->output.floats, COUNT,
                         &options, tester->error));
    isb_tester_report(tester,
                      (isobit_check){family, isobit_function_name(f), function_answers[f][mode],
                                     isobit_digest(0, &data->output, sizeof data->output)});
  }
  return ISOBIT_OK;
}

static isobit_status run_operator(const isobit_context *context, operator_check check,
                                  samples *data, isobit_error *error) {
  static const isobit_encoding int8_encoding = {
      .dtype = ISOBIT_INT8, .scale = 0.3F, .zero_point = -7};
  static const isobit_encoding uint8_encoding = {
      .dtype = ISOBIT_UINT8, .scale = 1, .zero_point = 100};
  static const isobit_quantize_options to_even = {.size = sizeof to_even,
                                                  .rounding = ISOBIT_ROUND_EVEN};
  static const size_t shape[] = {ROWS, COLUMNS};
  static const isobit_axis rows = {shape, 2, 0}, columns = {shape, 2, 1};
  static const ptrdiff_t sizes[] = {3, -1};
  static const isobit_parts_options parts = {.size = sizeof parts, .sizes = sizes};
  const float *wide = data->wide.floats;
  float *floats = data->output.floats;
  uint8_t *bytes = data->output.bytes;
  const isobit_value matrix = {ISOBIT_FLOAT32, wide, 2, shape},
                     row = {ISOBIT_FLOAT32, wide + 1, 1, shape + 1};
  isobit_table table = {ISOBIT_INT8, ISOBIT_UINT8, {0}};

  switch (check) {
    case CHECK_CLAMP:
      return isobit_clamp(context, wide, floats, COUNT, 0, 6, error);
    case CHECK_IS_FINITE:
      return isobit_is_finite(context, wide, bytes, COUNT, error);
    case CHECK_QUANTIZE:
      return isobit_quantize(context, &int8_encoding, wide, bytes, COUNT, NULL, error);
    case CHECK_QUANTIZE_EVEN:
      return isobit_quantize(context, &uint8_encoding, wide, bytes, COUNT, &to_even, error);
    case CHECK_DEQUANTIZE:
      return isobit_dequantize(context, &int8_encoding, data->bytes_in, floats, COUNT, NULL, error);
    case CHECK_REQUANTIZE:
      return isobit_requantize(context, &int8_encoding, &uint8_encoding, data->bytes_in, bytes,
                               COUNT, error);
    case CHECK_LOOKUP:
      for (size_t i = 0; i < sizeof table.bytes; i++) table.bytes[i] = data->bytes_in[i];
      return isobit_lookup(context, &table, data->bytes_in, bytes, COUNT, error);
    case CHECK_CLAMP_INT8:
      return isobit_clamp_integer(context, ISOBIT_INT8, data->bytes_in, bytes, COUNT, -90, 70,
                                  error);
    case CHECK_SQUARE_INT32:
      return isobit_unary_integer(context, ISOBIT_FUNCTION_SQUARE, ISOBIT_INT32, wide, bytes, COUNT,
                                  error);
    case CHECK_SPLIT:
      return isobit_split(context, ISOBIT_INT8, &columns, data->bytes_in,
                          (void *[]){bytes, bytes + COUNT}, 2, &parts, error);
    case CHECK_SCALE:
      return isobit_scale(context, &columns, data->unit, data->unit + COLUMNS, wide, floats, error);
    case CHECK_DIV:
    case CHECK_MAXIMUM:
      return isobit_binary(context,
                           check == CHECK_DIV ? ISOBIT_ARITHMETIC_DIV : ISOBIT_ARITHMETIC_MAXIMUM,
                           &matrix, &row, floats, COUNT, error);
    case CHECK_MEAN:
      return isobit_reduce(context, ISOBIT_REDUCTION_MEAN, &rows, wide, floats, error);
    case CHECK_MIN:
      return isobit_reduce(context, ISOBIT_REDUCTION_MIN, &columns, wide, floats, error);
    case CHECK_ARG_MAX:
      return isobit_arg_max(context, &rows, wide, (int32_t *)data->output.bits, error);
    case CHECK_NORMALIZE:
      return isobit_normalize(context, &columns, data->unit, floats, error);
    case CHECK_DOT:
      return isobit_dot(context, ISOBIT_FLOAT32, wide, ROWS, COLUMNS, data->unit, floats, error);
    case CHECK_DOT_INT8:
      return isobit_dot(context, ISOBIT_INT8, data->bytes_in, ROWS, COLUMNS, data->bytes_in, bytes,
                        error);
    case CHECK_MATMUL:
      return isobit_matmul(context, ISOBIT_FLOAT32, data->unit, wide, floats, ROWS, ROWS, COLUMNS,
                           error);
    case CHECK_MATMUL_INT8:
      return isobit_matmul(context, ISOBIT_INT8, data->bytes_in, data->bytes_in, bytes, ROWS, ROWS,
                           COLUMNS, error);
    case CHECK_SOFTMAX:
      break;
  }
  return isobit_softmax(context, ISOBIT_MODE_EXACT, data->unit, floats, ROWS, COLUMNS, error);
}

static isobit_status check_kernels(isb_tester *tester, samples *data) {
  make_samples(data);
  ISB_TRY(check_functions(tester, data, "basic", false, ISOBIT_MODE_EXACT));
  ISB_TRY(check_functions(tester, data, "exact", true, ISOBIT_MODE_EXACT));
  ISB_TRY(check_functions(tester, data, "fast", true, ISOBIT_MODE_FAST));
  for (operator_check check = 0; check < ISB_COUNT_OF(operator_answers); check++) {
    if (tester->options.quick && check != CHECK_QUANTIZE && check != CHECK_LOOKUP) continue;
    data->output = (values){{0}};
    ISB_TRY(run_operator(&tester->context, check, data, tester->error));
    isb_tester_report(tester, (isobit_check){"array", operator_answers[check].name,
                                             operator_answers[check].digest,
                                             isobit_digest(0, &data->output, sizeof data->output)});
  }
  return ISOBIT_OK;
}

isobit_status isb_tester_begin(isb_tester *tester, const isobit_context *context,
                               const isobit_selftest_options *options, isobit_error *error) {
  *tester = (isb_tester){.error = error};
  ISB_TRY(isb_context_resolve(context, &tester->context, error));
  ISB_TRY(isb_read_options(options, &tester->options, sizeof tester->options,
                           "isobit_selftest_options", error));
  samples *data = isb_allocate(&tester->context, sizeof *data, error);
  if (!data) return ISOBIT_ERROR_MEMORY;
  const isobit_status status = check_kernels(tester, data);
  isb_release(&tester->context, data);
  return status;
}

isobit_status isb_tester_end(const isb_tester *tester, uint32_t *fingerprint) {
  if (fingerprint) *fingerprint = tester->fingerprint;
  const isobit_check *failure = &tester->first_failure;
  if (!failure->family) return ISOBIT_OK;
  return isb_fail(tester->error, ISOBIT_ERROR_MISMATCH,
                  "the self-test failed on %s: %s %s gave digest %08x, not %08x; use another "
                  "backend on this device",
                  isobit_backend_name(tester->context.backend), failure->family, failure->name,
                  failure->actual, failure->expected);
}

isobit_status isobit_selftest_kernels(const isobit_context *context,
                                      const isobit_selftest_options *options, uint32_t *fingerprint,
                                      isobit_error *error) {
  isb_tester tester;
  ISB_TRY(isb_tester_begin(&tester, context, options, error));
  return isb_tester_end(&tester, fingerprint);
}
