// Loading a model, and describing and passing its tensors.
#ifndef ISOBIT_CLI_MODELS_H_
#define ISOBIT_CLI_MODELS_H_

#include "cli/io/array.h"
#include "cli/options.h"
#include "isobit/session.h"

// The library's limit on the size of a model file.
#define MAX_MODEL_SIZE ((size_t)INT32_MAX)

#define MODEL_OPTIONS OPTION_REFERENCE, OPTION_BATCH, OPTION_BATCH_INVARIANT, OPTION_MEMORY_LIMIT
#define GRAPH_OPTIONS OPTION_SIGNATURE, OPTION_OUTPUTS

// Parses MODEL_OPTIONS and GRAPH_OPTIONS.
isobit_model_options read_model_options(const arguments *args);

typedef struct model_file {
  const char *path;
  isobit_source source;
} model_file;

// A regular file is read in chunks during the load, and stays open. A stream is read whole.
model_file open_model(const char *path);
model_file make_memory_model_file(const file *contents);
// The caller destroys the model.
isobit_model *load_model(const isobit_context *context, const model_file *model_source,
                         const isobit_model_options *options);

// What an input or output is called: its name in the signature, if it has one.
const char *get_public_name(const isobit_tensor_info *tensor);
// "int8 [1, 49, 10, 1]".
const char *describe_tensor(const isobit_tensor_info *tensor);
bool is_dynamic_axis(const isobit_tensor_info *tensor, size_t axis);
// "[?, height, ?, 3]", or NULL if no dimension is dynamic.
const char *describe_dynamic_shape(const isobit_tensor_info *tensor);

// Views of the arrays, as the library takes them.
const isobit_value *make_input_values(const array *values, size_t count);
// Views of the outputs of the model's latest run.
const array *get_latest_outputs(isobit_model *model);

#endif  // ISOBIT_CLI_MODELS_H_
