// Selects the output to interpret, and ranks its classes.
#include "cli/results/results.h"

#include "cli/io/console.h"
#include "cli/results/kinds.h"
#include "isobit/functions.h"

enum { DEFAULT_TOP = 5 };

// The last dimension that is not 1.
static size_t count_classes(const array *values) {
  size_t rank = values->rank;
  while (rank > 0 && values->shape[rank - 1] == 1) rank--;
  return rank > 0 ? values->shape[rank - 1] : 1;
}

// Whether the output has one score per batch item, and the labels name two classes.
static bool is_binary(const array *values, const labels *class_labels) {
  const bool has_one_score = values->count == 1 || (values->rank == 2 && values->shape[1] == 1);
  return has_one_score && class_labels && get_class_names(class_labels, 2);
}

static result rank_two_classes(const result_request *request, size_t output,
                               const labels *class_labels) {
  const char **names = get_class_names(class_labels, 2);
  const size_t rows = request->outputs[output].count, top = request->top == 1 ? 1 : 2;
  const bool are_logits = !isobit_model_output(request->model, output)->is_probability;
  result found = {RESULT_CLASSES, allocate(2 * rows, sizeof(result_entry)), .has_rows = rows > 1};
  for (size_t row = 0; row < rows; row++) {
    float score = (float)get_output_value(request, output, row);
    if (are_logits) {
      require_ok(isobit_unary(NULL, isobit_function_named("sigmoid"), &score, &score, 1, NULL,
                              &library_error),
                 NULL);
    }
    for (size_t rank = 0; rank < top; rank++) {
      const size_t index = (score > 0.5F) != (rank == 1);
      found.entries[found.count++] =
          (result_entry){row, index, names[index], .score = index ? score : 1 - score};
    }
  }
  return found;
}

static result rank_classes(const result_request *request, size_t output, const char **names) {
  const array *values = &request->outputs[output];
  if (values->count == 0) return (result){0};
  const size_t classes = count_classes(values), rows = values->count / classes;
  const size_t requested = request->top ? request->top : DEFAULT_TOP;
  const size_t top = requested < classes ? requested : classes;
  result found = {RESULT_CLASSES, allocate(rows * top, sizeof(result_entry)), .has_rows = rows > 1};
  size_t *indices = allocate(top, sizeof *indices);
  for (size_t row = 0; row < rows; row++) {
    const char *scores = (const char *)values->data + row * classes * values->type.size;
    require_ok(isobit_top_k(get_array_dtype(values), scores, classes, indices, top, &library_error),
               NULL);
    for (size_t i = 0; i < top; i++) {
      found.entries[found.count++] =
          (result_entry){row, indices[i], names ? names[indices[i]] : NULL,
                         .score = get_output_value(request, output, row * classes + indices[i])};
    }
  }
  return found;
}

// Labels name the first output that has as many classes. Failing that, they name a mask, or else
// the two classes of a single score.
static result read_with_labels(const result_request *request, size_t output_count) {
  const labels **output_labels = allocate(output_count, sizeof(const labels *));
  for (size_t i = 0; i < output_count; i++) output_labels[i] = get_output_labels(request, i);
  for (size_t i = 0; i < output_count; i++) {
    const labels *class_labels = output_labels[i];
    const char **names =
        class_labels ? get_class_names(class_labels, count_classes(&request->outputs[i])) : NULL;
    if (!names || is_binary(&request->outputs[i], class_labels)) continue;
    const result shares = read_shares(request, i, class_labels);
    return shares.kind ? shares : rank_classes(request, i, names);
  }
  for (size_t i = 0; i < output_count; i++) {
    const labels *class_labels = output_labels[i];
    if (is_binary(&request->outputs[i], class_labels))
      return rank_two_classes(request, i, class_labels);
    const result shares = class_labels ? read_shares(request, i, class_labels) : (result){0};
    if (shares.kind) return shares;
  }
  for (size_t i = 0; i < output_count; i++) {
    const labels *class_labels = output_labels[i];
    if (!class_labels) continue;
    const char *output = describe_output(request, i);
    if (request->labels)
      fail("%s", explain_label_mismatch(class_labels, count_classes(&request->outputs[i]), output));
    warn("warning: %s has %zu labels, which do not fit %s, so it is not used", class_labels->path,
         class_labels->parsed.count, output);
  }
  return (result){0};
}

static result find_result(const result_request *request) {
  const size_t output_count = isobit_model_describe(request->model)->output_count;
  result found = read_detections(request);
  if (!found.kind) found = read_with_labels(request, output_count);
  if (found.kind || output_count == 0) return found;
  found = read_shares(request, 0, NULL);
  const array *first = &request->outputs[0];
  const bool classifies_image = request->inputs->count == 1 && find_first_image(request->inputs) &&
                                output_count == 1 && first->count == count_classes(first);
  return !found.kind && (request->top || classifies_image) ? rank_classes(request, 0, NULL) : found;
}

result interpret_outputs(const result_request *request) {
  result found = find_result(request);
  const bool is_requested = request->labels || request->top;
  found.replaces_values =
      found.kind &&
      (is_requested || (found.kind == RESULT_CLASSES && find_first_image(request->inputs)));
  return found;
}
