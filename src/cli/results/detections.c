// The objects that TFLite_Detection_PostProcess found.
#include <math.h>
#include <string.h>

#include "cli/io/console.h"
#include "cli/results/kinds.h"

// The layer's outputs, which a model may list in any order.
enum { BOXES, CLASSES, SCORES, COUNT, OUTPUT_COUNT };
enum { DEFAULT_TOP = 10 };

static bool find_output(const isobit_model *model, int32_t index, size_t *output_index) {
  const isobit_tensor_info *tensor;
  for (*output_index = 0; (tensor = isobit_model_output(model, *output_index)); ++*output_index) {
    if (tensor->index == (size_t)index) return true;
  }
  return false;
}

static const isobit_layer_info *find_detector(const isobit_model *model,
                                              size_t outputs[OUTPUT_COUNT]) {
  const isobit_layer_info *layer;
  for (size_t i = 0; (layer = isobit_model_layer(model, i)); i++) {
    if (strcmp(layer->name, "TFLite_Detection_PostProcess") != 0) continue;
    bool found = layer->output_count == OUTPUT_COUNT && layer->input_count > 1;
    for (size_t slot = 0; found && slot < OUTPUT_COUNT; slot++) {
      found = find_output(model, layer->outputs[slot], &outputs[slot]);
    }
    if (found) return layer;
  }
  return NULL;
}

// Maps a fraction of the input's `side` to a pixel coordinate within the image's source rectangle.
static double map_to_image(double fraction, size_t side, const size_t to[2], const size_t from[2]) {
  const double source_fraction = (fraction * (double)side - (double)to[0]) / (double)to[1];
  return (double)from[0] + fmin(fmax(source_fraction, 0), 1) * (double)from[1];
}

static void map_box(const isobit_image_placement *placement, double box[4]) {
  for (size_t corner = 0; corner < 4; corner += 2) {
    box[corner] = map_to_image(box[corner], placement->width,
                               (size_t[]){placement->to.x, placement->to.width},
                               (size_t[]){placement->from.x, placement->from.width});
    box[corner + 1] = map_to_image(box[corner + 1], placement->height,
                                   (size_t[]){placement->to.y, placement->to.height},
                                   (size_t[]){placement->from.y, placement->from.height});
  }
}

result read_detections(const result_request *request) {
  size_t outputs[OUTPUT_COUNT];
  const isobit_layer_info *layer = find_detector(request->model, outputs);
  if (!layer || request->outputs[outputs[COUNT]].count == 0) return (result){0};
  const size_t class_count = isobit_model_output(request->model, outputs[CLASSES])->class_count;
  const labels *class_labels = NULL;
  for (size_t slot = 0; slot < OUTPUT_COUNT && !class_labels; slot++)
    class_labels = get_output_labels(request, outputs[slot]);
  const char **names = class_labels ? get_detector_class_names(class_labels, class_count) : NULL;
  if (class_labels && !names) {
    fail_or_warn(request->labels != NULL,
                 format_string("%s has labels for %zu classes, but the detector needs %zu, or %zu "
                               "with the background first",
                               class_labels->path, count_labeled_classes(class_labels), class_count,
                               class_count + 1));
  }

  const image_report *image = find_first_image(request->inputs);
  const size_t capacity = request->outputs[outputs[SCORES]].count;
  const double count = get_output_value(request, outputs[COUNT], 0);
  result found = {RESULT_DETECTIONS, allocate(capacity, sizeof(result_entry)),
                  .in_pixels = image != NULL};
  for (; found.count < capacity && (double)found.count < count; found.count++) {
    result_entry *entry = &found.entries[found.count];
    entry->index = (size_t)get_output_value(request, outputs[CLASSES], found.count);
    entry->label = names && entry->index < class_count ? names[entry->index] : NULL;
    entry->score = get_output_value(request, outputs[SCORES], found.count);
    // The layer gives top, left, bottom and right.
    static const size_t sides[] = {1, 0, 3, 2};
    for (size_t i = 0; i < 4; i++) {
      entry->box[i] = get_output_value(request, outputs[BOXES], 4 * found.count + sides[i]);
    }
    if (image) map_box(&image->placement, entry->box);
  }
  keep_top_entries(&found, request->top ? request->top : DEFAULT_TOP);
  return found;
}
