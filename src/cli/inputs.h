// Converts files to a model's inputs.
#ifndef ISOBIT_CLI_INPUTS_H_
#define ISOBIT_CLI_INPUTS_H_

#include "cli/preprocessing.h"

typedef struct input_source {
  const char *path;
  image_report image;  // All zeros for a .npy file.
} input_source;

typedef struct model_inputs {
  size_t count;
  array *values;
  input_source *sources;
} model_inputs;

// Dynamic dimensions take the files' sizes, except where noted.
typedef enum input_rules {
  STRICT_INPUTS,
  REPLAYED_INPUTS,         // An array that does not fit is left to the library, as a difference.
  REPLAYED_WITHOUT_SHAPES  // The same, and images take the default shapes, as in format 1.
} input_rules;

// The path of each of the model's inputs, from operands in order or as NAME=PATH. Unless
// `requires_all`, the path of an omitted input is NULL.
const char **assign_paths(const isobit_model *model, const char *const *operands, size_t count,
                          bool requires_all);
// Expands files and directories into the list of files for one input. With a model, which has
// one input, they may be given as NAME=PATH.
const char **list_input_files(const isobit_model *model, const char *const *operands, size_t count,
                              size_t *file_count);
// Whether the operands for a model name files for several runs.
bool has_multiple_runs(const isobit_model *model, const char *const *operands, size_t count);

// Adds or removes dimensions of 1 to match the input's shape. Returns whether that succeeded.
bool fit_array(array *values, const isobit_tensor_info *tensor);
// Takes a .npy file, an image or an audio file. `images_before` counts those among the earlier
// inputs.
array convert_input(const isobit_context *context, const isobit_model *model, size_t input_index,
                    const file *source, size_t images_before, preprocessing settings,
                    input_rules rules, image_report *report);
// Fails if an image option is set. Call it when no input is an image.
void reject_image_options(preprocessing settings);

// Reads one file for each input.
model_inputs read_inputs(const isobit_context *context, const isobit_model *model,
                         const char *const *operands, size_t count, preprocessing settings);

// The first of the inputs that came from an image, or NULL.
const image_report *find_first_image(const model_inputs *inputs);

#endif  // ISOBIT_CLI_INPUTS_H_
