// Create, set up, run and destroy. The references are the single calls, which operators_test.c
// verifies.
#include <string.h>

#include "support/operator_kinds.h"

// The elements from the first row's start to the last row's end.
static size_t extent(size_t batch, size_t channels, size_t stride) {
  return batch ? (batch - 1) * stride + channels : 0;
}

static void check_batch(const isobit_context *context, const operator_sample *s,
                        isobit_operator *op, size_t batch, bool in_place) {
  const size_t input_size = isobit_dtype_size(s->input_dtype),
               output_size = isobit_dtype_size(s->output_dtype);
  const size_t input_stride = s->channels + random_size(0, 1) * random_size(1, 9);
  const size_t output_stride =
      in_place ? input_stride : s->channels + random_size(0, 1) * random_size(1, 9);
  const size_t count = extent(batch, s->channels, output_stride);
  char *x = sample_input(s, extent(batch, s->channels, input_stride));
  char *y = in_place ? x : random_bytes(count * output_size);
  char *expected = copy_of(y, count * output_size);
  for (size_t row = 0; row < batch; row++) {
    CHECK_OK(sample_call(s, context, x + row * input_stride * input_size,
                         expected + row * output_stride * output_size, 1, &test_error));
  }
  CHECK_OK(sample_setup(s, op, batch, x, input_stride, y, output_stride, &test_error));
  CHECK_OK(isobit_operator_run(op, &test_error));
  CHECK_SAME(s->output_dtype, y, expected, count);
}

TEST_EACH_BACKEND(each_row_is_as_it_would_be_alone_and_gaps_stay_untouched) {
  static const size_t widths[] = {1, 2, 3, 4, 5, 9, 17, 128, 129, 600};
  for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
    for (size_t w = 0; w < ISB_COUNT_OF(widths); w++) {
      const operator_sample s = sample_operator(kind, widths[w]);
      const bool may_be_in_place =
          isobit_dtype_size(s.input_dtype) == isobit_dtype_size(s.output_dtype);
      isobit_operator *op;
      CHECK_OK(sample_create(&s, context, &op, &test_error));
      for (size_t batch = 0; batch < 4; batch++)
        check_batch(context, &s, op, batch, may_be_in_place && test_random() % 2);
      if (w % 3 == 0) check_batch(context, &s, op, 1 + 1100 / widths[w], may_be_in_place && w % 2);
      isobit_operator_destroy(op);
      test_release_buffers();
    }
  }
}

TEST(an_empty_batch_needs_no_buffers) {
  for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
    const operator_sample s = sample_operator(kind, 3);
    isobit_operator *op;
    CHECK_OK(sample_call(&s, context, NULL, NULL, 0, &test_error));
    CHECK_OK(sample_create(&s, context, &op, &test_error));
    CHECK_OK(sample_setup(&s, op, 0, NULL, 3, NULL, 5, &test_error));
    CHECK_OK(isobit_operator_run(op, &test_error));
    isobit_operator_destroy(op);
  }
}

TEST(only_creating_allocates_and_it_copies_the_parameters) {
  for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
    operator_sample s = sample_operator(kind, 5);
    test_heap heap = {.allowed = 0};
    const isobit_context counted = context_with_heap(context, &heap);
    const void *x = sample_input(&s, 10);
    float expected[10], actual[10];
    isobit_operator *op = NULL;
    CHECK_OK(sample_call(&s, &counted, x, expected, 2, &test_error));
    CHECK_FAILS(sample_create(&s, &counted, &op, &test_error), ISOBIT_ERROR_MEMORY,
                "out of memory");
    CHECK(!op, "kind %d wrote its result on failure", (int)kind);

    heap.allowed = 1;
    CHECK_OK(sample_create(&s, &counted, &op, &test_error));
    memset(s.scales, 0, 5 * sizeof *s.scales);
    memset(s.biases, 0, 5 * sizeof *s.biases);
    memset(&s.table, 0, sizeof s.table);
    s.from = s.to = (isobit_encoding){0};
    CHECK_OK(sample_setup(&s, op, 2, x, 5, actual, 5, &test_error));
    CHECK_OK(isobit_operator_run(op, &test_error));
    CHECK_SAME(s.output_dtype, actual, expected, 10);
    isobit_operator_destroy(op);
    CHECK(heap.released == 1, "kind %d released %zu blocks", (int)kind, heap.released);
  }
  isobit_operator_destroy(NULL);
}

