#include "cli/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/element.h"
#include "cli/io/console.h"
#include "cli/io/json.h"

enum { PROGRESS_STEP = 1 << 22, MAX_BAR_LENGTH = 30 };

static const struct {
  const char *label;
  uint64_t upper_bound;
} bins[HISTOGRAM_BINS] = {{"0", 0},
                          {"1", 1},
                          {"2", 2},
                          {"3-4", 4},
                          {"5-16", 16},
                          {"17-256", 256},
                          {"257-65536", 65536},
                          {">65536", UINT64_MAX}};

tolerance read_tolerance(const arguments *args) {
  const bool has_tolerance = has_option(args, OPTION_MAX_ULP) || has_option(args, OPTION_ATOL);
  const tolerance allowed = {(uint64_t)read_integer_option(args, OPTION_MAX_ULP, 0, INT64_MAX, 0),
                             read_number_option(args, OPTION_ATOL, 0), has_tolerance,
                             has_tolerance};
  if (allowed.absolute < 0) fail("--atol cannot be negative, but is %g", allowed.absolute);
  return allowed;
}

const char *explain_incompatibility(const array *a, const array *b) {
  if (a->type.kind != b->type.kind || (a->type.kind != 'f' && a->type.size != b->type.size)) {
    return format_string("the types are %s and %s; convert the second with x.astype(np.%s)",
                         format_type_name(a->type), format_type_name(b->type),
                         format_type_name(a->type));
  }
  if (are_shapes_equivalent(a, b)) return NULL;
  const char *shape = format_sizes(a->shape, a->rank);
  return format_string(
      "the shapes are %s and %s%s", shape, format_sizes(b->shape, b->rank),
      a->count == b->count
          ? format_string("; convert the second with x.reshape(%s) or x.transpose", shape)
          : "");
}

// Distances are counted in the narrower type.
static element_type get_distance_type(const comparison *result) {
  const element_type a = result->sides[0]->type, b = result->sides[1]->type;
  return a.size <= b.size ? a : b;
}

static bool has_same_width(const comparison *result) {
  return result->sides[0]->type.size == result->sides[1]->type.size;
}

// Counts a pair of unequal numbers, and returns whether the tolerance allows it.
static bool count_distance(comparison *result, size_t index, double difference,
                           const tolerance *allowed) {
  const element_type unit = get_distance_type(result);
  const uint64_t a = get_element_ordinal(result->sides[0], index, unit);
  const uint64_t b = get_element_ordinal(result->sides[1], index, unit);
  const uint64_t ulp = a == b ? 1 : a > b ? a - b : b - a;
  const double absolute = unit.kind == 'f' ? difference : (double)ulp;
  size_t bin = 0;
  while (ulp > bins[bin].upper_bound) bin++;
  result->histogram[bin]++;
  if (ulp > result->max_ulp) {
    result->max_ulp = ulp;
    result->worst = index;
  }
  if (absolute > result->max_absolute) {
    result->max_absolute = absolute;
    result->worst_absolute = index;
  }
  return ulp <= allowed->ulp || absolute <= allowed->absolute;
}

static void compare_element(comparison *result, size_t index, const tolerance *allowed) {
  const array *a = result->sides[0], *b = result->sides[1];
  if (has_same_width(result) && get_element_bits(a, index) == get_element_bits(b, index)) return;
  const double x = get_element_value(a, index), y = get_element_value(b, index);
  bool accepted = false;
  if (isnan(x) && isnan(y)) {
    if (!has_same_width(result)) return;
    result->nan_bits++;
    accepted = allowed->any_nan;
  } else if (isnan(x) || isnan(y)) {
    result->nan_and_number++;
  } else if (x != y || a->type.kind != 'f') {
    accepted = count_distance(result, index, fabs(x - y), allowed);
  } else {
    if (!signbit(x) == !signbit(y)) return;
    result->zero_signs++;
    accepted = allowed->any_zero;
  }
  if (result->different++ == 0) result->first = index;
  result->rejected += !accepted;
}

comparison compare_arrays(const array *a, const array *b, const tolerance *allowed) {
  comparison result = {
      .sides = {a, b}, .first = SIZE_MAX, .worst = SIZE_MAX, .worst_absolute = SIZE_MAX};
  if (!has_same_width(&result) || memcmp(a->data, b->data, a->count * a->type.size) != 0) {
    for (size_t i = 0; i < a->count; i++) {
      if (i > 0 && i % PROGRESS_STEP == 0) show_progress("comparing values", i, a->count);
      compare_element(&result, i, allowed);
    }
    clear_progress();
  }
  result.histogram[0] = a->count - result.different;
  return result;
}

static void unravel_index(const array *values, size_t index, size_t *coordinates) {
  for (size_t axis = values->rank; axis-- > 0; index /= values->shape[axis]) {
    coordinates[axis] = index % values->shape[axis];
  }
}

static const char *format_bits(const array *values, size_t index) {
  return format_string("0x%0*" PRIX64, 2 * values->type.size, get_element_bits(values, index));
}

static const char *get_unit_suffix(const comparison *result) {
  return get_distance_type(result).kind == 'f' ? " ULP" : "";
}

