#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/models.h"
#include "cli/operations.h"
#include "cli/preprocessing.h"

typedef const isobit_tensor_info *(*tensor_lookup)(const isobit_model *model, size_t index);

static void list_backends(bool json, const char *prefix, const char *suffix) {
  for (isobit_backend backend = ISOBIT_BACKEND_SCALAR; isobit_backend_name(backend); backend++) {
    if (!is_backend_selectable(backend)) continue;
    if (json) {
      json_string(NULL, isobit_backend_name(backend));
    } else {
      printf("%s%s%s", prefix, isobit_backend_name(backend), suffix);
    }
  }
}

static void print_build(void) {
  enum { WIDTH = 80, INDENT = 11 };
  printf("isobit %s\nbackends:  ", isobit_version());
  list_backends(false, " ", "");
  printf("\ndefault:    %s\noperations:", isobit_backend_name(isobit_backend_best()));
  for (int i = FIRST_OPERATION, column = INDENT; get_operation_name(i); i++) {
    if (column > WIDTH) column = printf("\n%*s", INDENT, "");
    column += printf(" %s", get_operation_name(i));
  }
  putchar('\n');
}

static void write_build_json(void) {
  json_open_object(NULL);
  json_string("version", isobit_version());
  json_open_array("backends");
  list_backends(true, "", "");
  json_close();
  json_string("default_backend", isobit_backend_name(isobit_backend_best()));
  json_open_array("operations");
  for (int i = FIRST_OPERATION; get_operation_name(i); i++)
    json_string(NULL, get_operation_name(i));
  json_close();
  json_close();
}

static const char *describe_quantization(const isobit_tensor_info *tensor) {
  if (tensor->scale_count == 0) return "";
  if (tensor->scale_count > 1) return format_string("%zu scales, per channel", tensor->scale_count);
  return format_string("scale %s, zero point %d", format_number(tensor->quantization.scale, true),
                       (int)tensor->quantization.zero_point);
}

static void print_tensors(const isobit_model *model, const char *title, tensor_lookup lookup) {
  printf("\n%s\n", title);
  const isobit_tensor_info *tensor;
  for (size_t i = 0; (tensor = lookup(model, i)); i++) {
    const size_t mark = get_allocation_mark();
    printf("%5zu  %-26s %-38s %s%s\n", i, describe_tensor(tensor), describe_quantization(tensor),
           tensor->constant ? "(constant) " : "", sanitize_text(get_public_name(tensor)));
    const char *dynamic_shape =
        lookup == isobit_model_tensor ? NULL : describe_dynamic_shape(tensor);
    if (dynamic_shape) printf("       dynamic dimensions: %s\n", dynamic_shape);
    release_since(mark);
  }
}

// A normalization derived from the dtype alone is not shown, since the input may not be an image.
static bool has_known_normalization(const isobit_tensor_info *tensor) {
  return tensor->normalization && tensor->normalization->basis >= ISOBIT_BASIS_QUANTIZATION;
}

static void print_metadata_entries(const isobit_model_info *info) {
  enum { MAX_BYTES_SHOWN = 200 };
  for (size_t i = 0; i < info->metadata_count; i++) {
    const size_t mark = get_allocation_mark();
    const char *entry = format_string("%s: %s", info->metadata_keys[i], info->metadata_values[i]);
    printf("metadata %s%s\n", sanitize_text(format_string("%.*s", MAX_BYTES_SHOWN, entry)),
           strlen(entry) > MAX_BYTES_SHOWN ? "... (--json shows all)" : "");
    release_since(mark);
  }
}

static void print_metadata(const isobit_model *model) {
  enum { MAX_LABELS_SHOWN = 4 };
  print_metadata_entries(isobit_model_describe(model));
  const isobit_tensor_info *tensor;
  for (size_t i = 0; (tensor = isobit_model_input(model, i)); i++) {
    if (!has_known_normalization(tensor)) continue;
    printf("normalization of an image for input %zu: %s, from the model's %s\n", i,
           format_normalization(tensor->normalization),
           get_basis_name(tensor->normalization->basis));
  }
  for (size_t i = 0; (tensor = isobit_model_output(model, i)); i++) {
    if (tensor->label_count == 0) continue;
    printf("%zu label%s for output %zu:", tensor->label_count,
           get_plural_suffix(tensor->label_count), i);
    for (size_t k = 0; k < tensor->label_count && k < MAX_LABELS_SHOWN; k++) {
      printf("%s %s", k ? ";" : "", sanitize_text(tensor->labels[k]));
    }
    printf("%s\n", tensor->label_count > MAX_LABELS_SHOWN ? "; ..." : "");
  }
}

static void print_indices(const int32_t *indices, size_t count) {
  for (size_t i = 0; i < count; i++) printf(indices[i] < 0 ? " none" : " %d", (int)indices[i]);
}

