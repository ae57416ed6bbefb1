#include "cli/inputs.h"

#include <string.h>

#include "cli/image/decode.h"
#include "cli/input_files.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/io/npz.h"
#include "cli/io/system.h"
#include "cli/models.h"
#include "cli/waveform.h"

// Dimensions of 1 do not change the order of the values, so they may be missing or extra.
static bool matches_squeezed_shape(const array *values, const isobit_tensor_info *tensor) {
  for (size_t i = 0, j = 0;; i++, j++) {
    while (i < values->rank && values->shape[i] == 1) i++;
    while (j < tensor->rank && tensor->shape[j] == 1) j++;
    if (i == values->rank || j == tensor->rank) return i == values->rank && j == tensor->rank;
    if (values->shape[i] != tensor->shape[j]) return false;
  }
}

// Pads the array's shape to the input's rank with leading or trailing 1s, if it then matches every
// static dimension. A missing batch is likelier than a missing channel.
static bool pad_to_input_rank(array *values, const isobit_tensor_info *tensor) {
  if (values->rank > tensor->rank) return false;
  for (size_t leading_count = tensor->rank - values->rank + 1; leading_count-- > 0;) {
    array padded = *values;
    padded.rank = tensor->rank;
    bool fits = true;
    for (size_t i = 0; i < tensor->rank; i++) {
      padded.shape[i] = i >= leading_count && i - leading_count < values->rank
                            ? values->shape[i - leading_count]
                            : 1;
      fits &= padded.shape[i] == tensor->shape[i] || is_dynamic_axis(tensor, i);
    }
    if (!fits) continue;
    *values = padded;
    return true;
  }
  return false;
}

bool fit_array(array *values, const isobit_tensor_info *tensor) {
  if (tensor->has_open_rank) return true;
  if (values->rank == tensor->rank && pad_to_input_rank(values, tensor)) return true;
  if (!matches_squeezed_shape(values, tensor)) return pad_to_input_rank(values, tensor);
  *values = make_array(get_array_dtype(values), tensor->shape, tensor->rank, values->data);
  return true;
}

static const char *get_type_advice(const array *values, const isobit_tensor_info *tensor) {
  const char *cast = format_string("x.astype(np.%s)", tensor->type_name);
  if (tensor->scale_count == 0) return format_string("convert it with %s", cast);
  if (values->type.kind == 'f') {
    return format_string(
        "quantize float32 values with `isobit apply quantize IN.npy -o OUT.npy --dtype %s --scale "
        "%s --zero-point %d`",
        tensor->type_name, format_number(tensor->quantization.scale, true),
        (int)tensor->quantization.zero_point);
  }
  if (values->type.size > 1 || values->type.kind == 'b') {
    return format_string("if these are quantized values, convert them with %s", cast);
  }
  return format_string(
      "shift the quantized values into its range with (x.astype(int) %c 128).astype(np.%s)",
      tensor->dtype == ISOBIT_INT8 ? '-' : '+', tensor->type_name);
}

static const char *get_shape_advice(const array *values, const isobit_tensor_info *tensor) {
  const bool is_batch = values->rank == tensor->rank && values->rank > 0 && values->count > 0 &&
                        values->count / values->shape[0] * tensor->shape[0] == tensor->count;
  if (values->count == tensor->count) {
    return format_string(
        "convert it with x.reshape(%s), or x.transpose if its axes are in another order",
        format_sizes(tensor->shape, tensor->rank));
  }
  if (is_batch) {
    return format_string("its batch is fixed, so --batch %zu cannot help; pass one item, x[0]",
                         values->shape[0]);
  }
  for (size_t i = 1; i < tensor->rank; i++) {
    if (is_dynamic_axis(tensor, i))
      return format_string("its shape must fit %s", describe_dynamic_shape(tensor));
  }
  return format_string("that is %zu values, not %zu, so resize or crop it", tensor->count,
                       values->count);
}

static array convert_array(const file *source, const isobit_tensor_info *tensor, size_t input_index,
                           input_rules rules) {
  if (!npy_has_magic(source->bytes, source->size) && !strstr(source->path, ".np")) {
    fail("%s is neither a .npy file nor a PNG, JPEG, BMP or GIF image, nor WAV or FLAC audio",
         source->path);
  }
  array values = parse_array(source);
  const bool has_expected_dtype = get_array_dtype(&values) == tensor->dtype;
  if (has_expected_dtype && fit_array(&values, tensor)) return values;
  if (rules != STRICT_INPUTS && get_array_dtype(&values)) return values;
  fail("%s holds %s, but input %zu (%s) takes %s; %s", source->path, describe_array(&values),
       input_index, get_public_name(tensor), describe_tensor(tensor),
       has_expected_dtype ? get_shape_advice(&values, tensor) : get_type_advice(&values, tensor));
}

_Noreturn static void fail_input_count(const isobit_model *model, size_t count) {
  enum { MAX_LISTED = 16 };
  const size_t input_count = isobit_model_describe(model)->input_count;
  const char *lines[MAX_LISTED];
  size_t listed_count = 0;
  for (; listed_count < input_count && listed_count < MAX_LISTED; listed_count++) {
    const isobit_tensor_info *tensor = isobit_model_input(model, listed_count);
    lines[listed_count] = format_string("%s: %s", get_public_name(tensor), describe_tensor(tensor));
  }
  fail_with_list(format_string("%zu input file%s given, but the model takes %zu:", count,
                               get_plural_suffix(count), input_count),
                 lines, listed_count);
}