const char *summarize_comparison(const comparison *result) {
  const size_t count = result->sides[0]->count;
  if (result->different == 0)
    return format_string("identical: %zu value%s", count, get_plural_suffix(count));
  const char *text = format_string("%zu of %zu values differ (%.3g%%)", result->different, count,
                                   100.0 * (double)result->different / (double)count);
  if (result->max_ulp > 0) {
    text =
        format_string("%s, by up to %" PRIu64 "%s", text, result->max_ulp, get_unit_suffix(result));
  }
  if (result->rejected == 0) return format_string("%s; all within the tolerance", text);
  if (result->rejected == result->different) return text;
  return format_string("%s; %zu beyond the tolerance", text, result->rejected);
}

static void print_element(const char *name, const array *values, size_t index) {
  printf("  %-8s %-24s %s\n", name, format_element(values, index), format_bits(values, index));
}

static void print_difference(const comparison *result, const char *title, size_t index,
                             const report_labels *labels) {
  if (index == SIZE_MAX) return;
  size_t coordinates[NPY_MAX_DIMENSIONS];
  unravel_index(result->sides[0], index, coordinates);
  printf("\n%s, at %s:\n", title, format_sizes(coordinates, result->sides[0]->rank));
  if (labels->input) print_element("input", labels->input, index);
  for (size_t i = 0; i < 2; i++) print_element(labels->sides[i], result->sides[i], index);
}

static void print_histogram(const comparison *result) {
  size_t max_count = 1, bin_count = 0;
  for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
    if (result->histogram[i] > max_count) max_count = result->histogram[i];
    if (result->histogram[i] > 0) bin_count = i + 1;
  }
  if (bin_count < 2) return;
  printf("\n%10s %10s\n", *get_unit_suffix(result) ? "ULP" : "distance", "values");
  for (size_t i = 0; i < bin_count; i++) {
    printf("%10s %10zu%s", bins[i].label, result->histogram[i], result->histogram[i] ? " " : "");
    const int length = (int)ceil(MAX_BAR_LENGTH * (double)result->histogram[i] / (double)max_count);
    for (int mark = 0; mark < length; mark++) putchar('#');
    putchar('\n');
  }
}

void print_comparison(const comparison *result, const report_labels *labels) {
  printf("%s\n", summarize_comparison(result));
  if (result->different == 0) return;
  if (!has_same_width(result)) {
    printf("ULP are those of %s, and any difference counts as at least 1\n",
           format_type_name(get_distance_type(result)));
  }
  if (get_distance_type(result).kind == 'f') {
    printf("counted apart: %zu NaN against a number, %zu NaN with other bits, %zu signed zero\n",
           result->nan_and_number, result->nan_bits, result->zero_signs);
  }
  print_difference(result, "first difference", result->first, labels);
  const char *absolute = format_string("absolute error %.6g", result->max_absolute);
  const char *worst =
      format_string("worst error, %" PRIu64 "%s", result->max_ulp, get_unit_suffix(result));
  if (result->worst != result->worst_absolute) {
    print_difference(result, worst, result->worst, labels);
    print_difference(result, format_string("largest %s", absolute), result->worst_absolute, labels);
  } else {
    print_difference(result,
                     *get_unit_suffix(result) ? format_string("%s (%s)", worst, absolute) : worst,
                     result->worst, labels);
  }
  print_histogram(result);
}

static void write_element_json(const char *name, const array *values, size_t index) {
  json_open_object(name);
  json_number("value", get_element_value(values, index));
  json_string("bits", format_bits(values, index));
  json_close();
}

static void write_difference_json(const comparison *result, const char *key, size_t index,
                                  const report_labels *labels) {
  if (index == SIZE_MAX) {
    json_string(key, NULL);
    return;
  }
  size_t coordinates[NPY_MAX_DIMENSIONS];
  unravel_index(result->sides[0], index, coordinates);
  json_open_object(key);
  json_integer("index", (int64_t)index);
  json_sizes("position", coordinates, result->sides[0]->rank);
  if (labels->input) write_element_json("input", labels->input, index);
  for (size_t i = 0; i < 2; i++) write_element_json(labels->sides[i], result->sides[i], index);
  json_close();
}

void write_comparison_json(const comparison *result, const report_labels *labels) {
  json_bool("ok", result->rejected == 0);
  json_string("dtype", format_type_name(get_distance_type(result)));
  json_sizes("shape", result->sides[0]->shape, result->sides[0]->rank);
  json_integer("count", (int64_t)result->sides[0]->count);
  json_integer("different", (int64_t)result->different);
  json_integer("beyond_tolerance", (int64_t)result->rejected);
  json_integer("nan_against_number", (int64_t)result->nan_and_number);
  json_integer("nan_bits", (int64_t)result->nan_bits);
  json_integer("signed_zero", (int64_t)result->zero_signs);
  json_number("max_ulp", (double)result->max_ulp);
  json_number("max_absolute", result->max_absolute);
  write_difference_json(result, "first", result->first, labels);
  write_difference_json(result, "worst", result->worst, labels);
  write_difference_json(result, "worst_absolute", result->worst_absolute, labels);
  json_open_object("histogram");
  for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
    json_integer(bins[i].label, (int64_t)result->histogram[i]);
  }
  json_close();
}
