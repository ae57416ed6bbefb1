// Sessions with dynamic and data-dependent shapes. tools/litert/make_graph_cases.py writes the
// files.
#include <string.h>

#include "support/counted_heap.h"
#include "support/golden_models.h"

static test_heap heap;

static isobit_model *load_counted_model(const isobit_context *context, const char *name) {
  heap = (test_heap){.allowed = SIZE_MAX};
  const isobit_context counted = context_with_heap(context, &heap);
  return test_case_model(&counted, name, 1);
}

static isobit_status run(isobit_session *session, isobit_value input) {
  return isobit_session_run(session, &input, 1, &test_error);
}

static void ignore_entry(void *user, const isobit_trace_entry *entry) { (void)user, (void)entry; }

TEST(dynamic_dimensions_are_described_and_take_the_size_of_the_data) {
  isobit_model *model = test_case_model(context, "open_image", 1);
  const char *const *open = isobit_model_input(model, 0)->open_names;
  CHECK(open[0] && open[1] && open[2] && !open[3], "the wrong dimensions are open");
  isobit_session *session = isobit_model_session(model);
  static const uint8_t pixels[] = {0,   0,   80,  80,  0,   0,   80,  80,
                                   160, 160, 240, 240, 160, 160, 240, 240};
  static const uint8_t corners[] = {0, 80, 160, 240};
  CHECK_OK(run(session, TEST_VALUE(ISOBIT_UINT8, pixels, 1, 4, 4, 1)));
  test_check_output(session, 0, TEST_VALUE(ISOBIT_UINT8, corners, 1, 2, 2, 1));
  CHECK_OK(run(session, TEST_VALUE(ISOBIT_UINT8, pixels, 4, 2, 2, 1)));
  test_check_output(session, 0, TEST_VALUE(ISOBIT_UINT8, pixels, 4, 2, 2, 1));

  CHECK_FAILS(run(session, TEST_VALUE(ISOBIT_UINT8, pixels, 1, 2, 4, 2)), ISOBIT_ERROR_SHAPE,
              "input 0 (picture) must have the shape [any,any,any,1], not [1,2,4,2]");
  CHECK(!isobit_session_output(session, 0), "a failed run has an output");
  CHECK_FAILS(run(session, TEST_VALUE(ISOBIT_UINT8, pixels, 4, 4)), ISOBIT_ERROR_SHAPE,
              "not [4,4]");
  CHECK_FAILS(run(session, TEST_VALUE(ISOBIT_INT8, pixels, 1, 4, 4, 1)), ISOBIT_ERROR_TYPE,
              "uint8");
  isobit_model_destroy(model);
}

static isobit_status reshape_to(isobit_session *session, int32_t rows, int32_t columns) {
  static const int32_t x[] = {-1, -2, -3, -4, -5, -6};
  const int32_t shape[] = {rows, columns};
  const isobit_value inputs[] = {TEST_VALUE(ISOBIT_INT32, x, 6),
                                 TEST_VALUE(ISOBIT_INT32, shape, 2)};
  return isobit_session_run(session, inputs, 2, &test_error);
}

static void check_reshaped(isobit_session *session, int32_t rows, int32_t columns) {
  int32_t transposed[6];
  for (int32_t i = 0; i < 6; i++) transposed[i % columns * rows + i / columns] = i + 1;
  const int32_t shape[] = {columns, rows};
  CHECK_OK(reshape_to(session, rows, columns));
  test_check_output(session, 0,
                    TEST_VALUE(ISOBIT_INT32, transposed, (size_t)columns, (size_t)rows));
  test_check_output(session, 1, TEST_VALUE(ISOBIT_INT32, shape, 2));
}

TEST(a_shape_operand_may_be_an_input_and_allocates_only_when_it_changes) {
  isobit_model *model = load_counted_model(context, "shape_as_data");
  isobit_session *session = isobit_model_session(model);
  static const int32_t rows[] = {2, 3, 6, 1, 2};
  for (size_t i = 0; i < ISB_COUNT_OF(rows); i++) {
    heap.allowed = SIZE_MAX;
    check_reshaped(session, rows[i], 6 / rows[i]);
    heap.allowed = 0;
    check_reshaped(session, rows[i], 6 / rows[i]);
  }
  heap.allowed = SIZE_MAX;
  CHECK_FAILS(reshape_to(session, 4, 2), ISOBIT_ERROR_SHAPE, "operator 1 (RESHAPE)");
  check_reshaped(session, 2, 3);
  isobit_model_destroy(model);
}

