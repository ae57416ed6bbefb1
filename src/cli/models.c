#include "cli/models.h"

#include <string.h>

#include "cli/external.h"
#include "cli/io/console.h"

enum { MIB_SHIFT = 20 };

static const char *get_reference_name(int value) {
  return isobit_reference_name((isobit_reference)value);
}

static const char *get_batch_invariance_name(int value) {
  static const char *const names[] = {[ISOBIT_BATCH_INVARIANCE_AUTO] = "auto",
                                      [ISOBIT_BATCH_INVARIANCE_ON] = "true",
                                      [ISOBIT_BATCH_INVARIANCE_OFF] = "false",
                                      NULL};
  return names[value];
}

static void split_outputs(const char *list, isobit_model_options *options) {
  const char **names = allocate(strlen(list), sizeof *names);
  for (char *name = strtok(format_string("%s", list), ","); name; name = strtok(NULL, ",")) {
    names[options->output_count++] = name;
  }
  if (options->output_count == 0)
    fail("--outputs needs the names of tensors, as `info` lists them");
  options->outputs = names;
}

isobit_model_options read_model_options(const arguments *args) {
  const int64_t mib = read_integer_option(args, OPTION_MEMORY_LIMIT, 1, SIZE_MAX >> MIB_SHIFT, 0);
  isobit_model_options options = {
      .size = sizeof(isobit_model_options),
      .batch = (size_t)read_integer_option(args, OPTION_BATCH, 1, INT32_MAX, 0),
      .memory_limit = (size_t)mib << MIB_SHIFT,
      .reference = read_enum_option(args, OPTION_REFERENCE, get_reference_name, 0),
      .batch_invariance =
          read_enum_option(args, OPTION_BATCH_INVARIANT, get_batch_invariance_name, 0),
      .signature = args->values[OPTION_SIGNATURE]};
  if (has_option(args, OPTION_OUTPUTS)) split_outputs(args->values[OPTION_OUTPUTS], &options);
  return options;
}

static bool read_from_file(void *user, size_t offset, void *buffer, size_t size) {
  return read_file_range(user, offset, buffer, size);
}

static bool read_from_memory(void *user, size_t offset, void *buffer, size_t size) {
  memcpy(buffer, (const char *)user + offset, size);
  return true;
}

model_file make_memory_model_file(const file *contents) {
  return (model_file){contents->path, {read_from_memory, contents->bytes, contents->size}};
}

model_file open_model(const char *path) {
  open_file *opened = allocate(1, sizeof *opened);
  *opened = open_for_reading(path, MAX_MODEL_SIZE);
  if (opened->has_size) return (model_file){path, {read_from_file, opened, opened->size}};
  const file contents = read_to_end(opened);
  return make_memory_model_file(&contents);
}

isobit_model *load_model(const isobit_context *context, const model_file *model_source,
                         const isobit_model_options *options) {
  isobit_model_options load_options = *options;
  load_options.open_external = open_external_data;
  load_options.user = (void *)model_source->path;
  isobit_model *model;
  require_loaded(
      isobit_model_read(context, &model_source->source, &load_options, &model, &library_error),
      model_source->path);
  return model;
}

const char *get_public_name(const isobit_tensor_info *tensor) {
  return *tensor->signature_name ? tensor->signature_name : tensor->name;
}

const char *describe_tensor(const isobit_tensor_info *tensor) {
  return format_string("%s %s", tensor->type_name, format_sizes(tensor->shape, tensor->rank));
}

bool is_dynamic_axis(const isobit_tensor_info *tensor, size_t axis) {
  return tensor->open_names && tensor->open_names[axis];
}

const char *describe_dynamic_shape(const isobit_tensor_info *tensor) {
  if (tensor->has_open_rank) return "any number of them";
  const char *list = "";
  bool is_any_dynamic = false;
  for (size_t i = 0; i < tensor->rank; i++) {
    is_any_dynamic |= is_dynamic_axis(tensor, i);
    const char *size =
        is_dynamic_axis(tensor, i) ? tensor->open_names[i] : format_string("%zu", tensor->shape[i]);
    list = format_string("%s%s%s", list, i ? ", " : "", *size ? sanitize_text(size) : "?");
  }
  return is_any_dynamic ? format_string("[%s]", list) : NULL;
}

const isobit_value *make_input_values(const array *values, size_t count) {
  isobit_value *inputs = allocate(count, sizeof *inputs);
  for (size_t i = 0; i < count; i++) {
    inputs[i] = (isobit_value){get_array_dtype(&values[i]), values[i].data, values[i].rank,
                               values[i].shape};
  }
  return inputs;
}

const array *get_latest_outputs(isobit_model *model) {
  const size_t count = isobit_model_describe(model)->output_count;
  array *outputs = allocate(count, sizeof *outputs);
  for (size_t i = 0; i < count; i++) {
    const isobit_value *value = isobit_session_output(isobit_model_session(model), i);
    outputs[i] = make_array(value->dtype, value->shape, value->rank, (void *)value->data);
  }
  return outputs;
}
