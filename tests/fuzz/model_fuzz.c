// libFuzzer target: loads any bytes as a model and, if that works, runs it.
//
// Besides the sanitizers' checks, a run must agree with a trace on the scalar backend, and each
// step may touch only its own part of the arena. Dynamic dimensions take other sizes than the
// stored.
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/api/model/model.h"
#include "protobuf_mutator.h"

// Larger models only take longer, without reaching other code.
enum { MEMORY_LIMIT = 8 << 20, MAX_OPERATIONS = 1 << 21, MAX_GRAPH_IO = 16 };

typedef struct trial {
  isobit_model *model;
  isobit_status status;
  isobit_value inputs[MAX_GRAPH_IO];
  size_t shapes[MAX_GRAPH_IO][ISB_MAX_RANK];
} trial;

static void require(bool condition, const char *problem) {
  if (condition) return;
  fprintf(stderr, "%s\n", problem);
  abort();
}

static size_t get_value_size(const isobit_value *value) {
  return isb_count_elements(value) * isobit_dtype_size(value->dtype);
}

// Integers are small, so that as indices they are often valid. Other types take any bits.
static void *make_input(const isobit_value *info, uint32_t seed) {
  uint8_t *bytes = malloc(get_value_size(info));
  const size_t width = isobit_dtype_size(info->dtype);
  const bool index = info->dtype == ISOBIT_INT32 || info->dtype == ISOBIT_INT64;
  for (size_t i = 0; i < isb_count_elements(info); i++) {
    seed = seed * 1664525 + 1013904223;
    int64_t value = (int32_t)(seed << 6 ^ seed >> 16);
    if (index && seed >> 26) value = seed >> 31;
    memcpy(bytes + i * width, &value, width);
  }
  return bytes;
}

static void expose(const isb_value *value, size_t slack) {
  if (value && value->data) ASAN_UNPOISON_MEMORY_REGION(value->data, value->size + slack);
}

// Any value's slack may be read, but only a recurrence reads its outputs. For the others, hiding
// the slack shows a write to it.
static size_t slack_of_outputs(const isb_operator *op) {
  extern const isb_operator isb_op_lstm_steps, isb_op_gru_steps;
  return op == &isb_op_lstm_steps || op == &isb_op_gru_steps ? ISB_OVERREAD_BYTES : 0;
}

// The arena is one allocation, within which AddressSanitizer would otherwise see nothing.
static void fence_step(void *user, const isobit_layer_info *layer, bool finished) {
  const isb_session *session = user;
  ASAN_UNPOISON_MEMORY_REGION(session->arena.data, session->arena.size);
  ASAN_UNPOISON_MEMORY_REGION(session->scratch.data, session->scratch.size);
  if (finished) return;
  ASAN_POISON_MEMORY_REGION(session->arena.data, session->arena.size);
  ASAN_POISON_MEMORY_REGION(session->scratch.data, session->scratch.size);
  for (const isb_subplan *subplan = session->plans[ISB_FUSED].subplans; subplan;
       subplan = subplan->next) {
    for (size_t i = 0; subplan->is_valid && i < subplan->inferred_count; i++) {
      const isb_step *step = &subplan->steps[i];
      if (&subplan->subgraph->layers[step->node->index] != layer || step->control) continue;
      ASAN_UNPOISON_MEMORY_REGION(session->scratch.data, step->scratch_size);
      for (size_t k = 0; k < step->node->input_count; k++)
        expose(step->inputs[k], ISB_OVERREAD_BYTES);
      for (size_t k = 0; k < step->node->output_count; k++)
        expose(step->outputs[k], slack_of_outputs(step->node->op));
    }
  }
}

static void check_entry(void *user, const isobit_trace_entry *entry) {
  (void)user;
  const isobit_value value = {entry->tensor->dtype, entry->data, entry->rank, entry->shape};
  require(entry->size == get_value_size(&value), "a trace entry's size is not its shape's");
}

static void check_descriptions(const isobit_model *model) {
  for (size_t i = 0; isobit_model_layer(model, i); i++) {
    const isobit_layer_info *layer = isobit_model_layer(model, i);
    require(*layer->name && (!layer->refusal || *layer->refusal), "a layer's text is empty");
    for (size_t k = 0; k < layer->output_count; k++) {
      if (layer->outputs[k] < 0) continue;
      const isobit_tensor_info *info = isobit_model_tensor(model, (size_t)layer->outputs[k]);
      size_t count = 1;
      for (size_t axis = 0; axis < info->rank; axis++) count *= info->shape[axis];
      require(count == info->count, "a tensor's count is not its shape's");
    }
  }
}

typedef struct span {
  const uint8_t *bytes;
  size_t size;
} span;

static bool read_span(void *user, size_t offset, void *buffer, size_t size) {
  const span *file = user;
  require(offset <= file->size && size <= file->size - offset, "a read lies outside its file");
  memcpy(buffer, file->bytes + offset, size);
  return true;
}

// The model's own bytes serve as its external data, under some names.
static bool open_external(void *user, const char *name, isobit_source *source) {
  *source = (isobit_source){read_span, user, ((const span *)user)->size};
  return name[0] == 'w';
}