// Parses NAME=PATH, where both parts may contain '='. Returns PATH, or NULL if the operand is a
// plain path. Fails if PATH exists but NAME is not an input.
static const char *split_operand(const isobit_model *model, const char *operand,
                                 size_t *input_index) {
  if (system_get_path_kind(operand) != PATH_MISSING) return NULL;
  bool names_file = false;
  for (const char *equals = strchr(operand, '='); equals; equals = strchr(equals + 1, '=')) {
    const char *name = format_string("%.*s", (int)(equals - operand), operand);
    if (isobit_model_find_input(model, name, input_index, names_file ? NULL : &library_error) ==
        ISOBIT_OK) {
      return equals + 1;
    }
    names_file |= system_get_path_kind(equals + 1) != PATH_MISSING;
  }
  if (names_file) fail("%s: no such file, and %s", operand, library_error.message);
  return NULL;
}

// NAME=PATH operands are assigned first, then .npz files by their arrays' names, and then the other
// operands in order.
const char **assign_paths(const isobit_model *model, const char *const *operands, size_t count,
                          bool requires_all) {
  const size_t input_count = isobit_model_describe(model)->input_count;
  if (count > input_count) fail_input_count(model, count);
  const char **paths = allocate(input_count, sizeof *paths);
  bool *is_assigned = allocate(count, sizeof *is_assigned);
  for (size_t i = 0; i < count; i++) {
    size_t input_index = 0;
    const char *path = split_operand(model, operands[i], &input_index);
    is_assigned[i] = path != NULL;
    if (!path) continue;
    if (paths[input_index]) {
      fail("input %s is given twice", get_public_name(isobit_model_input(model, input_index)));
    }
    paths[input_index] = path;
  }
  for (size_t i = 0; i < count && input_count > 1; i++) {
    if (is_assigned[i] || !has_extension(operands[i], ".npz")) continue;
    assign_archive(model, operands[i], paths);
    is_assigned[i] = true;
  }
  for (size_t i = 0, input_index = 0; i < count; i++) {
    if (is_assigned[i]) continue;
    while (input_index < input_count && paths[input_index]) input_index++;
    if (input_index == input_count)
      fail("%s is not used: every input already has a file", operands[i]);
    paths[input_index] = operands[i];
  }
  for (size_t i = 0; i < input_count && requires_all; i++) {
    if (!paths[i]) fail_input_count(model, count);
  }
  return paths;
}

const char **list_input_files(const isobit_model *model, const char *const *operands, size_t count,
                              size_t *file_count) {
  const char **paths = allocate(count, sizeof *paths);
  for (size_t i = 0; i < count; i++) {
    paths[i] = model ? *assign_paths(model, &operands[i], 1, true) : operands[i];
  }
  return expand_directories(paths, count, file_count);
}

bool has_multiple_runs(const isobit_model *model, const char *const *operands, size_t count) {
  if (isobit_model_describe(model)->input_count != 1 || count == 0) return false;
  return count > 1 ||
         system_get_path_kind(*assign_paths(model, operands, 1, true)) == PATH_DIRECTORY;
}

array convert_input(const isobit_context *context, const isobit_model *model, size_t input_index,
                    const file *source, size_t images_before, preprocessing settings,
                    input_rules rules, image_report *report) {
  const isobit_tensor_info *tensor = isobit_model_input(model, input_index);
  if (npz_has_magic(source)) {
    const file member = extract_input(model, input_index, source);
    return convert_array(&member, tensor, input_index, rules);
  }
  if (is_audio_file(source)) return convert_waveform(context, source, tensor, settings);
  return image_has_magic(source->bytes, source->size)
             ? convert_image(context, source, images_before, tensor, settings,
                             rules != REPLAYED_WITHOUT_SHAPES, report)
             : convert_array(source, tensor, input_index, rules);
}

void reject_image_options(preprocessing settings) {
  if (settings.is_recorded ||
      !(settings.normalize || (settings.fit && !settings.sample_rate) || settings.crop ||
        settings.background || settings.size || settings.multiple_of))
    return;
  fail(
      "--normalize, --fit, --crop, --background, --size and --multiple-of apply to images; a .npy "
      "file is used as it is");
}

model_inputs read_inputs(const isobit_context *context, const isobit_model *model,
                         const char *const *operands, size_t count, preprocessing settings) {
  const char **paths = assign_paths(model, operands, count, true);
  const size_t input_count = isobit_model_describe(model)->input_count;
  const model_inputs inputs = {input_count, allocate(input_count, sizeof *inputs.values),
                               allocate(input_count, sizeof *inputs.sources)};
  size_t image_count = 0;
  bool has_audio = false;
  for (size_t i = 0; i < input_count; i++) {
    const file source = read_file(inputs.sources[i].path = paths[i], NO_SIZE_LIMIT);
    image_report *report = &inputs.sources[i].image;
    inputs.values[i] =
        convert_input(context, model, i, &source, image_count, settings, STRICT_INPUTS, report);
    has_audio |= is_audio_file(&source);
    image_count += report->width > 0;
  }
  if (!has_audio) reject_audio_options(settings);
  if (image_count == 0) reject_image_options(settings);
  return inputs;
}

const image_report *find_first_image(const model_inputs *inputs) {
  for (size_t i = 0; i < inputs->count; i++) {
    if (inputs->sources[i].image.width > 0) return &inputs->sources[i].image;
  }
  return NULL;
}
