#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/io/console.h"
#include "cli/io/outputs.h"
#include "cli/records.h"

enum { MAX_STEPS = 1 << 20, MAX_RANK = 8 };

#define STREAM_OPTIONS OPTION_STEPS, OPTION_CASES, OPTION_TIE, OPTION_SHAPE

// Returns NULL without images or audio. Defaults are resolved, so that a replay does not depend on
// them.
static const char *format_preprocessing(const stream *inputs) {
  preprocessing settings = {0};
  const char *first_normalization = NULL, *joined = NULL;
  for (size_t i = 0; i < inputs->count; i++) {
    const image_report *image = &inputs->feeds[i].image;
    if (image->width == 0) continue;
    const char *normalization = image->applied.normalize;
    if (!first_normalization) {
      settings = image->applied;
      first_normalization = joined = normalization;
      continue;
    }
    joined = format_string("%s/%s", joined, normalization);
    if (strcmp(normalization, settings.normalize) != 0) settings.normalize = joined;
  }
  if (first_normalization) return format_preprocessing_line(settings);
  if (!inputs->settings.sample_rate) return NULL;
  return format_preprocessing_line(
      (preprocessing){"raw", inputs->settings.fit ? inputs->settings.fit : "contain",
                      .sample_rate = inputs->settings.sample_rate});
}

static void reject_overwrite(const char *record_path, const char *path) {
  if (is_stream(record_path) || !is_same_file(record_path, path)) return;
  fail("the record would replace %s, which it describes; give -o another path", path);
}

// A pipe has no path to store. If the record is not written to a file, paths stay unchanged.
static const char *format_stored_path(const char *record_path, const char *path) {
  if (is_stream(path)) return "";
  if (!record_path || is_stream(record_path)) return path;
  reject_overwrite(record_path, path);
  return make_relative_path(record_path, path);
}

// Splits "A=B,C=D" into A, B, C, D and NULL.
static char **split_pairs(const char *list, const char *usage) {
  if (!list) list = "";
  char **tokens = allocate(strlen(list) + 1, sizeof *tokens), **next = tokens;
  for (char *pair = strtok(format_string("%s", list), ","); pair; pair = strtok(NULL, ",")) {
    char *equals = strrchr(pair, '=');
    if (!equals) fail("%s, not '%s'", usage, list);
    *equals = '\0';
    *next++ = pair;
    *next++ = equals + 1;
  }
  return tokens;
}

static void read_ties(const arguments *args, isobit_record_options *options) {
  char **tokens = split_pairs(args->values[OPTION_TIE], "--tie takes OUTPUT=INPUT");
  while (tokens[2 * options->tie_count]) options->tie_count++;
  isobit_tie *ties = allocate(options->tie_count, sizeof *ties);
  for (size_t i = 0; i < options->tie_count; i++) {
    ties[i] = (isobit_tie){tokens[2 * i], tokens[2 * i + 1]};
  }
  options->ties = ties;
}

// A tie that names no input is left for the recorder to reject.
static void mark_tied_feeds(const isobit_record_options *options, const isobit_model *model,
                            const stream *inputs) {
  for (size_t i = 0, input_index; i < options->tie_count; i++) {
    if (isobit_model_find_input(model, options->ties[i].input, &input_index, NULL) == ISOBIT_OK)
      inputs->feeds[input_index].is_tied = true;
  }
}

static void read_shapes(const arguments *args, const isobit_model *model, const stream *inputs) {
  static const char usage[] = "--shape takes a name and sizes, as in input=1x576";
  for (char **tokens = split_pairs(args->values[OPTION_SHAPE], usage); *tokens; tokens += 2) {
    size_t input_index;
    require_ok(isobit_model_find_input(model, tokens[0], &input_index, &library_error), "--shape");
    feed *input = &inputs->feeds[input_index];
    if (input->path_count > 0 || input->shape) fail("--shape: %s has a shape already", tokens[0]);
    size_t *shape = allocate(MAX_RANK, sizeof *shape);
    input->shape = shape;
    for (char *cursor = tokens[1];; cursor++) {
      const size_t digits = strspn(cursor, "0123456789");
      if (digits == 0 || digits > 9 || input->rank == MAX_RANK ||
          (cursor[digits] && cursor[digits] != 'x')) {
        fail("%s, not '%s'", usage, tokens[1]);
      }
      shape[input->rank++] = strtoul(cursor, &cursor, 10);
      if (!*cursor) break;
    }
  }
}