// Whether the model loaded and is small enough to run.
static bool start(trial *run, const uint8_t *file, size_t size, isobit_backend backend) {
  static const size_t batches[] = {1, 1, 1, 1, 1, 1, 1, 3};
  const isobit_context context = {.size = sizeof context, .backend = backend};
  const isobit_model_options options = {.size = sizeof options,
                                        .batch = batches[size / 4 % 8],
                                        .memory_limit = MEMORY_LIMIT,
                                        .reference = (isobit_reference)(size % 2),
                                        .allow_unsupported = true,
                                        .open_external = open_external,
                                        .user = &(span){file, size}};
  isobit_error error = {0};
  void *copy = memcpy(malloc(size), file, size);
  run->status = isobit_model_load(&context, copy, size, &options, &run->model, &error);
  free(copy);
  if (run->status != ISOBIT_OK) {
    require(error.status == run->status && *error.message, "a failure has no message");
    return false;
  }
  check_descriptions(run->model);
  const isobit_model_info *info = isobit_model_describe(run->model);
  if (!info->supported || info->operations > MAX_OPERATIONS || info->input_count > MAX_GRAPH_IO ||
      info->output_count > MAX_GRAPH_IO) {
    return false;
  }
  for (size_t i = 0; i < info->input_count; i++) {
    const isobit_tensor_info *input = isobit_model_input(run->model, i);
    for (size_t axis = 0; axis < input->rank; axis++) {
      const bool varies = input->open_names[axis] && size / 32 % 2;
      run->shapes[i][axis] = varies ? (size / 64 + axis) % 4 : input->shape[axis];
    }
    run->inputs[i] = (isobit_value){input->dtype, NULL, input->rank, run->shapes[i]};
    if (get_value_size(&run->inputs[i]) > MEMORY_LIMIT) return false;
    run->inputs[i].data = make_input(&run->inputs[i], (uint32_t)(size + i));
  }
  return true;
}

static void finish(trial *run) {
  for (size_t i = 0; i < MAX_GRAPH_IO; i++) {
    free((void *)run->inputs[i].data);
  }
  isobit_model_destroy(run->model);
}

static void compare(trial *fast, trial *plain) {
  const isobit_model_info *info = isobit_model_describe(fast->model);
  isobit_session *fused = isobit_model_session(fast->model),
                 *unfused = isobit_model_session(plain->model);
  fast->status = isobit_session_profile(fused, fast->inputs, info->input_count, fence_step,
                                        &fused->core, NULL);
  plain->status =
      isobit_session_trace(unfused, plain->inputs, info->input_count, check_entry, NULL, NULL);
  // The two need different amounts of memory.
  if (fast->status == ISOBIT_ERROR_LIMIT || plain->status == ISOBIT_ERROR_LIMIT) return;
  require(fast->status == plain->status, "a run and a trace disagree");
  for (size_t i = 0; fast->status == ISOBIT_OK && i < info->output_count; i++) {
    const isobit_value *a = isobit_session_output(fused, i), *b = isobit_session_output(unfused, i);
    require(
        get_value_size(a) == get_value_size(b) && memcmp(a->data, b->data, get_value_size(a)) == 0,
        "backends differ");
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *file, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *file, size_t size) {
  const bool try_sse = size / 2 % 2 && isobit_backend_available(ISOBIT_BACKEND_SSE);
  trial fast = {0}, plain = {0};
  if (start(&fast, file, size, try_sse ? ISOBIT_BACKEND_SSE : ISOBIT_BACKEND_AUTO) &&
      start(&plain, file, size, ISOBIT_BACKEND_SCALAR)) {
    compare(&fast, &plain);
  }
  finish(&fast);
  finish(&plain);
  return 0;
}

// Most random edits break a FlatBuffer's offsets and are refused at once. Replacing whole words
// with telling sizes, indices and scales more often gives a well-formed model that is wrong.
size_t LLVMFuzzerCustomMutator(uint8_t *file, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomMutator(uint8_t *file, size_t size, size_t capacity, unsigned seed) {
  static const uint32_t telling[] = {0,          1,          2,          3,          4,
                                     8,          17,         64,         255,        1000,
                                     0x8000,     0x10000,    0x40000000, 0x7FFFFFFF, 0x80000000,
                                     0xFFFFFF80, 0xFFFFFFFE, 0xFFFFFFFF, 0x00800000, 0x33000000,
                                     0x3F800000, 0x5D800000, 0x7F800000, 0xBF800000};
  if (size < 8 || seed % 4 == 0) return LLVMFuzzerMutate(file, size, capacity);
  if (memcmp(file + 4, "TFL3", 4) != 0) return mutate_protobuf(file, size, capacity, seed);
  uint8_t *at = file + seed / 4 % (size / 4) * 4;
  const uint32_t choice = (seed * 2654435761U) >> 16;
  uint32_t word;
  memcpy(&word, at, sizeof word);
  word = choice % 3 ? telling[choice / 3 % ISB_COUNT_OF(telling)] : word + choice / 3 % 5 - 2;
  memcpy(at, &word, sizeof word);
  return size;
}
