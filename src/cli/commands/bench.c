#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/inputs.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/io/system.h"
#include "cli/models.h"
#include "cli/operations.h"
#include "cli/records.h"
#include "isobit/parity.h"

enum { DEFAULT_COUNT = 65536, MIN_SAMPLES = 3, MAX_SAMPLES = 255 };
static const double min_sample_seconds = 1e-3, budget_seconds = 0.25;

// Seconds per call.
typedef struct timing {
  double first, minimum, median;
} timing;

typedef struct function_call {
  isobit_context context;
  isobit_function function;
  isobit_unary_options options;
  const float *input;
  float *output;
  size_t count;
} function_call;

typedef struct model_call {
  isobit_model *model;
  const isobit_value *inputs;
  size_t input_count;
} model_call;

// A node inside a branch or a loop. Its times are sums over all iterations.
typedef struct nested_layer {
  const isobit_layer_info *layer;
  double latest, minimum;
  const char *output;
  struct nested_layer *next;
} nested_layer;

typedef struct layer_times {
  const model_call *call;
  double step_start;
  // Seconds by layer index: in the latest run, and the minimum over all runs. A layer may have
  // several steps, or none.
  double *latest, *minimum;
  const char **outputs;   // By layer.
  nested_layer **nested;  // By main-graph layer: a list in the order of first execution.
  nested_layer *latest_nested;
} layer_times;

