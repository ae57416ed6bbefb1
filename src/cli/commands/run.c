#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/dump.h"
#include "cli/element.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/io/outputs.h"
#include "cli/io/system.h"
#include "cli/models.h"
#include "cli/results/results.h"
#include "isobit/parity.h"

enum { MAX_VALUES_SHOWN = 16, MAX_VALUES_IN_LINE = 4 };

typedef struct run_report {
  const isobit_context *context;
  const char *model_path;
  isobit_model *model;
  preprocessing settings;
  const labels *labels;  // From --labels, or NULL.
  size_t top;
  const char *const *paths;  // Of many files, which are run in turn.

  // Of the latest run.
  model_inputs inputs;
  const array *outputs;
  result interpretation;
  const char *prefix;
  double seconds;
} run_report;

// All outputs go to a stream under the same path, one after another.
static const char *format_output_path(const run_report *report, size_t tensor_index) {
  if (!report->prefix || is_stream(report->prefix)) return report->prefix;
  return format_string("%s.out%zu.npy", report->prefix, tensor_index);
}

static uint32_t compute_digest(const array *values) {
  return isobit_digest(0, values->data, values->count * values->type.size);
}

static const char *explain_normalization(const char *name, isobit_dtype dtype) {
  if (strcmp(name, "raw") == 0) return dtype == ISOBIT_INT8 ? "pixel - 128" : "pixels as they are";
  if (strcmp(name, "unit") == 0) return "0 to 1";
  if (strcmp(name, "signed") == 0) return "-1 to 1";
  return strcmp(name, "imagenet") == 0 ? "ImageNet's mean and deviation" : "mean:deviation";
}

static const char *explain_basis(const char *basis) {
  if (strcmp(basis, "given") == 0) return "";
  if (strcmp(basis, "type") == 0) return ", for an unquantized integer input";
  return format_string(", from the model's %s", basis);
}

static void print_image(const image_report *image, isobit_dtype dtype) {
  const preprocessing *settings = &image->applied;
  printf("          %zu x %zu image, ", image->width, image->height);
  if (settings->crop) printf("crop: %s, ", settings->crop);
  if (settings->background) printf("background: %s, ", settings->background);
  printf("fit: %s, normalization: %s (%s)%s\n", settings->fit, sanitize_text(settings->normalize),
         explain_normalization(settings->normalize, dtype), explain_basis(image->basis));
}

static void print_inputs(const run_report *report) {
  for (size_t i = 0; i < report->inputs.count; i++) {
    const array *values = &report->inputs.values[i];
    const input_source *source = &report->inputs.sources[i];
    printf("input %zu   %08" PRIx32 "  %s  from %s\n", i, compute_digest(values),
           describe_array(values), sanitize_text(source->path));
    if (source->image.width > 0) print_image(&source->image, get_array_dtype(values));
  }
}

static void print_values(const array *values, size_t max_count) {
  for (size_t k = 0; k < values->count && k < max_count; k++)
    printf(" %s", format_element(values, k));
  if (values->count > max_count) printf(" ...");
}

static void print_outputs(const run_report *report) {
  const isobit_tensor_info *tensor;
  for (size_t i = 0; (tensor = isobit_model_output(report->model, i)); i++) {
    const array *values = &report->outputs[i];
    printf("output %zu  %08" PRIx32 "  %s  %s", i, compute_digest(values), describe_array(values),
           sanitize_text(get_public_name(tensor)));
    if (report->prefix) printf(", written to %s", sanitize_text(format_output_path(report, i)));
    if (!report->prefix && !report->interpretation.replaces_values) {
      printf("\n         ");
      print_values(values, MAX_VALUES_SHOWN);
    }
    putchar('\n');
  }
}

static void write_tensor_json(const isobit_tensor_info *tensor, const array *values,
                              const char *path) {
  json_string("name", get_public_name(tensor));
  json_string("dtype", tensor->type_name);
  json_sizes("shape", values->shape, values->rank);
  json_digest("digest", compute_digest(values));
  json_string("path", path);
}

static void write_rectangle_json(const char *key, isobit_rectangle rectangle) {
  json_sizes(key, (size_t[]){rectangle.x, rectangle.y, rectangle.width, rectangle.height}, 4);
}

static void write_image_json(const image_report *image) {
  json_string("normalization", image->applied.normalize);
  json_string("fit", image->applied.fit);
  if (image->width == 0) return;
  json_string("normalization_basis", image->basis);
  write_rectangle_json("from", image->placement.from);
  write_rectangle_json("to", image->placement.to);
}