// Derives the counts that the options omit. A tied feed's values are cases. The values of the
// longest other feed are steps with --tie or --cases, and otherwise cases.
static void count_steps(const arguments *args, stream *inputs) {
  size_t cases = (size_t)read_integer_option(args, OPTION_CASES, 1, MAX_STEPS, 0), max_length = 1;
  for (size_t i = 0; i < inputs->count; i++) {
    const feed *input = &inputs->feeds[i];
    if (!input->is_tied && input->length > max_length) max_length = input->length;
    if (input->is_tied && input->length > 1 && !cases) cases = input->length;
  }
  size_t steps = (size_t)read_integer_option(args, OPTION_STEPS, 1, MAX_STEPS, 0);
  if (!steps && !cases && !has_option(args, OPTION_TIE)) steps = 1;
  if (!cases) cases = steps && max_length > steps ? max_length / steps : 1;
  if (!steps) steps = max_length > cases ? max_length / cases : 1;
  if (cases > MAX_STEPS / steps)
    fail("a record has at most %d steps, not %zu cases of %zu", MAX_STEPS, cases, steps);
  inputs->cases = cases;
  inputs->steps = steps;
}

// The model is loaded here as well, as a recorder needs to know first how images are prepared.
static stream open_stream(const arguments *args, const isobit_context *context,
                          const model_file *source, const isobit_model_options *model_options,
                          const isobit_record_options *options) {
  bool has_steps = false;
  for (const option *entry = (option[]){STREAM_OPTIONS, 0}; *entry; entry++) {
    has_steps |= has_option(args, *entry);
  }
  stream inputs = {
      .context = context, .settings = read_preprocessing(args), .rules = STRICT_INPUTS};
  isobit_model *model = load_model(context, source, model_options);
  assign_feeds(&inputs, model, args->operands + 1, args->operand_count - 1, !has_steps);
  bool has_all_files = inputs.count > 0;
  for (size_t i = 0; i < inputs.count; i++) has_all_files &= inputs.feeds[i].path_count > 0;
  if (has_all_files) forbid_options(args, (option[]){OPTION_SEED, 0}, "given inputs");
  read_shapes(args, model, &inputs);
  mark_tied_feeds(options, model, &inputs);
  open_feeds(&inputs, model, has_steps);
  count_steps(args, &inputs);
  check_lengths(&inputs, model);
  isobit_model_destroy(model);
  return inputs;
}

// A file's shape decides whether it is one value or a stack, so report the outcome.
static void print_feeds(const stream *inputs, const isobit_model *model) {
  const size_t step_count = inputs->cases * inputs->steps;
  for (size_t i = 0; i < inputs->count && step_count > 1; i++) {
    const feed *input = &inputs->feeds[i];
    if (input->length == 0) continue;
    printf("  %s: ", sanitize_text(get_public_name(isobit_model_input(model, i))));
    if (input->length == 1) {
      printf("one value, %s\n", describe_array(&input->value));
    } else {
      printf("%zu values, one for each %s\n", input->length,
             input->length == inputs->cases ? "case" : "step");
    }
  }
}

// Prints the shapes that the recorder chose for dynamic inputs in the first step.
static void print_chosen_shapes(const stream *inputs, const isobit_model *model,
                                const isobit_record *record) {
  const isobit_record_entry *entry;
  for (size_t i = 0; (entry = isobit_record_entry_at(record, i)); i++) {
    if (entry->case_index > 0 || entry->step > 0) break;
    if (entry->kind != ISOBIT_ENTRY_INPUT) continue;
    const feed *input = &inputs->feeds[entry->index];
    const isobit_tensor_info *tensor = isobit_model_input(model, entry->index);
    if (input->length > 0 || input->shape || !describe_dynamic_shape(tensor)) continue;
    const array value = make_array(tensor->dtype, entry->shape, entry->rank, "");
    printf("  %s: %s, %s\n", sanitize_text(get_public_name(tensor)), entry->origin,
           describe_array(&value));
  }
}