static void print_operators(const isobit_model *model) {
  printf("\noperators, with their tensors\n");
  const isobit_layer_info *layer;
  for (size_t i = 0; (layer = isobit_model_layer(model, i)); i++) {
    printf("%5zu  %-25s", i, sanitize_text(layer->name));
    print_indices(layer->inputs, layer->input_count);
    printf(" ->");
    print_indices(layer->outputs, layer->output_count);
    const isobit_tensor_info *result =
        layer->output_count ? isobit_model_tensor(model, (size_t)layer->outputs[0]) : NULL;
    if (result) printf(": %s", describe_tensor(result));
    printf("%s\n", layer->refusal ? "  (unsupported)" : "");
  }
}

// Prints one line for each distinct operator and reason.
static void print_unsupported_layers(const isobit_model *model) {
  enum { MAX_REASONS = 32 };
  const isobit_layer_info *first_layers[MAX_REASONS], *layer;
  size_t repeat_counts[MAX_REASONS] = {0}, reason_count = 0, unlisted_count = 0;
  for (size_t i = 0; (layer = isobit_model_layer(model, i)); i++) {
    if (!layer->refusal) continue;
    size_t k = 0;
    while (k < reason_count && (strcmp(first_layers[k]->name, layer->name) != 0 ||
                                strcmp(first_layers[k]->refusal, layer->refusal) != 0))
      k++;
    if (k < reason_count) {
      repeat_counts[k]++;
    } else if (reason_count < MAX_REASONS) {
      first_layers[reason_count++] = layer;
    } else {
      unlisted_count++;
    }
  }
  printf("isobit cannot run this model\n\nunsupported\n");
  for (size_t k = 0; k < reason_count; k++) {
    printf("%5zu  %s%s: %s\n", first_layers[k]->index, sanitize_text(first_layers[k]->name),
           repeat_counts[k] ? format_string(" and %zu more", repeat_counts[k]) : "",
           sanitize_text(first_layers[k]->refusal));
  }
  if (unlisted_count) printf("       and %zu others, which --json lists\n", unlisted_count);
}

static void print_signatures(const isobit_model_info *info) {
  for (size_t i = 0; i < info->signature_count; i++) {
    const bool is_shown =
        info->signature_count > 1 && strcmp(info->signatures[i], info->signature) == 0;
    printf("%s %s%s", i ? "," : "signatures:", sanitize_text(info->signatures[i]),
           is_shown ? " (shown)" : "");
  }
  if (info->signature_count > 0) puts(info->signature_count > 1 ? "; choose with --signature" : "");
}

static void print_dynamic_quantization(const isobit_model *model) {
  if (isobit_model_describe(model)->batch_invariant) {
    puts("dynamic quantization: batch-invariant, with one range for each row");
    return;
  }
  const isobit_layer_info *layer;
  for (size_t i = 0; (layer = isobit_model_layer(model, i)); i++) {
    if (strcmp(layer->name, "DynamicQuantizeLinear") != 0) continue;
    puts("dynamic quantization: not batch-invariant, with one range for the whole batch");
    return;
  }
}

static void print_model(const isobit_model *model, const model_file *model_source) {
  const isobit_model_info *info = isobit_model_describe(model);
  printf("%s: %zu bytes, %zu operator%s, %zu tensor%s%s\n", sanitize_text(model_source->path),
         model_source->source.file_size, info->layer_count, get_plural_suffix(info->layer_count),
         info->tensor_count, get_plural_suffix(info->tensor_count),
         info->stateful ? ", stateful" : "");
  if (info->supported) {
    printf("working memory: %zu bytes; %zu with the weights, on %s\n", info->working_memory,
           info->total_memory, isobit_backend_name(info->backend));
  } else {
    print_unsupported_layers(model);
  }
  print_dynamic_quantization(model);
  print_signatures(info);
  print_metadata(model);
  print_tensors(model, "inputs", isobit_model_input);
  print_tensors(model, "outputs", isobit_model_output);
  print_operators(model);
  print_tensors(model, "tensors", isobit_model_tensor);
}

// A size, or for a dynamic dimension its name or null.
static void write_dimensions_json(const isobit_tensor_info *tensor) {
  json_open_array("dimensions");
  for (size_t i = 0; i < tensor->rank; i++) {
    if (is_dynamic_axis(tensor, i)) {
      json_string(NULL, *tensor->open_names[i] ? tensor->open_names[i] : NULL);
    } else {
      json_integer(NULL, (int64_t)tensor->shape[i]);
    }
  }
  json_close();
}

