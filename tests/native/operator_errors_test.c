// Each mistake has its own status and a message that names it, and leaves the output untouched.
#include <math.h>
#include <string.h>

#include "support/operator_kinds.h"

static const isobit_encoding good = {ISOBIT_INT8, .scale = 0.5F};
static const size_t shape[] = {2, 6};
static const isobit_axis last = {shape, 2, -1};
static const float x[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
static float y[32];
static isobit_operator *op;
static isobit_table table;
static isobit_error *const e = &test_error;

static bool is_zeroed(const void *memory, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (((const char *)memory)[i]) return false;
  }
  return true;
}

#define REFUSED(call, status, message_part)                                                       \
  do {                                                                                            \
    CHECK_FAILS(call, ISOBIT_ERROR_##status, message_part);                                       \
    CHECK(is_zeroed(y, sizeof y) && is_zeroed(&table, sizeof table) && !op, "%s wrote an output", \
          #call);                                                                                 \
  } while (0)

TEST(bad_encodings_are_refused_wherever_they_appear) {
  static const struct {
    isobit_encoding encoding;
    isobit_status status;
    const char *message;
  } cases[] = {{{ISOBIT_INT8, .scale = 0}, ISOBIT_ERROR_SCALE, "scale is 0"},
               {{ISOBIT_INT8, .scale = -1}, ISOBIT_ERROR_SCALE, "scale is -1"},
               {{ISOBIT_INT8, .scale = NAN}, ISOBIT_ERROR_SCALE, "finite and above zero"},
               {{ISOBIT_INT8, .scale = INFINITY}, ISOBIT_ERROR_SCALE, "finite and above zero"},
               {{ISOBIT_INT8, 1, .zero_point = 128},
                ISOBIT_ERROR_ZERO_POINT,
                "128; for int8 it must be from -128 to 127"},
               {{ISOBIT_UINT8, 1, .zero_point = -1}, ISOBIT_ERROR_ZERO_POINT, "-1; for uint8"},
               {{ISOBIT_INT8, 1, 0, true, 5, 4}, ISOBIT_ERROR_BOUNDS, "min is 5 and max 4"},
               {{ISOBIT_INT8, 1, 0, true, -129, 4}, ISOBIT_ERROR_BOUNDS, "min is -129"},
               {{ISOBIT_UINT8, 1, 0, true, 0, 256}, ISOBIT_ERROR_BOUNDS, "max 256"},
               {{ISOBIT_INT32, .scale = 1}, ISOBIT_ERROR_TYPE, "int32; it must be int8 or uint8"},
               {{.scale = 1}, ISOBIT_ERROR_TYPE, "unknown type"}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    const isobit_encoding *bad = &cases[i].encoding, second_is_bad[] = {good, *bad};
    const isobit_parts_options parts = {sizeof parts, NULL, &good, second_is_bad};
    const isobit_status status = cases[i].status;
    const char *message = cases[i].message;
    CHECK_FAILS(isobit_quantize(context, bad, x, y, 12, NULL, e), status, message);
    CHECK_FAILS(isobit_dequantize(context, bad, x, y, 0, NULL, e), status, message);
    CHECK_FAILS(isobit_requantize(context, bad, &good, x, y, 12, e), status, "the input's");
    CHECK_FAILS(isobit_create_requantize(context, &good, bad, 3, &op, e), status, "the output's");
    CHECK_FAILS(isobit_tabulate(context, ISOBIT_FUNCTION_EXP, bad, &good, &table, e), status,
                "exp: the input's");
    CHECK_FAILS(isobit_tabulate(context, ISOBIT_FUNCTION_EXP, &good, bad, &table, e), status,
                message);
    CHECK_FAILS(isobit_split(context, ISOBIT_INT8, &last, x, (void *[]){y, y + 8}, 2, &parts, e),
                status, "split: output 1's");
    CHECK_FAILS(isobit_concat(context, ISOBIT_INT8, &last, (const void *[]){x, x}, 2, y, &parts, e),
                status, "concat: input 1's");
  }
  REFUSED(isobit_quantize(context, NULL, x, y, 12, NULL, e), NULL, "encoding");
  const isobit_encoding huge = {ISOBIT_INT8, 1e30F, .zero_point = 100};
  REFUSED(isobit_requantize(context, &huge, &(isobit_encoding){ISOBIT_INT8, .scale = 1e-30F}, x, y,
                            1, e),
          SCALE, "overflows");
  REFUSED(isobit_requantize(context, &huge, &(isobit_encoding){ISOBIT_INT8, .scale = 1e-8F}, x, y,
                            1, e),
          SCALE, "overflows");
}

TEST(per_channel_parameters_are_checked) {
  float scales[] = {1, 1, 1, 1, 0, 1};
  isobit_quantize_options options = {sizeof options, .scales = scales, .axis = &last};
  REFUSED(isobit_quantize(context, &good, x, y, 12, &options, e), SCALE, "channel 4's scale is 0");
  REFUSED(isobit_quantize(context, &good, x, y, 11, &options, e), SHAPE,
          "holds 12 elements, but there are 11");
  REFUSED(isobit_create_quantize(context, &good, 6, &options, &op, e), AXIS,
          "options.axis must be NULL");
  scales[4] = 1;
  options.zero_points = (int32_t[]){0, 0, 300, 0, 0, 0};
  REFUSED(isobit_dequantize(context, &good, x, y, 12, &options, e), ZERO_POINT,
          "channel 2's zero point is 300");
  options.axis = NULL;
  REFUSED(isobit_quantize(context, &good, x, y, 12, &options, e), NULL, "axis");
  options.scales = NULL;
  REFUSED(isobit_quantize(context, &good, x, y, 12, &options, e), NULL, "`scales`");
  options.rounding = (isobit_rounding)2;
  REFUSED(isobit_quantize(context, &good, x, y, 12, &options, e), ARGUMENT, "rounding is 2");
  options.size = 0;
  REFUSED(isobit_quantize(context, &good, x, y, 12, &options, e), ARGUMENT,
          "sizeof(isobit_quantize_options)");
}

TEST(an_unsupported_pair_names_the_function_and_the_type) {
  REFUSED(isobit_unary_integer(context, ISOBIT_FUNCTION_EXP, ISOBIT_INT32, x, y, 1, e), TYPE,
          "exp does not take int32");
  REFUSED(isobit_unary_integer(context, ISOBIT_FUNCTION_ABS, ISOBIT_INT8, x, y, 1, e), TYPE,
          "abs does not take int8");
  REFUSED(isobit_unary_integer(context, ISOBIT_FUNCTION_ABS, ISOBIT_FLOAT32, x, y, 1, e), TYPE,
          "call isobit_unary");
  REFUSED(isobit_unary_integer(context, ISOBIT_FUNCTION_NONE, ISOBIT_INT32, x, y, 1, e), ARGUMENT,
          "function is 0");
  REFUSED(isobit_create_unary(context, ISOBIT_FUNCTION_LOGICAL_NOT, ISOBIT_INT64, 1, NULL, &op, e),
          TYPE, "logical_not does not take int64");
  REFUSED(isobit_clamp_integer(context, ISOBIT_INT64, x, y, 1, 0, 1, e), TYPE,
          "clamp does not take int64");
  REFUSED(isobit_clamp_integer(context, ISOBIT_FLOAT32, x, y, 1, 0, 1, e), TYPE,
          "call isobit_clamp");
  REFUSED(isobit_lookup(context, &table, x, y, 1, e), TYPE, "the input's type");
  REFUSED(isobit_choose_encoding(context, ISOBIT_INT32, false, x, 1, (void *)y, e), TYPE, "int32");
  REFUSED(isobit_softmax(context, (isobit_mode)2, x, y, 1, 1, e), ARGUMENT, "mode is 2");
}

TEST(bad_bounds_are_refused) {
  REFUSED(isobit_create_clamp(context, ISOBIT_FLOAT32, NAN, 1, 1, &op, e), NAN_BOUND, "min is NaN");
  REFUSED(isobit_create_clamp(context, ISOBIT_FLOAT32, 2, 1, 1, &op, e), BOUNDS,
          "min 2 is above max 1");
  REFUSED(isobit_clamp_integer(context, ISOBIT_INT8, x, y, 1, 0, NAN, e), NAN_BOUND, "max is NaN");
  REFUSED(isobit_clamp_integer(context, ISOBIT_INT8, x, y, 1, 0, 128, e), BOUNDS, "max is 128");
  REFUSED(isobit_clamp_integer(context, ISOBIT_UINT8, x, y, 1, 0.5, 9, e), BOUNDS,
          "must be an integer");
  REFUSED(isobit_clamp_integer(context, ISOBIT_UINT8, x, y, 1, INFINITY, INFINITY, e), BOUNDS,
          "min is");
  REFUSED(isobit_clamp_integer(context, ISOBIT_INT32, x, y, 1, 2000000001, 2000000000, e), BOUNDS,
          "min 2000000001 is above");
}

static isobit_status split_into(const ptrdiff_t *sizes, size_t count) {
  const isobit_parts_options options = {sizeof options, .sizes = sizes};
  return isobit_split(NULL, ISOBIT_FLOAT32, &last, x, (void *[]){y, y + 16, NULL, NULL}, count,
                      &options, e);
}

TEST(bad_axes_and_sizes_are_refused) {
  REFUSED(isobit_scale(context, &(isobit_axis){shape, 2, 2}, x, NULL, x, y, e), AXIS,
          "rank 2 has no axis 2");
  REFUSED(isobit_scale(context, &(isobit_axis){shape, 2, -3}, x, NULL, x, y, e), AXIS,
          "no axis -3");
  REFUSED(isobit_scale(context, &(isobit_axis){NULL, 0, INT32_MIN}, x, NULL, x, y, e), AXIS,
          "rank 0");
  REFUSED(isobit_scale(context, &(isobit_axis){NULL, 2, 0}, x, NULL, x, y, e), NULL, "shape");
  REFUSED(split_into(NULL, 4), SIZES, "size 6 cannot have 4 equal parts");
  REFUSED(split_into(NULL, 0), SIZES, "0");
  REFUSED(split_into((ptrdiff_t[]){2, 3}, 2), SIZES, "add up to 5, but the axis has size 6");
  REFUSED(split_into((ptrdiff_t[]){7, -1}, 2), SIZES, "add up to 7");
  REFUSED(split_into((ptrdiff_t[]){-1, -1}, 2), SIZES, "only one");
  REFUSED(split_into((ptrdiff_t[]){8, -2}, 2), SIZES, "size 1 is -2");
  REFUSED(split_into((ptrdiff_t[]){PTRDIFF_MAX, PTRDIFF_MAX, 8}, 3), SIZES, "add up to");
  REFUSED(split_into((ptrdiff_t[]){2, 2, 2}, 3), NULL, "an output is NULL");
}

TEST(split_checks_its_types_and_buffers) {
  isobit_parts_options options = {sizeof options, .whole = &good};
  void *parts[] = {y, y + 8};
  REFUSED(isobit_split(context, ISOBIT_INT8, &last, x, parts, 2, &options, e), NULL,
          "or neither to copy");
  options.parts = (isobit_encoding[]){good, good};
  REFUSED(isobit_split(context, ISOBIT_UINT8, &last, x, parts, 2, &options, e), TYPE,
          "dtype is uint8, but options.whole has type int8");
  REFUSED(isobit_split(context, (isobit_dtype)0, &last, x, parts, 2, NULL, e), TYPE,
          "unknown type");
  REFUSED(isobit_split(context, ISOBIT_INT8, &last, x, NULL, 2, NULL, e), NULL, "`parts`");
  REFUSED(isobit_split(context, ISOBIT_FLOAT32, &last, x, (void *[]){y + 5, y}, 2, NULL, e),
          OVERLAP, "two outputs");
  REFUSED(isobit_split(context, ISOBIT_FLOAT32, &last, y, (void *[]){y + 20, y}, 2, NULL, e),
          OVERLAP, "an input and an output");
  REFUSED(isobit_concat(context, ISOBIT_FLOAT32, &last, (const void *[]){x, y + 11}, 2, y, NULL, e),
          OVERLAP, "concat");
  REFUSED(isobit_create_split(context, ISOBIT_INT8, 0, 1, NULL, &op, e), CHANNELS, "channels is 0");
  test_heap heap = {.allowed = 0};
  const isobit_context failing_context = context_with_heap(context, &heap);
  REFUSED(isobit_create_concat(&failing_context, ISOBIT_INT8, 6, 2, NULL, &op, e), MEMORY,
          "out of memory");
}

TEST(sizes_that_overflow_are_refused) {
  const isobit_axis huge_axis = {(size_t[]){SIZE_MAX / 2, 2, 8}, 3, 1};
  REFUSED(isobit_quantize(context, &good, x, y, SIZE_MAX / 4 + 2, NULL, e), OVERFLOW,
          "address space");
  REFUSED(isobit_scale(context, &huge_axis, x, NULL, x, y, e), OVERFLOW, "address space");
  REFUSED(isobit_split(context, ISOBIT_INT8, &huge_axis, x, (void *[]){y, y + 8}, 2, NULL, e),
          OVERFLOW, "address space");
  REFUSED(isobit_softmax(context, ISOBIT_MODE_EXACT, x, y, SIZE_MAX / 2 + 2, 2, e), OVERFLOW,
          "address space");
  REFUSED(isobit_create_scale(context, x, NULL, SIZE_MAX / 4 + 2, &op, e), OVERFLOW,
          "address space");
  REFUSED(isobit_create_softmax(context, ISOBIT_MODE_EXACT, SIZE_MAX, &op, e), OVERFLOW,
          "address space");
}

TEST(every_single_call_checks_its_buffers) {
  for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
    const operator_sample s = sample_operator(kind, 6);
    REFUSED(sample_call(&s, context, NULL, y, 2, e), NULL, "input is NULL");
    REFUSED(sample_call(&s, context, x, NULL, 2, e), NULL, "output is NULL");
    REFUSED(sample_call(&s, context, y, y + 1, 2, e), OVERLAP, "overlap");
    REFUSED(sample_call(&s, context, y + 1, y, 2, e), OVERLAP, "overlap");
    CHECK(sample_call(&s, context, NULL, y, 2, NULL) == ISOBIT_ERROR_NULL, "kind %d needs an error",
          (int)kind);
  }
  REFUSED(isobit_quantize(context, &good, y, y, 4, NULL, e), OVERLAP, "the input and the output");
  REFUSED(isobit_scale(context, &last, x, y + 3, x, y, e), OVERLAP,
          "the parameters and the output");
  REFUSED(isobit_scale(context, &last, NULL, NULL, x, y, e), NULL, "`factors`");
  REFUSED(isobit_lookup(context, NULL, x, y, 1, e), NULL, "table");
  REFUSED(isobit_tabulate_custom(context, NULL, NULL, &good, &good, &table, e), NULL, "function");
}

TEST(every_operator_checks_its_rows) {
  for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
    operator_sample s = sample_operator(kind, 0);
    REFUSED(sample_create(&s, context, &op, e), CHANNELS, "channels is 0");
    s = sample_operator(kind, 4);
    REFUSED(sample_create(&s, context, NULL, e), NULL, "op is NULL");
    isobit_operator *made;
    CHECK_OK(sample_create(&s, context, &made, e));
    REFUSED(isobit_operator_run(made, e), NOT_SET_UP, "isobit_operator_setup");
    CHECK_OK(sample_setup(&s, made, 2, x, 4, y, 4, e));
    REFUSED(sample_setup(&s, made, 2, x, 3, y, 4, e), STRIDE,
            "input 0 is 3, which is below its 4 channels");
    REFUSED(isobit_operator_run(made, e), NOT_SET_UP, "no buffers");
    REFUSED(sample_setup(&s, made, 2, x, 4, y, 0, e), STRIDE, "output 0 is 0");
    REFUSED(sample_setup(&s, made, 2, NULL, 4, y, 4, e), NULL, "input is NULL");
    REFUSED(sample_setup(&s, made, 2, x, 4, NULL, 4, e), NULL, "output is NULL");
    REFUSED(sample_setup(&s, made, 2, y, 4, y, 5, e), OVERLAP, "overlap");
    REFUSED(sample_setup(&s, made, SIZE_MAX / 2, x, 4, y, 4, e), OVERFLOW, "address space");
    REFUSED(sample_setup(&s, made, 3, x, 4, y, SIZE_MAX / 2 + 1, e), OVERFLOW, "address space");
    REFUSED(isobit_operator_setup(made, 2, NULL, NULL, e), NULL, "inputs");
    s.output_dtype = ISOBIT_INT64;
    REFUSED(sample_setup(&s, made, 2, x, 4, y, 4, e), TYPE,
            "output 0 is int64, but the operator was created for");
    isobit_operator_destroy(made);
  }
  REFUSED(isobit_operator_run(NULL, e), NULL, "op");
}
