// Runs tests/golden/operators.txt, whose first lines give its format.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/float_env.h"
#include "isobit/image.h"
#include "support/operator_checks.h"

// Flush-to-zero, with rounding towards zero.
#if defined(__x86_64__)
static const isb_float_env nondefault_env = 0xFFC0;
#elif defined(__aarch64__)
static const isb_float_env nondefault_env = 7U << 22;
#else
static const isb_float_env nondefault_env = FLOAT_ENV_DEFAULT;
#endif

enum { MAX_NUMBERS = 10, PARTS = 3 };

static isb_float_env callers_env;
static const char *line;
static int line_number;

// Makes the call in `callers_env`, which it must leave as it was.
#define RUN(call)                                                               \
  do {                                                                          \
    float_env_set(callers_env);                                                 \
    const isobit_status status = (call);                                        \
    const isb_float_env after = float_env_get();                                \
    float_env_set(FLOAT_ENV_DEFAULT);                                           \
    CHECK(status == ISOBIT_OK, "line %d: %s", line_number, test_error.message); \
    CHECK((after | FLOAT_ENV_FLAGS) == (callers_env | FLOAT_ENV_FLAGS),         \
          "line %d changed the float environment", line_number);                \
  } while (0)

// The text after " key=", or NULL.
static const char *field(const char *key) {
  char pattern[32];
  const int length = snprintf(pattern, sizeof pattern, " %s=", key);
  const char *found = strstr(line, pattern);
  return found ? found + length : NULL;
}

static bool starts_with_word(const char *text, const char *word) {
  return text && strncmp(text, word, strlen(word)) == 0 && strchr(" ,:", text[strlen(word)]);
}

static isobit_dtype dtype_at(const char *text) {
  isobit_dtype dtype = ISOBIT_FLOAT32;
  while (!starts_with_word(text, isobit_dtype_name(dtype))) dtype++;
  return dtype;
}

static size_t numbers_at(const char *text, double numbers[MAX_NUMBERS]) {
  size_t count = 0;
  for (char *end; text; text = *end == ',' ? end + 1 : NULL) numbers[count++] = strtod(text, &end);
  return count;
}

static double number(const char *key) { return strtod(field(key), NULL); }

static isobit_encoding encoding(const char *key) {
  double n[MAX_NUMBERS] = {0};
  const bool clamp = numbers_at(strchr(field(key), ',') + 1, n) == 4;
  return (isobit_encoding){dtype_at(field(key)), (float)n[0],  (int32_t)n[1], clamp,
                           (int32_t)n[2],        (int32_t)n[3]};
}

static isobit_function function(void) {
  isobit_function f = ISOBIT_FUNCTION_ABS;
  while (!starts_with_word(field("function"), isobit_function_name(f))) f++;
  return f;
}

static isobit_axis axis(void) {
  static size_t shape[MAX_NUMBERS];
  double n[MAX_NUMBERS];
  const size_t rank = numbers_at(field("shape"), n);
  for (size_t i = 0; i < rank; i++) shape[i] = (size_t)n[i];
  return (isobit_axis){shape, rank, field("axis") ? (int32_t)number("axis") : 0};
}

typedef struct array {
  isobit_dtype dtype;
  size_t count;
  void *data;
} array;

static array read_array(const char *key) {
  if (!field(key)) return (array){0};
  const isobit_dtype dtype = dtype_at(field(key));
  const char *hex = strchr(field(key), ':') + 1;
  const size_t size = strcspn(hex, " ") / 2;
  uint8_t *bytes = test_buffer(size);
  for (size_t i = 0; i < size; i++)
    bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
  return (array){dtype, size / isobit_dtype_size(dtype), bytes};
}

static void *allocate_like(array a) { return random_bytes(a.count * isobit_dtype_size(a.dtype)); }

static void expect(const void *actual, array expected) {
  check_same("tests/golden/operators.txt", line_number, expected.dtype, actual, expected.data,
             expected.count);
}

static void run_conversion(const isobit_context *context, array x, void *y) {
  const isobit_encoding quantization = encoding("encoding");
  const isobit_axis along = axis();
  const isobit_quantize_options options = {
      sizeof options,
      starts_with_word(field("rounding"), "even") ? ISOBIT_ROUND_EVEN : ISOBIT_ROUND_AWAY,
      read_array("scales").data, read_array("zero_points").data, &along};
  if (x.dtype == ISOBIT_FLOAT32) {
    RUN(isobit_quantize(context, &quantization, x.data, y, x.count, &options, &test_error));
  } else {
    RUN(isobit_dequantize(context, &quantization, x.data, y, x.count, &options, &test_error));
  }
}

static void run_requantize_or_table(const isobit_context *context, array x, uint8_t *y) {
  const isobit_encoding from = encoding("input"), to = encoding("output");
  if (x.data) {
    RUN(isobit_requantize(context, &from, &to, x.data, y, x.count, &test_error));
    return;
  }
  isobit_table table;
  for (size_t i = 0; i < 256; i++) y[i] = (uint8_t)i;
  RUN(isobit_tabulate(context, function(), &from, &to, &table, &test_error));
  RUN(isobit_lookup(context, &table, y, y, 256, &test_error));
}

