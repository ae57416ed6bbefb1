// Helpers shared by the readers of each kind of result.
#ifndef ISOBIT_CLI_RESULTS_KINDS_H_
#define ISOBIT_CLI_RESULTS_KINDS_H_

#include "cli/results/results.h"

// Each returns RESULT_NONE if the model, or that output, is not of its kind.
result read_detections(const result_request *request);
result read_shares(const result_request *request, size_t output, const labels *class_labels);

// An element of an output, dequantized if it is quantized.
double get_output_value(const result_request *request, size_t output, size_t index);

// The user's labels, or else those that the model's file has for this output, or NULL. It warns
// of a file that it cannot read, so call it once for each output.
const labels *get_output_labels(const result_request *request, size_t output);
// "output 0 (uint8 [1, 4])".
const char *describe_output(const result_request *request, size_t output);

// Keeps the `top` highest scores, in order, the earlier first among equals.
void keep_top_entries(result *found, size_t top);

#endif  // ISOBIT_CLI_RESULTS_KINDS_H_
