// Interprets a model's outputs as top classes, class shares of a mask, or detections.
#ifndef ISOBIT_CLI_RESULTS_RESULTS_H_
#define ISOBIT_CLI_RESULTS_RESULTS_H_

#include "cli/inputs.h"
#include "cli/labels/labels.h"

typedef enum result_kind {
  RESULT_NONE,
  RESULT_CLASSES,
  RESULT_SHARES,
  RESULT_DETECTIONS
} result_kind;

typedef struct result_entry {
  size_t row, index;
  const char *label;  // NULL without labels.
  double score;       // Or a share, from 0 to 1.
  double box[4];      // Left, top, right and bottom: in the image's pixels, or else from 0 to 1.
} result_entry;

typedef struct result {
  result_kind kind;
  result_entry *entries;
  size_t count;
  bool has_rows, in_pixels;
  bool replaces_values;  // The report leaves out the outputs' first values.
} result;

// A finished run, and the options for interpreting it.
typedef struct result_request {
  const isobit_model *model;
  const model_inputs *inputs;
  const array *outputs;
  const labels *labels;  // From --labels, or NULL.
  size_t top;            // From --top, or 0.
} result_request;

// Reads the file of --labels, and fails if it is invalid.
labels read_labels(const char *path);

result interpret_outputs(const result_request *request);

void print_result(const result *found);
// Prints no newline. It shows `max_count` entries or, for 0, one class or a few of another kind.
void print_result_summary(const result *found, size_t max_count);
// The members "top", "shares" and "detections", of which at most one has items.
void write_result_json(const result *found);

#endif  // ISOBIT_CLI_RESULTS_RESULTS_H_