TEST(an_output_can_be_the_next_input_while_memory_grows) {
  enum { DOUBLINGS = 12 };
  isobit_model *model = test_case_model(context, "growing_list", 1);
  isobit_session *session = isobit_model_session(model);
  int32_t *expected = test_buffer(sizeof(int32_t) << DOUBLINGS);
  for (unsigned i = 0; i < 1 << DOUBLINGS; i++) expected[i] = __builtin_parity(i) ? -7 : 7;
  CHECK_OK(run(session, TEST_VALUE(ISOBIT_INT32, expected, 1)));
  for (size_t count = 4; count <= 1 << DOUBLINGS; count *= 2) {
    CHECK_OK(isobit_session_run(session, isobit_session_output(session, 0), 1, &test_error));
    test_check_output(session, 0, TEST_VALUE(ISOBIT_INT32, expected, count));
  }
  isobit_model_destroy(model);
}

// A MatMul of two graph inputs reads them in place. Multiplying by `rotation` moves each row up by
// one.
TEST(inputs_that_are_not_copied_may_be_unaligned_or_the_last_output) {
  enum { SIDE = 37, COUNT = SIDE * SIDE, SIZE = COUNT * sizeof(float) };
  float *rotation = test_buffer(SIZE), *counting = test_buffer(2 * (size_t)SIZE);
  for (size_t i = 0; i < COUNT; i++) {
    rotation[i] = i % SIDE == (i / SIDE + 1) % SIDE ? 1.0F : 0.0F;
    counting[i] = counting[COUNT + i] = (float)(i + 1);
  }
  const void *odd_turn = memcpy((char *)test_buffer(SIZE + 1) + 1, rotation, SIZE);
  const void *odd_counting = memcpy((char *)test_buffer(SIZE + 3) + 3, counting, SIZE);
  const void *flat = odd_counting;
  isobit_model *model = test_case_model(context, "product_of_inputs", 1);
  isobit_session *session = isobit_model_session(model);
  for (size_t turns = 1; turns <= 3; turns++) {
    const isobit_value inputs[] = {TEST_VALUE(ISOBIT_FLOAT32, odd_turn, SIDE, SIDE),
                                   TEST_VALUE(ISOBIT_FLOAT32, flat, COUNT)};
    CHECK_OK(isobit_session_run(session, inputs, 2, &test_error));
    test_check_output(session, 0, TEST_VALUE(ISOBIT_FLOAT32, counting + turns * SIDE, SIDE, SIDE));
    flat = isobit_session_output(session, 0)->data;
  }
  const isobit_value one_row[] = {TEST_VALUE(ISOBIT_FLOAT32, odd_turn, 1, SIDE),
                                  TEST_VALUE(ISOBIT_FLOAT32, odd_counting, COUNT)};
  CHECK_OK(isobit_session_run(session, one_row, 2, &test_error));
  test_check_output(session, 0, TEST_VALUE(ISOBIT_FLOAT32, counting + SIDE, 1, SIDE));
  isobit_model_destroy(model);
}

TEST(a_run_past_the_limit_is_refused_and_the_next_one_works) {
  isobit_model *model;
  CHECK_OK(test_load_case(context, "growing_list", (isobit_model_options){.memory_limit = 1 << 20},
                          &model));
  isobit_session *session = isobit_model_session(model);
  CHECK_FAILS(run(session, TEST_VALUE(ISOBIT_INT32, test_buffer(1 << 20), 1 << 18)),
              ISOBIT_ERROR_LIMIT, "the limit is 1048576");
  static const int32_t list[] = {7, -7};
  CHECK_OK(run(session, TEST_VALUE(ISOBIT_INT32, list, 1)));
  test_check_output(session, 0, TEST_VALUE(ISOBIT_INT32, list, 2));
  isobit_model_destroy(model);
}

static void check_count(isobit_session *session, int32_t count) {
  static const int32_t index[] = {0}, divisor[] = {100};
  const isobit_value inputs[] = {TEST_VALUE(ISOBIT_INT32, index, 1),
                                 TEST_VALUE(ISOBIT_INT32, divisor, 1)};
  CHECK_OK(isobit_session_run(session, inputs, 2, &test_error));
  test_check_output(session, 0, TEST_VALUE(ISOBIT_INT32, &count, 1));
}

TEST(each_session_has_a_state_of_its_own) {
  isobit_model *model = test_case_model(context, "counter", 1);
  isobit_session *first = isobit_model_session(model), *second;
  check_count(first, 101);
  CHECK_OK(isobit_session_create(model, &second, &test_error));
  check_count(second, 101);
  check_count(first, 102);
  isobit_session_reset(first);
  check_count(second, 102);
  check_count(first, 101);
  isobit_session_destroy(second);
  isobit_model_destroy(model);
}

#define NETWORK "open_network/model"

static isobit_value read_golden_value(const char *path, const size_t shape[4]) {
  return (isobit_value){ISOBIT_INT8, test_read_npy(path, &(size_t){0}), 4, shape};
}