TEST_EACH_BACKEND(split_and_concat_operators_take_strided_rows) {
  enum { BATCH = 40, CHANNELS = 75, STRIDE = 80, PARTS = 3 };
  const size_t widths[PARTS] = {2, 70, 3}, size = extent(BATCH, CHANNELS, STRIDE);
  const isobit_encoding whole = {ISOBIT_INT8, 0.1F, .zero_point = -3};
  const isobit_encoding encodings[PARTS] = {random_encoding(ISOBIT_UINT8),
                                            random_encoding(ISOBIT_INT8), whole};
  const isobit_parts_options options = {sizeof options, (ptrdiff_t[]){2, -1, 3}, &whole, encodings};
  uint8_t *x = random_bytes(size), *joined = random_bytes(size),
          *expected_joined = copy_of(joined, size), *expected[PARTS];
  isobit_output_rows outputs[PARTS];
  isobit_input_rows inputs[PARTS];
  for (size_t p = 0, first = 0; p < PARTS; first += widths[p++]) {
    const size_t stride = widths[p] + p, part_size = extent(BATCH, widths[p], stride);
    outputs[p] = (isobit_output_rows){encodings[p].dtype, random_bytes(part_size), stride};
    inputs[p] = (isobit_input_rows){encodings[p].dtype, outputs[p].data, stride};
    expected[p] = copy_of(outputs[p].data, part_size);
    for (size_t i = 0; i < BATCH * widths[p]; i++) {
      const size_t row = i / widths[p], column = i % widths[p], at = row * STRIDE + first + column;
      expected[p][row * stride + column] = naive_requantize(x[at], whole, encodings[p]);
      expected_joined[at] =
          naive_requantize(expected[p][row * stride + column], encodings[p], whole);
    }
  }
  isobit_operator *split, *concat;
  CHECK_OK(
      isobit_create_split(context, ISOBIT_INT8, CHANNELS, PARTS, &options, &split, &test_error));
  CHECK_OK(
      isobit_create_concat(context, ISOBIT_INT8, CHANNELS, PARTS, &options, &concat, &test_error));
  CHECK_OK(isobit_operator_setup(split, BATCH, &(isobit_input_rows){ISOBIT_INT8, x, STRIDE},
                                 outputs, &test_error));
  CHECK_OK(isobit_operator_setup(concat, BATCH, inputs,
                                 &(isobit_output_rows){ISOBIT_INT8, joined, STRIDE}, &test_error));
  CHECK_OK(isobit_operator_run(split, &test_error));
  CHECK_OK(isobit_operator_run(concat, &test_error));
  for (size_t p = 0; p < PARTS; p++)
    CHECK_SAME(encodings[p].dtype, outputs[p].data, expected[p],
               extent(BATCH, widths[p], outputs[p].stride));
  CHECK_SAME(ISOBIT_INT8, joined, expected_joined, size);
  isobit_operator_destroy(split);
  isobit_operator_destroy(concat);
}

// Marking the bytes of both buffers is the oracle for the overlap check's arithmetic.
TEST(rows_are_refused_exactly_when_they_share_a_byte) {
  isobit_operator *op;
  CHECK_OK(isobit_create_clamp(context, ISOBIT_UINT8, 0, 9, 3, &op, &test_error));
  for (int round = 0; round < 3000; round++) {
    uint8_t memory[80] = {0};
    const size_t batch = random_size(1, 4), stride = random_size(3, 9), from = random_size(0, 30),
                 to = random_size(0, 30);
    bool shared = false;
    for (size_t i = 0; i < batch * 3; i++) memory[from + i / 3 * stride + i % 3] = 1;
    for (size_t i = 0; i < batch * 3; i++) shared |= memory[to + i / 3 * stride + i % 3];
    const isobit_status status =
        isobit_operator_setup(op, batch, &(isobit_input_rows){ISOBIT_UINT8, memory + from, stride},
                              &(isobit_output_rows){ISOBIT_UINT8, memory + to, stride}, NULL);
    CHECK(status == (shared && from != to ? ISOBIT_ERROR_OVERLAP : ISOBIT_OK),
          "%zu rows %zu apart from %zu to %zu gave %s", batch, stride, from, to,
          isobit_status_name(status));
  }
  isobit_operator_destroy(op);
}

TEST_EACH_BACKEND(strict_names_the_first_bad_element_and_ignores_gaps) {
  const isobit_unary_options strict = {sizeof strict, .strict = true};
  float x[] = {1, 4, -1, 9, 16, -1, 25, -2}, y[6] = {0};
  isobit_operator *op;
  CHECK_OK(isobit_create_unary(context, ISOBIT_FUNCTION_SQRT, ISOBIT_FLOAT32, 2, &strict, &op,
                               &test_error));
  CHECK_OK(isobit_operator_setup(op, 3, &(isobit_input_rows){ISOBIT_FLOAT32, x, 3},
                                 &(isobit_output_rows){ISOBIT_FLOAT32, y, 2}, &test_error));
  CHECK_FAILS(isobit_operator_run(op, &test_error), ISOBIT_ERROR_DOMAIN, "index 5");
  CHECK_SAME(ISOBIT_FLOAT32, y, ((float[6]){0}), 6);
  x[7] = 36;
  CHECK_OK(isobit_operator_run(op, &test_error));
  CHECK_SAME(ISOBIT_FLOAT32, y, ((float[]){1, 2, 3, 4, 5, 6}), 6);
  isobit_operator_destroy(op);
}