static void write_report_json(const run_report *report) {
  const isobit_model_info *info = isobit_model_describe(report->model);
  json_string("backend", isobit_backend_name(info->backend));
  json_string("reference", isobit_reference_name(info->reference));
  json_number("milliseconds", report->seconds * 1e3);
  json_open_array("inputs");
  for (size_t i = 0; i < info->input_count; i++) {
    const input_source *source = &report->inputs.sources[i];
    json_open_object(NULL);
    write_tensor_json(isobit_model_input(report->model, i), &report->inputs.values[i],
                      source->path);
    write_image_json(&source->image);
    json_close();
  }
  json_close();
  json_open_array("outputs");
  for (size_t i = 0; i < info->output_count; i++) {
    json_open_object(NULL);
    write_tensor_json(isobit_model_output(report->model, i), &report->outputs[i],
                      format_output_path(report, i));
    json_close();
  }
  json_close();
  write_result_json(&report->interpretation);
}

// Whether a dynamic height or width was set to an image's size, which the model may not accept.
static bool has_unrounded_image_size(const run_report *report) {
  if (report->settings.multiple_of) return false;
  for (size_t i = 0; i < report->inputs.count; i++) {
    const isobit_tensor_info *tensor = isobit_model_input(report->model, i);
    for (size_t axis = 1; axis < tensor->rank; axis++) {
      if (report->inputs.sources[i].image.width > 0 && is_dynamic_axis(tensor, axis)) return true;
    }
  }
  return false;
}

static void run_model(run_report *report, const char *subject) {
  const isobit_value *values = make_input_values(report->inputs.values, report->inputs.count);
  const double start = system_get_seconds();
  const isobit_status status = isobit_session_run(isobit_model_session(report->model), values,
                                                  report->inputs.count, &library_error);
  if (status == ISOBIT_ERROR_SHAPE && has_unrounded_image_size(report)) {
    fail("%s: %s; if the model constrains the image size, pass --multiple-of (often 32) or --size",
         subject, library_error.message);
  }
  require_ok(status, subject);
  report->seconds = system_get_seconds() - start;
  report->outputs = get_latest_outputs(report->model);
}

static void process_outputs(run_report *report) {
  report->interpretation = interpret_outputs(&(result_request){
      report->model, &report->inputs, report->outputs, report->labels, report->top});
  const size_t count = isobit_model_describe(report->model)->output_count;
  for (size_t i = 0; i < count && report->prefix; i++) {
    stage_array(format_output_path(report, i), &report->outputs[i]);
  }
  commit_outputs();
}

static int run_once(const arguments *args, run_report *report) {
  report->inputs = read_inputs(report->context, report->model, args->operands + 1,
                               args->operand_count - 1, report->settings);
  report->prefix = args->values[OPTION_OUTPUT];
  if (has_option(args, OPTION_DUMP))
    stage_dump(report->model, &report->inputs, args->values[OPTION_DUMP]);
  run_model(report, report->model_path);
  process_outputs(report);
  if (has_option(args, OPTION_JSON)) {
    json_open_object(NULL);
    write_report_json(report);
    json_close();
  } else {
    print_inputs(report);
    print_outputs(report);
    print_result(&report->interpretation);
  }
  return EXIT_SAME;
}

// ---- Many files ---------------------------------------------------------------------------------

static const char *get_file_name(const char *path) { return path + strlen(get_directory(path)); }

static void require_distinct_names(const char *const *paths, size_t count) {
  const char **names = allocate(count, sizeof *names);
  for (size_t i = 0; i < count; i++) names[i] = get_file_name(paths[i]);
  qsort(names, count, sizeof *names, compare_names);
  for (size_t i = 1; i < count; i++) {
    if (strcmp(names[i - 1], names[i]) != 0) continue;
    fail("two files are named %s, so their outputs would be too; run them apart", names[i]);
  }
}

// Each file starts from the initial state, so that its result does not depend on the others.
static void run_file(void *argument, size_t index) {
  run_report *report = argument;
  const file source = read_file(report->paths[index], NO_SIZE_LIMIT);
  const model_inputs inputs = {1, allocate(1, sizeof(array)), allocate(1, sizeof(input_source))};
  inputs.sources->path = source.path;
  *inputs.values = convert_input(report->context, report->model, 0, &source, 0, report->settings,
                                 STRICT_INPUTS, &inputs.sources->image);
  report->inputs = inputs;
  isobit_session_reset(isobit_model_session(report->model));
  run_model(report, source.path);
}