static void run_image(const isobit_context *context, array x, void *y, size_t count) {
  const isobit_image image = {x.data, (size_t)number("width"), (size_t)number("height"),
                              (size_t)number("channels"), 0};
  // The cases are of opaque images, with random bytes where alpha goes.
  for (size_t i = 1; image.channels % 2 == 0 && i <= image.width * image.height; i++) {
    ((uint8_t *)x.data)[i * image.channels - 1] = 255;
  }
  const isobit_encoding quantization = encoding("encoding");
  const isobit_axis tensor = axis();
  isobit_image_options options = {
      sizeof options,
      quantization.dtype,
      {quantization.scale, quantization.zero_point},
      tensor.shape,
      tensor.rank,
      .fit = starts_with_word(field("fit"), "crop") ? ISOBIT_FIT_CROP : ISOBIT_FIT_STRETCH};
  while (
      !starts_with_word(field("normalization"), isobit_normalization_name(options.normalization)))
    options.normalization++;
  RUN(isobit_image_to_tensor(context, &image, y, count, &options, &test_error));
}

static void check_parts(const isobit_context *context, bool is_concat) {
  static const char *const keys[PARTS][2] = {
      {"part0", "encoding0"}, {"part1", "encoding1"}, {"part2", "encoding2"}};
  const isobit_axis along = axis();
  const array whole = read_array("whole");
  double n[MAX_NUMBERS] = {0};
  ptrdiff_t sizes[PARTS];
  isobit_encoding whole_encoding, encodings[PARTS];
  isobit_parts_options options = {sizeof options,
                                  .sizes = numbers_at(field("sizes"), n) ? sizes : NULL};
  if (field("whole_encoding")) {
    whole_encoding = encoding("whole_encoding");
    options.whole = &whole_encoding;
    options.parts = encodings;
  }
  void *parts[PARTS];
  for (size_t i = 0; i < PARTS; i++) {
    sizes[i] = (ptrdiff_t)n[i];
    if (options.whole) encodings[i] = encoding(keys[i][1]);
    parts[i] = is_concat ? read_array(keys[i][0]).data : allocate_like(read_array(keys[i][0]));
  }
  if (is_concat) {
    void *actual = allocate_like(whole);
    RUN(isobit_concat(context, whole.dtype, &along, (const void *const *)parts, PARTS, actual,
                      &options, &test_error));
    expect(actual, whole);
    return;
  }
  RUN(isobit_split(context, whole.dtype, &along, whole.data, parts, PARTS, &options, &test_error));
  for (size_t i = 0; i < PARTS; i++) expect(parts[i], read_array(keys[i][0]));
}

static void check_choose_encoding(const isobit_context *context, array x) {
  const isobit_encoding expected = encoding("encoding");
  const bool symmetric = number("symmetric") != 0;
  isobit_encoding actual;
  RUN(isobit_choose_encoding(context, expected.dtype, symmetric, x.data, x.count, &actual,
                             &test_error));
  CHECK(actual.dtype == expected.dtype && actual.scale == expected.scale &&
            actual.zero_point == expected.zero_point && !actual.clamp,
        "line %d: got scale %a and zero point %d", line_number, (double)actual.scale,
        (int)actual.zero_point);
}

static void check_top_k(array x) {
  double expected[MAX_NUMBERS];
  size_t actual[MAX_NUMBERS];
  const size_t k = numbers_at(field("indices"), expected);
  RUN(isobit_top_k(x.dtype, x.data, x.count, actual, k, &test_error));
  for (size_t i = 0; i < k; i++)
    CHECK(actual[i] == (size_t)expected[i], "line %d: result %zu has index %zu", line_number, i,
          actual[i]);
}

static bool is(const char *kind) { return starts_with_word(line, kind); }

static void check_line(const isobit_context *context) {
  const array x = read_array("x"), y = read_array("y");
  void *actual = allocate_like(y);
  if (is("unary")) {
    RUN(isobit_unary_integer(context, function(), x.dtype, x.data, actual, x.count, &test_error));
  } else if (is("clamp")) {
    RUN(isobit_clamp_integer(context, x.dtype, x.data, actual, x.count, number("min"),
                             number("max"), &test_error));
  } else if (is("quantize") || is("dequantize")) {
    run_conversion(context, x, actual);
  } else if (is("requantize") || is("table")) {
    run_requantize_or_table(context, x, actual);
  } else if (is("scale")) {
    const isobit_axis along = axis();
    RUN(isobit_scale(context, &along, read_array("factors").data, read_array("biases").data, x.data,
                     actual, &test_error));
  } else if (is("softmax")) {
    const size_t channels = (size_t)number("channels");
    RUN(isobit_softmax(context, ISOBIT_MODE_EXACT, x.data, actual, x.count / channels, channels,
                       &test_error));
  } else if (is("image")) {
    run_image(context, x, actual, y.count);
  } else if (is("split") || is("concat")) {
    check_parts(context, is("concat"));
  } else if (is("choose_encoding")) {
    check_choose_encoding(context, x);
  } else {
    CHECK(is("top_k"), "line %d is of an unknown kind", line_number);
    check_top_k(x);
  }
  expect(actual, y);
}

static void check_file(const isobit_context *context, isb_float_env env) {
  size_t size;
  char *text = test_read_file("tests/golden/operators.txt", &size);
  CHECK(text, "tests/golden/operators.txt is missing");
  callers_env = env;
  line_number = 1;
  for (line = strtok(text, "\r\n"); line; line = strtok(NULL, "\r\n"), line_number++) {
    if (line[0] != '#') check_line(context);
  }
  CHECK(line_number > 150, "the file has only %d lines", line_number);
}

TEST_EACH_BACKEND(operators_match_numpy) { check_file(context, FLOAT_ENV_DEFAULT); }

TEST_EACH_BACKEND(a_callers_rounding_and_flush_to_zero_change_nothing) {
  if (float_env_is_default(nondefault_env)) test_skip("this target has one float environment");
  check_file(context, nondefault_env);
}