static void write_metadata_json(const isobit_tensor_info *tensor) {
  if (has_known_normalization(tensor)) {
    json_string("normalization", format_normalization(tensor->normalization));
    json_string("normalization_basis", get_basis_name(tensor->normalization->basis));
  }
  if (tensor->label_count == 0) return;
  json_open_array("labels");
  for (size_t i = 0; i < tensor->label_count; i++) json_string(NULL, tensor->labels[i]);
  json_close();
}

static void write_tensors_json(const isobit_model *model, const char *key, tensor_lookup lookup) {
  json_open_array(key);
  const isobit_tensor_info *tensor;
  for (size_t i = 0; (tensor = lookup(model, i)); i++) {
    json_open_object(NULL);
    json_integer("index", (int64_t)tensor->index);
    json_string("name", tensor->name);
    json_string("signature_name", *tensor->signature_name ? tensor->signature_name : NULL);
    json_string("dtype", tensor->type_name);
    json_sizes("shape", tensor->shape, tensor->rank);
    json_integer("scale_count", (int64_t)tensor->scale_count);
    json_number("scale", tensor->quantization.scale);
    json_integer("zero_point", tensor->quantization.zero_point);
    json_bool("constant", tensor->constant);
    if (lookup != isobit_model_tensor) {
      write_dimensions_json(tensor);
      write_metadata_json(tensor);
    }
    json_close();
  }
  json_close();
}

static void write_indices_json(const char *key, const int32_t *indices, size_t count) {
  json_open_array(key);
  for (size_t i = 0; i < count; i++) json_integer(NULL, indices[i]);
  json_close();
}

static void write_model_json(const isobit_model *model) {
  const isobit_model_info *info = isobit_model_describe(model);
  json_open_object(NULL);
  json_bool("supported", info->supported);
  json_bool("stateful", info->stateful);
  json_bool("batch_invariant", info->batch_invariant);
  json_integer("working_memory", (int64_t)info->working_memory);
  json_integer("total_memory", (int64_t)info->total_memory);
  json_string("format", info->format);
  json_string("signature", *info->signature ? info->signature : NULL);
  json_open_array("signatures");
  for (size_t i = 0; i < info->signature_count; i++) json_string(NULL, info->signatures[i]);
  json_close();
  json_open_object("metadata");
  for (size_t i = 0; i < info->metadata_count; i++) {
    json_string(info->metadata_keys[i], info->metadata_values[i]);
  }
  json_close();
  write_tensors_json(model, "inputs", isobit_model_input);
  write_tensors_json(model, "outputs", isobit_model_output);
  json_open_array("operators");
  const isobit_layer_info *layer;
  for (size_t i = 0; (layer = isobit_model_layer(model, i)); i++) {
    json_open_object(NULL);
    json_integer("index", (int64_t)i);
    json_string("operator", layer->name);
    write_indices_json("inputs", layer->inputs, layer->input_count);
    write_indices_json("outputs", layer->outputs, layer->output_count);
    json_string("unsupported", layer->refusal);
    json_string("warning", layer->warning);
    json_close();
  }
  json_close();
  write_tensors_json(model, "tensors", isobit_model_tensor);
  json_close();
}

static int info(const arguments *args) {
  const bool json = has_option(args, OPTION_JSON);
  const isobit_context context = make_context(args);
  isobit_model_options options = read_model_options(args);
  if (args->operand_count == 0) {
    if (has_option(args, OPTION_CHECK)) fail("--check needs a model");
    if (json) {
      write_build_json();
    } else if (has_option(args, OPTION_BACKENDS)) {
      list_backends(false, "", "\n");
    } else {
      print_build();
    }
    return EXIT_SAME;
  }
  forbid_options(args, (option[]){OPTION_BACKENDS, 0}, "a model");
  options.allow_unsupported = true;
  const model_file source = open_model(args->operands[0]);
  isobit_model *model = load_model(&context, &source, &options);
  if (json) {
    write_model_json(model);
  } else {
    print_model(model, &source);
  }
  if (has_option(args, OPTION_CHECK) && !isobit_model_describe(model)->supported) {
    fail("%s: isobit cannot run this model", source.path);
  }
  isobit_model_destroy(model);
  return EXIT_SAME;
}

const command info_command = {
    .name = "info",
    .operands = "[MODEL]",
    .summary = "Describe this build, or a model",
    .details =
        "For a model it shows the tensors and their quantization, the operators, the working\n"
        "memory, the signatures, the dynamic dimensions and any unsupported operators.\n",
    .examples =
        "  isobit info --backends\n"
        "  isobit info model.tflite\n"
        "  isobit info model.onnx --check\n",
    .max_operands = 1,
    .options = {OPTION_BACKENDS, OPTION_CHECK, MODEL_OPTIONS, GRAPH_OPTIONS, OPTION_BACKEND,
                OPTION_THREADS, OPTION_JSON},
    .run = info,
};