static int compare_doubles(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static double time_calls(void (*call)(void *), void *argument, size_t repeats) {
  const double start = system_get_seconds();
  for (size_t i = 0; i < repeats; i++) call(argument);
  return system_get_seconds() - start;
}

static timing measure_call(void (*call)(void *), void *argument) {
  const double first = time_calls(call, argument, 1);
  size_t repeats = 1;
  while (time_calls(call, argument, repeats) < min_sample_seconds) repeats *= 2;
  double samples[MAX_SAMPLES];
  size_t count = 0;
  const double deadline = system_get_seconds() + budget_seconds;
  while (count < MIN_SAMPLES || (count < MAX_SAMPLES && system_get_seconds() < deadline)) {
    samples[count++] = time_calls(call, argument, repeats) / (double)repeats;
  }
  qsort(samples, count, sizeof *samples, compare_doubles);
  return (timing){first, samples[0], samples[count / 2]};
}

static void open_report(bool json, const char *subject, const isobit_context *context,
                        const char *unit) {
  const size_t threads = context->parallel.threads;
  if (json) {
    json_open_object(NULL);
    json_string("subject", subject);
    json_integer("threads", (int64_t)threads);
    json_string("unit", unit);
  } else {
    printf("%s, on %zu thread%s, in %s\n", sanitize_text(subject), threads,
           get_plural_suffix(threads), unit);
  }
}

static void open_results(bool json) {
  if (json) {
    json_open_array("results");
  } else {
    printf("\n%-16s %10s %10s %10s  %s\n", "backend", "median", "minimum", "first call", "digest");
  }
}

// `mode` may be NULL. `unit` is in seconds.
static void report_row(bool json, isobit_backend backend, const char *mode, timing time,
                       double unit, uint32_t digest) {
  clear_progress();
  if (!json) {
    printf("%-10s %-5s %10.3f %10.3f %10.3f  %08" PRIx32 "\n", isobit_backend_name(backend),
           mode ? mode : "", time.median / unit, time.minimum / unit, time.first / unit, digest);
    fflush(stdout);
    return;
  }
  json_open_object(NULL);
  json_string("backend", isobit_backend_name(backend));
  if (mode) json_string("mode", mode);
  json_number("median", time.median / unit);
  json_number("least", time.minimum / unit);
  json_number("first", time.first / unit);
  json_digest("digest", digest);
  json_close();
}

// Returns a pseudorandom value in [0, 1), so that branches on the inputs are not predictable.
static float hash_to_unit_float(size_t index) {
  return (float)((uint32_t)(index * index * 0x9E3779B9U) >> 8) * 0x1p-24F;
}

static void call_function(void *argument) {
  const function_call *call = argument;
  require_ok(isobit_unary(&call->context, call->function, call->input, call->output, call->count,
                          &call->options, &library_error),
             NULL);
}

// Values from [-10, 10], or from the part of it in the function's domain.
static const float *generate_function_inputs(isobit_function function, size_t count) {
  static const float ranges[][2] = {{-10, 10}, {0x1p-10F, 10}, {-0.999F, 0.999F}, {1, 10}};
  const isobit_unary_options strict = {.size = sizeof strict, .strict = true};
  size_t range = 0;
  float endpoint_results[2];
  while (range + 1 < ISB_COUNT_OF(ranges) &&
         isobit_unary(NULL, function, ranges[range], endpoint_results, 2, &strict, NULL) !=
             ISOBIT_OK) {
    range++;
  }
  float *values = allocate(count, sizeof *values);
  const float low = ranges[range][0], width = ranges[range][1] - low;
  for (size_t i = 0; i < count; i++) values[i] = low + width * hash_to_unit_float(i + 1);
  return values;
}

static void bench_function(const arguments *args, isobit_function function, bool json) {
  const char *name = isobit_function_name(function);
  forbid_options(args, (option[]){MODEL_OPTIONS, GRAPH_OPTIONS, 0}, name);
  if (args->operand_count > 1) fail("a function is timed on its own values; set --count instead");
  const size_t count = (size_t)read_integer_option(args, OPTION_COUNT, 1, 1 << 28, DEFAULT_COUNT);
  function_call call = {make_context(args),
                        function,
                        {.size = sizeof call.options},
                        generate_function_inputs(function, count),
                        allocate(count, sizeof(float)),
                        count};
  const bool has_modes = isobit_function_has_modes(function);
  const int first_mode = read_enum_option(args, OPTION_MODE, get_mode_name, 0);
  const int last_mode = has_modes && !has_option(args, OPTION_MODE) ? ISOBIT_MODE_FAST : first_mode;
  isobit_backend backends[MAX_BACKENDS];
  const size_t backend_count = list_selected_backends(args, backends);

  open_report(json, format_string("%s of %zu value%s", name, count, get_plural_suffix(count)),
              &call.context, "ns a value");
  open_results(json);
  for (int mode = first_mode; mode <= last_mode; mode++) {
    for (size_t i = 0; i < backend_count; i++) {
      if (!json) show_progress("timing backends", i + 1, backend_count);
      call.options.mode = mode;
      call.context.backend = backends[i];
      const timing time = measure_call(call_function, &call);
      report_row(json, backends[i], has_modes ? get_mode_name(mode) : NULL, time,
                 1e-9 * (double)count, isobit_digest(0, call.output, count * sizeof(float)));
    }
  }
  if (json) json_close();
}

// Returns the seeded inputs of `isobit record`, whose dynamic dimensions have sizes that exercise
// the model.
static const array *generate_inputs(const isobit_context *context, const model_file *source,
                                    const isobit_model_options *options) {
  isobit_recorder *recorder = start_recorder(context, source, (isobit_record_options){0}, *options);
  require_ok(isobit_recorder_step(recorder, NULL, 0, NULL, &library_error), source->path);
  const size_t count = isobit_model_describe(isobit_recorder_model(recorder))->input_count;
  array *inputs = allocate(count, sizeof *inputs);
  for (size_t i = 0; i < count; i++) {
    const isobit_value *value = isobit_recorder_generated_input(recorder, i);
    inputs[i] = make_array(value->dtype, value->shape, value->rank, NULL);
    if (inputs[i].count > 0)
      memcpy(inputs[i].data, value->data, inputs[i].count * inputs[i].type.size);
  }
  isobit_recorder_destroy(recorder);
  return inputs;
}

static void report_inputs(const isobit_model *model, const array *inputs, bool json) {
  if (json) json_open_array("input_shapes");
  const isobit_tensor_info *tensor;
  for (size_t i = 0; (tensor = isobit_model_input(model, i)); i++) {
    if (json) {
      json_sizes(NULL, inputs[i].shape, inputs[i].rank);
    } else {
      printf("input %zu  %s  %s\n", i, describe_array(&inputs[i]),
             sanitize_text(get_public_name(tensor)));
    }
  }
  if (json) json_close();
}

static void call_model(void *argument) {
  const model_call *call = argument;
  require_ok(isobit_session_run(isobit_model_session(call->model), call->inputs, call->input_count,
                                &library_error),
             NULL);
}

// Returns the digest of the concatenated outputs of a run from the initial state.
static uint32_t digest_outputs(model_call *call) {
  isobit_session_reset(isobit_model_session(call->model));
  call_model(call);
  const array *outputs = get_latest_outputs(call->model);
  uint32_t digest = 0;
  for (size_t i = 0; i < isobit_model_describe(call->model)->output_count; i++) {
    const array *output = &outputs[i];
    digest = isobit_digest(digest, output->data, output->count * output->type.size);
  }
  return digest;
}

static nested_layer *find_nested_layer(layer_times *times, const isobit_layer_info *layer) {
  // Steps come in the same order in each run, so the successor of the latest is the likely match.
  nested_layer *successor = times->latest_nested ? times->latest_nested->next : NULL;
  if (successor && successor->layer == layer) return times->latest_nested = successor;
  nested_layer **link = &times->nested[layer->index];
  while (*link && (*link)->layer != layer) link = &(*link)->next;
  if (!*link) {
    *link = allocate(1, sizeof **link);
    (*link)->layer = layer;
  }
  return times->latest_nested = *link;
}

static void time_step(void *user, const isobit_layer_info *layer, bool finished) {
  layer_times *times = user;
  const double now = system_get_seconds();
  if (finished) times->latest[layer->index] += now - times->step_start;
  if (finished && layer->parent) find_nested_layer(times, layer)->latest += now - times->step_start;
  times->step_start = now;
}

static void call_profile(void *argument) {
  layer_times *times = argument;
  const model_call *call = times->call;
  require_ok(isobit_session_profile(isobit_model_session(call->model), call->inputs,
                                    call->input_count, time_step, times, &library_error),
             NULL);
  for (size_t i = 0; i < isobit_model_describe(call->model)->layer_count; i++) {
    if (times->minimum[i] == 0 || times->latest[i] < times->minimum[i])
      times->minimum[i] = times->latest[i];
    times->latest[i] = 0;
    for (nested_layer *nested = times->nested[i]; nested; nested = nested->next) {
      if (nested->minimum == 0 || nested->latest < nested->minimum)
        nested->minimum = nested->latest;
      nested->latest = 0;
    }
  }
}

// Takes the shape from the trace, since it may differ from the model's default shape.
static void store_output_description(void *user, const isobit_trace_entry *entry) {
  layer_times *times = user;
  const char **description = entry->layer->parent ? &find_nested_layer(times, entry->layer)->output
                                                  : &times->outputs[entry->layer->index];
  if (*description) return;
  *description =
      format_string("%s %s", entry->tensor->type_name, format_sizes(entry->shape, entry->rank));
}

static void report_nested_layers(const nested_layer *nested, double total, bool json) {
  if (json) json_open_array("nested");
  for (; nested; nested = nested->next) {
    if (nested->minimum == 0) continue;
    if (json) {
      json_open_object(NULL);
      json_string("node_path", nested->layer->path);
      json_string("operator", nested->layer->name);
      json_number("least", nested->minimum * 1e3);
      json_close();
    } else {
      printf("%7s%-24s %9.4f %5.1f%%  %s\n", "",
             format_string("%s %s", nested->layer->path, nested->layer->name),
             nested->minimum * 1e3, 100 * nested->minimum / total,
             nested->output ? nested->output : "");
    }
  }
  if (json) json_close();
}

static void report_layers(const model_call *call, bool json) {
  const isobit_model_info *info = isobit_model_describe(call->model);
  layer_times times = {.call = call,
                       .latest = allocate(info->layer_count, sizeof(double)),
                       .minimum = allocate(info->layer_count, sizeof(double)),
                       .outputs = allocate(info->layer_count, sizeof(char *)),
                       .nested = allocate(info->layer_count, sizeof(nested_layer *))};
  measure_call(call_profile, &times);
  require_ok(
      isobit_session_trace(isobit_model_session(call->model), call->inputs, call->input_count,
                           store_output_description, &times, &library_error),
      NULL);
  double total = 0;
  for (size_t i = 0; i < info->layer_count; i++) total += times.minimum[i];
  if (json) {
    json_string("layers_backend", isobit_backend_name(info->backend));
    json_open_array("layers");
  } else {
    printf(
        "\nlayers on %s; a fused step is listed as its last operator\n\n%5s  %-24s %9s %6s  %s\n",
        isobit_backend_name(info->backend), "index", "operator", "minimum", "share", "output");
  }
  for (size_t i = 0; i < info->layer_count; i++) {
    if (times.minimum[i] == 0) continue;
    const isobit_layer_info *layer = isobit_model_layer(call->model, i);
    if (json) {
      json_open_object(NULL);
      json_integer("index", (int64_t)i);
      json_string("operator", layer->name);
      json_number("least", times.minimum[i] * 1e3);
      if (times.nested[i]) report_nested_layers(times.nested[i], total, json);
      json_close();
    } else {
      printf("%5zu  %-24s %9.4f %5.1f%%  %s\n", i, layer->name, times.minimum[i] * 1e3,
             100 * times.minimum[i] / total, times.outputs[i] ? times.outputs[i] : "");
      report_nested_layers(times.nested[i], total, json);
    }
  }
  if (json) json_close();
}

static void bench_model(const arguments *args, bool json) {
  forbid_options(args, (option[]){OPTION_MODE, OPTION_COUNT, 0}, "a model");
  const isobit_context context = make_context(args);
  const isobit_model_options options = read_model_options(args);
  const model_file source = open_model(args->operands[0]);
  const bool has_files = args->operand_count > 1;
  const array *values = has_files ? NULL : generate_inputs(&context, &source, &options);
  model_call call = {.model = load_model(&context, &source, &options)};
  if (has_files) {
    values = read_inputs(&context, call.model, args->operands + 1, args->operand_count - 1,
                         (preprocessing){0})
                 .values;
  }
  call.input_count = isobit_model_describe(call.model)->input_count;
  call.inputs = make_input_values(values, call.input_count);
  isobit_backend backends[MAX_BACKENDS];
  const size_t backend_count = list_selected_backends(args, backends);

  open_report(json, source.path, &context, "ms");
  report_inputs(call.model, values, json);
  open_results(json);
  for (size_t i = 0; i < backend_count; i++) {
    if (!json) show_progress("timing backends", i + 1, backend_count);
    isobit_context backend_context = context;
    backend_context.backend = backends[i];
    model_call backend_call = call;
    backend_call.model = load_model(&backend_context, &source, &options);
    const timing time = measure_call(call_model, &backend_call);
    report_row(json, backends[i], NULL, time, 1e-3, digest_outputs(&backend_call));
    isobit_model_destroy(backend_call.model);
  }
  if (json) json_close();
  report_layers(&call, json);
  isobit_model_destroy(call.model);
}

static const char *get_function_name(int value) {
  return isobit_function_name((isobit_function)value);
}

static int bench(const arguments *args) {
  const bool json = has_option(args, OPTION_JSON);
  const char *subject = args->operands[0];
  const isobit_function function = isobit_function_named(subject);
  if (function != ISOBIT_FUNCTION_NONE) {
    bench_function(args, function, json);
  } else if (system_get_path_kind(subject) == PATH_MISSING && !strpbrk(subject, "./")) {
    fail("'%s' is neither a model file nor one of %s", subject, list_names(get_function_name, 1));
  } else {
    bench_model(args, json);
  }
  if (json) {
    json_close();
  } else {
    print_omitted_backends(args);
  }
  return EXIT_SAME;
}

const command bench_command = {
    .name = "bench",
    .operands = "FUNCTION | MODEL [IN...]",
    .summary = "Time a function or a model on each backend",
    .details =
        "A function is timed in both modes, on values from -10 to 10 or from its domain. A model\n"
        "is also timed layer by layer, on the default backend or the one you name. Without input\n"
        "files it runs on the seeded inputs of `record`, and the report shows their shapes.\n",
    .examples =
        "  isobit bench gelu --count 4000000 --threads 2\n"
        "  isobit bench model.tflite\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTION_MODE, OPTION_COUNT, MODEL_OPTIONS, GRAPH_OPTIONS, OPTION_BACKEND,
                OPTION_THREADS, OPTION_JSON},
    .run = bench,
};