static int record(const arguments *args) {
  const char *path = args->values[OPTION_OUTPUT];
  if (args->operand_count == 1) {
    forbid_options(args, (option[]){PREPROCESSING_OPTIONS, 0}, "seeded inputs");
  }
  if (!path && has_option(args, OPTION_JSON)) fail("--json needs -o FILE for the record itself");
  const isobit_context context = make_context(args);
  const isobit_model_options model_options = read_model_options(args);
  const model_file source = open_model(args->operands[0]);
  isobit_record_options options = {
      .seed = (uint32_t)read_integer_option(args, OPTION_SEED, 0, UINT32_MAX, 0)};
  read_ties(args, &options);
  const stream inputs = open_stream(args, &context, &source, &model_options, &options);
  options.model_path = format_stored_path(path, source.path);
  options.preprocessing = format_preprocessing(&inputs);
  options.cases = inputs.cases;
  options.steps = inputs.steps;
  isobit_recorder *recorder = start_recorder(&context, &source, options, model_options);
  isobit_record *new_record =
      record_stream(recorder, &inputs, source.path, format_stored_path, path);

  const isobit_record_info *info = isobit_record_describe(new_record);
  if (path) {
    const isobit_record_entry *entry;
    for (size_t i = 1; (entry = isobit_record_entry_at(new_record, i)); i++) {
      if (entry->kind == ISOBIT_ENTRY_EXTERNAL)
        reject_overwrite(path, resolve_relative_path(source.path, entry->path));
    }
    stage_output(path, info->text, info->text_size, NULL, 0);
    commit_outputs();
  }
  if (!path) {
    fputs(info->text, stdout);
  } else if (has_option(args, OPTION_JSON)) {
    write_record_json(NULL, new_record);
  } else {
    printf("%s: recorded %s\n", sanitize_text(path), describe_record(new_record));
    print_feeds(&inputs, isobit_recorder_model(recorder));
    print_chosen_shapes(&inputs, isobit_recorder_model(recorder), new_record);
  }
  isobit_record_destroy(new_record);
  isobit_recorder_destroy(recorder);
  return EXIT_SAME;
}

const command record_command = {
    .name = "record",
    .operands = "MODEL [IN...] -o FILE",
    .summary = "Write the digests of a model's runs, to verify elsewhere",
    .details =
        "The record is a text file, made to be committed. It holds digests of the model, the\n"
        "inputs, every operator's output and the outputs, and the files' paths relative to it.\n"
        "Inputs are as for `run`; without any, seeded ones are created, in a size that exercises\n"
        "the model unless --shape sets one. Without -o the record is printed.\n"
        "\n"
        "A case is a stream of steps, through which the state is carried. An input may be a\n"
        "directory of files, one for each step or case. With --steps, --cases, --tie or --shape,\n"
        "it may also be a .npy file with a first dimension more, and inputs may be left out to be\n"
        "seeded. A single file is used in every step. A tied input starts each case from its file, "
        "or as\n"
        "zeros.\n",
    .examples =
        "  isobit record model.tflite -o model.record\n"
        "  isobit record model.tflite photos -o photos.record\n"
        "  isobit record wake_word.tflite --steps 100 -o stream.record\n"
        "  isobit record vad.onnx input=frames.npy sr=sr.npy --tie stateN=state -o vad.record\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTION_OUTPUT, STREAM_OPTIONS, OPTION_SEED, PREPROCESSING_OPTIONS, MODEL_OPTIONS,
                GRAPH_OPTIONS, OPTION_BACKEND, OPTION_THREADS, OPTION_JSON},
    .run = record,
};