static isobit_value read_golden_image(void) {
  static const size_t shape[] = {1, 19, 26, 3};
  return read_golden_value("tests/golden/cases/open_network/given.in0.npy", shape);
}

static void check_golden_output(const isobit_session *session) {
  static const size_t shape[] = {1, 10, 13, 8};
  test_check_output(session, 0,
                    read_golden_value("tests/golden/cases/open_network/given.out0.npy", shape));
}

TEST_EACH_BACKEND(a_dynamic_network_equals_litert_and_allocates_only_for_a_new_shape) {
  isobit_model *model = load_counted_model(context, NETWORK);
  isobit_session *session = isobit_model_session(model);
  const isobit_value image = read_golden_image();
  for (size_t round = 0; round < 2; round++) {
    CHECK_OK(run(session, image));
    check_golden_output(session);
    CHECK_OK(isobit_session_trace(session, &image, 1, ignore_entry, NULL, &test_error));
    check_golden_output(session);
    heap.allowed = 0;
  }
  isobit_model_destroy(model);
}

TEST(a_session_that_runs_out_of_memory_at_any_point_recovers_and_leaks_nothing) {
  isobit_model *model = load_counted_model(context, NETWORK);
  const isobit_value image = read_golden_image();
  const size_t held = heap.held;
  isobit_status status = ISOBIT_ERROR_MEMORY;
  for (size_t allowed = 0; status == ISOBIT_ERROR_MEMORY; allowed++) {
    heap.allowed = heap.allocated + allowed;
    isobit_session *session = NULL;
    status = isobit_session_create(model, &session, &test_error);
    if (status == ISOBIT_OK) {
      status = run(session, image);
      heap.allowed = SIZE_MAX;
      CHECK_OK(run(session, image));
      check_golden_output(session);
    }
    isobit_session_destroy(session);
    CHECK(heap.held == held, "%zu bytes leaked when %zu blocks were allowed", heap.held - held,
          allowed);
  }
  CHECK_OK(status);
  isobit_model_destroy(model);
}

enum { MAX_SIDE = 32, MAX_OUTPUT_SIZE = 16 * 16 * 8, RUNS = TEST_SLOW_BUILD ? 100 : 10000 };

typedef struct known_output {
  size_t shape[4];  // Zeros until it is known.
  int8_t quantized[MAX_OUTPUT_SIZE];
} known_output;

static void run_in_fresh_model(const isobit_context *context, const void *file, size_t size,
                               isobit_value image, known_output *known) {
  isobit_model *model;
  CHECK_OK(isobit_model_load(context, file, size, NULL, &model, &test_error));
  CHECK_OK(run(isobit_model_session(model), image));
  const isobit_value *output = isobit_session_output(isobit_model_session(model), 0);
  memcpy(known->shape, output->shape, sizeof known->shape);
  memcpy(known->quantized, output->data, test_value_size(output));
  isobit_model_destroy(model);
}

TEST(shuffled_shapes_equal_fresh_loads_in_the_memory_of_the_largest) {
  static int8_t pixels[MAX_SIDE * MAX_SIDE * 3];
  test_random_bytes(pixels, sizeof pixels);
  isobit_model *model = load_counted_model(context, NETWORK);
  heap.peak = heap.held;
  CHECK_OK(
      run(isobit_model_session(model), TEST_VALUE(ISOBIT_INT8, pixels, 1, MAX_SIDE, MAX_SIDE, 3)));
  const size_t largest = heap.peak;
  isobit_model_destroy(model);

  size_t size;
  const void *file = test_read_file("tests/golden/cases/" NETWORK ".tflite", &size);
  known_output(*outputs)[MAX_SIDE] = test_buffer(MAX_SIDE * sizeof *outputs);
  model = load_counted_model(context, NETWORK);
  heap.peak = heap.held;
  for (size_t i = 0; i < RUNS; i++) {
    const size_t height = 1 + test_random() % MAX_SIDE, width = 1 + test_random() % MAX_SIDE;
    const isobit_value image = TEST_VALUE(ISOBIT_INT8, pixels, 1, height, width, 3);
    known_output *known = &outputs[height - 1][width - 1];
    if (known->shape[0] == 0) run_in_fresh_model(context, file, size, image, known);
    CHECK_OK(run(isobit_model_session(model), image));
    test_check_output(isobit_model_session(model), 0,
                      (isobit_value){ISOBIT_INT8, known->quantized, 4, known->shape});
    CHECK(heap.peak <= largest, "run %zu, of %zu by %zu, took %zu bytes, and the largest takes %zu",
          i, height, width, heap.peak, largest);
  }
  isobit_model_destroy(model);
}