static void print_line(const run_report *report) {
  const size_t count = isobit_model_describe(report->model)->output_count;
  for (size_t i = 0; i < count; i++) printf("%08" PRIx32 "  ", compute_digest(&report->outputs[i]));
  printf("%s:", sanitize_text(report->inputs.sources->path));
  if (report->interpretation.kind) {
    print_result_summary(&report->interpretation, report->top);
  } else if (count > 0) {
    print_values(report->outputs, MAX_VALUES_IN_LINE);
  }
  putchar('\n');
}

static int run_many(const arguments *args, run_report *report) {
  forbid_options(args, (option[]){OPTION_DUMP, 0}, "many files");
  const char *directory = args->values[OPTION_OUTPUT];
  const bool json = has_option(args, OPTION_JSON);
  size_t count, error_count = 0;
  report->paths =
      list_input_files(report->model, args->operands + 1, args->operand_count - 1, &count);
  if (directory && is_stream(directory))
    fail("with many files, -o names a directory, not a stream");
  if (directory) require_distinct_names(report->paths, count);
  const size_t mark = get_allocation_mark();
  if (json) json_open_array(NULL);
  for (size_t i = 0; i < count; i++) {
    show_progress("files", i, count);
    const char *failure = try_task(run_file, report, i);
    error_count += failure != NULL;
    if (!failure && directory) {
      stage_directory(directory);
      report->prefix = format_string("%s/%s", directory, get_file_name(report->paths[i]));
    }
    if (!failure) process_outputs(report);
    clear_progress();
    if (json) {
      json_open_object(NULL);
      json_string("path", report->paths[i]);
      json_string("error", failure);
      if (!failure) write_report_json(report);
      json_close();
    } else if (!failure) {
      print_line(report);
    }
    if (fflush(stdout) != 0) fail("cannot write to standard output");
    release_since(mark);
  }
  if (json) json_close();
  if (error_count > 0)
    warn("%zu of %zu file%s could not be run", error_count, count, get_plural_suffix(count));
  return error_count > 0 ? EXIT_ERROR : EXIT_SAME;
}

static int run(const arguments *args) {
  const isobit_context context = make_context(args);
  const isobit_model_options options = read_model_options(args);
  const char *labels_path = args->values[OPTION_LABELS];
  run_report report = {.context = &context,
                       .model_path = args->operands[0],
                       .settings = read_preprocessing(args),
                       .top = (size_t)read_integer_option(args, OPTION_TOP, 1, INT32_MAX, 0)};
  const model_file source = open_model(report.model_path);
  report.model = load_model(&context, &source, &options);
  const labels names = labels_path ? read_labels(labels_path) : (labels){0};
  report.labels = labels_path ? &names : NULL;
  const bool has_many_runs =
      has_multiple_runs(report.model, args->operands + 1, args->operand_count - 1);
  const int status = has_many_runs ? run_many(args, &report) : run_once(args, &report);
  isobit_model_destroy(report.model);
  return status;
}

const command run_command = {
    .name = "run",
    .operands = "MODEL IN...",
    .summary = "Run a .tflite or ONNX model on .npy or .npz files, images or audio",
    .details =
        "Give one file for each input, in order or as NAME=FILE. A PNG, JPEG, BMP or GIF is\n"
        "resized and normalised to suit the input. The report has the CRC-32 of each input and\n"
        "output. With -o PREFIX, output K is written to PREFIX.outK.npy. A classifier's best\n"
        "classes, a segmenter's shares and a detector's objects are listed, with the model's own\n"
        "labels unless you give others. Dynamic dimensions take the sizes of the files. An ONNX\n"
        "model's external data must be in its own directory.\n"
        "\n"
        "A model of one input takes many files, or directories. Each file gets a line, a bad one "
        "is\n"
        "reported and skipped, and -o names a directory for the outputs.\n",
    .examples =
        "  isobit run model.tflite input.npy -o result\n"
        "  isobit run model.onnx input_ids=ids.npy attention_mask=mask.npy -o result\n"
        "  isobit run mobilenet.tflite parrot.jpg --labels labels.txt\n"
        "  isobit run mobilenet.tflite photos --labels labels.txt\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTION_OUTPUT, OPTION_LABELS, OPTION_TOP, PREPROCESSING_OPTIONS, OPTION_DUMP,
                MODEL_OPTIONS, GRAPH_OPTIONS, OPTION_BACKEND, OPTION_THREADS, OPTION_JSON},
    .run = run,
};
