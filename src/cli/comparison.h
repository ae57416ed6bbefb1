// Compares two arrays and reports their differences, for `diff` and `audit`.
#ifndef ISOBIT_CLI_COMPARISON_H_
#define ISOBIT_CLI_COMPARISON_H_

#include "cli/io/array.h"
#include "cli/options.h"

// A difference is accepted if either bound allows it.
typedef struct tolerance {
  uint64_t ulp;
  double absolute;
  bool any_zero, any_nan;  // Whether the sign of a zero, and the bits of a NaN, may differ.
} tolerance;

// From --max-ulp and --atol. Either one makes zeros equal zeros and NaNs equal NaNs.
tolerance read_tolerance(const arguments *args);

enum { HISTOGRAM_BINS = 8 };

// Indices are flat, and SIZE_MAX where there is no such element.
typedef struct comparison {
  const array *sides[2];
  size_t different, rejected;
  size_t nan_and_number, nan_bits, zero_signs;  // Differences that have no ULP distance.
  size_t histogram[HISTOGRAM_BINS];             // The others, by distance.
  size_t first, worst, worst_absolute;
  uint64_t max_ulp;
  double max_absolute;
} comparison;

// Returns why the arrays cannot be compared, or NULL. Floats of different widths are comparable.
const char *explain_incompatibility(const array *a, const array *b);
comparison compare_arrays(const array *a, const array *b, const tolerance *allowed);

typedef struct report_labels {
  const char *sides[2];
  const array *input;  // What the values were computed from, shown beside them; or NULL.
} report_labels;

// "3 of 100 values differ (3%), by up to 2 ULP".
const char *summarize_comparison(const comparison *result);
void print_comparison(const comparison *result, const report_labels *labels);
// Adds members to the open JSON object.
void write_comparison_json(const comparison *result, const report_labels *labels);

#endif  // ISOBIT_CLI_COMPARISON_H_
