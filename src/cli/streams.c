#include "cli/streams.h"

#include <string.h>

#include "cli/image/decode.h"
#include "cli/io/console.h"
#include "cli/models.h"
#include "cli/waveform.h"

void assign_feeds(stream *self, const isobit_model *model, const char *const *operands,
                  size_t count, bool requires_all) {
  self->count = isobit_model_describe(model)->input_count;
  self->feeds = allocate(self->count, sizeof *self->feeds);
  if (self->count == 1 && count > 0) {
    self->feeds->paths = list_input_files(model, operands, count, &self->feeds->path_count);
    return;
  }
  const char **paths = assign_paths(model, operands, count, requires_all && count > 0);
  for (size_t i = 0; i < self->count; i++) {
    if (!paths[i]) continue;
    self->feeds[i].paths = list_input_files(NULL, &paths[i], 1, &self->feeds[i].path_count);
  }
}

static bool open_stack(feed *input, const file *source, const isobit_tensor_info *tensor) {
  if (!npy_has_magic(source->bytes, source->size)) return false;
  array contents = parse_array(source);
  if (!get_array_dtype(&contents) || contents.rank == 0 || contents.shape[0] == 0) return false;
  const size_t length = contents.shape[0];
  array item =
      make_array(get_array_dtype(&contents), contents.shape + 1, contents.rank - 1, contents.data);
  if (fit_array(&contents, tensor) || !fit_array(&item, tensor)) return false;
  input->value = item;
  input->length = length;
  input->is_stack = true;
  return true;
}

void open_feeds(stream *self, const isobit_model *model, bool takes_stacks) {
  size_t image_count = 0;
  bool has_audio = false;
  for (size_t i = 0; i < self->count; i++) {
    feed *input = &self->feeds[i];
    if (input->path_count == 0) continue;
    input->length = input->path_count;
    input->images_before = image_count;
    const file source = read_file(input->paths[0], NO_SIZE_LIMIT);
    if (takes_stacks && input->path_count == 1 &&
        open_stack(input, &source, isobit_model_input(model, i)))
      continue;
    input->value = convert_input(self->context, model, i, &source, image_count, self->settings,
                                 self->rules, &input->image);
    has_audio |= is_audio_file(&source);
    image_count += input->image.width > 0;
  }
  if (!has_audio) reject_audio_options(self->settings);
  if (image_count == 0) reject_image_options(self->settings);
}

void check_lengths(const stream *self, const isobit_model *model) {
  for (size_t i = 0; i < self->count; i++) {
    const size_t length = self->feeds[i].length;
    if (length <= 1 || length == self->cases) continue;
    const char *name = get_public_name(isobit_model_input(model, i));
    if (self->feeds[i].is_tied) {
      fail(
          "input %zu (%s) is tied, so its %zu values would each start a case, but the record has "
          "%zu",
          i, name, length, self->cases);
    }
    if (length == self->cases * self->steps) continue;
    fail(
        "input %zu (%s) has %zu values, but the record has %zu case%s of %zu step%s; give one "
        "value, one for each case, or one for each step",
        i, name, length, self->cases, get_plural_suffix(self->cases), self->steps,
        get_plural_suffix(self->steps));
  }
}

// One `preprocessing` line covers all files of an input, so it cannot mix images and arrays.
static array read_later_file(const stream *self, const isobit_model *model, size_t input_index,
                             const char *path) {
  const feed *input = &self->feeds[input_index];
  const file source = read_file(path, NO_SIZE_LIMIT);
  if (image_has_magic(source.bytes, source.size) != (input->image.width > 0)) {
    fail("%s: in a record, an input takes images or .npy files, not both", path);
  }
  image_report report;
  return convert_input(self->context, model, input_index, &source, input->images_before,
                       self->settings, self->rules, &report);
}

void read_step(const stream *self, const isobit_model *model, size_t step, isobit_value *values,
               const char **paths) {
  for (size_t i = 0; i < self->count; i++) {
    const feed *input = &self->feeds[i];
    const bool is_per_step = input->length == self->cases * self->steps;
    const size_t index = input->length <= 1 ? 0 : is_per_step ? step : step / self->steps;
    const bool is_supplied = input->length > 0 && (!input->is_supplied || input->is_supplied[step]);
    paths[i] = is_supplied ? input->paths[input->is_stack ? 0 : index] : NULL;
    values[i] = (isobit_value){.rank = input->rank, .shape = input->shape};
    if (!paths[i]) continue;
    array *value = allocate(1, sizeof *value);
    *value =
        index == 0 || input->is_stack ? input->value : read_later_file(self, model, i, paths[i]);
    if (input->is_stack)
      value->data = (char *)value->data + index * value->count * value->type.size;
    values[i] = *make_input_values(value, 1);
  }
}
