// The share of a segmentation map that each class covers.
#include <math.h>

#include "cli/io/console.h"
#include "cli/results/kinds.h"

enum { MAX_CLASSES = 1 << 16 };

// An output with `channels` values a pixel, which lie `channel_stride` apart.
typedef struct segmentation_map {
  const result_request *request;
  size_t output;
  size_t channels, channel_stride, pixels;
  double min_value, max_value;
  bool holds_class_ids;  // Its one channel holds classes, and not the score of one.
  bool is_probability;
} segmentation_map;

static bool labels_match(const labels *class_labels, size_t classes) {
  return class_labels && get_class_names(class_labels, classes);
}

static bool find_layout(segmentation_map *self, const labels *class_labels) {
  const array *values = &self->request->outputs[self->output];
  const size_t *shape = values->shape;
  const image_report *image = find_first_image(self->request->inputs);
  self->channels = self->channel_stride = 1;
  if (values->rank == 3) {
    // Scores of this rank are a sequence's, unless they cover the image.
    const bool covers =
        image && shape[1] == image->placement.height && shape[2] == image->placement.width;
    return shape[1] > 1 && shape[2] > 1 && (covers || self->holds_class_ids) &&
           (self->holds_class_ids || !labels_match(class_labels, shape[2]));
  }
  if (values->rank != 4 || shape[2] < 2) return false;
  // The map has the layout of the input image. Without an image, the label count decides.
  const bool channels_first =
      !labels_match(class_labels, shape[3]) &&
      (image ? image->channels_first && shape[1] < shape[3]
             : shape[1] > 1 && shape[3] > shape[1] && labels_match(class_labels, shape[1]));
  self->channels = shape[channels_first ? 1 : 3];
  self->channel_stride = channels_first ? shape[2] * shape[3] : 1;
  return shape[channels_first ? 3 : 1] > 1;
}

static void find_id_range(segmentation_map *self) {
  const size_t count = self->request->outputs[self->output].count;
  self->pixels = count / self->channels;
  self->min_value = INFINITY;
  self->max_value = -INFINITY;
  for (size_t i = 0; i < count && self->holds_class_ids; i++) {
    const double value = get_output_value(self->request, self->output, i);
    self->min_value = fmin(self->min_value, value);
    self->max_value = fmax(self->max_value, value);
  }
}

static size_t get_pixel_class(const segmentation_map *self, size_t pixel) {
  const size_t stride = self->channel_stride;
  const size_t first = pixel / stride * stride * self->channels + pixel % stride;
  double best = get_output_value(self->request, self->output, first);
  if (self->holds_class_ids) return (size_t)best;
  if (self->channels == 1) return best > (self->is_probability ? 0.5 : 0);
  size_t best_class = 0;
  for (size_t c = 1; c < self->channels; c++) {
    const double value = get_output_value(self->request, self->output, first + c * stride);
    if (!(value > best)) continue;
    best = value;
    best_class = c;
  }
  return best_class;
}

// A map of ids does not say how many classes there are, so its labels do.
static const char **get_map_class_names(const segmentation_map *self, const labels *class_labels,
                                        size_t *classes) {
  if (!class_labels) return NULL;
  const size_t covered = count_labeled_classes(class_labels);
  if (self->holds_class_ids && covered > *classes && covered <= MAX_CLASSES) *classes = covered;
  const char **names = get_class_names(class_labels, *classes);
  if (!names && self->channels == 1 && !self->holds_class_ids && labels_match(class_labels, 1)) {
    names = allocate(2, sizeof *names);
    names[0] = "background";
    names[1] = get_class_names(class_labels, 1)[0];
  }
  if (!names) {
    fail_or_warn(self->request->labels != NULL,
                 explain_label_mismatch(class_labels, *classes,
                                        describe_output(self->request, self->output)));
  }
  return names;
}

result read_shares(const result_request *request, size_t output, const labels *class_labels) {
  const isobit_tensor_info *tensor = isobit_model_output(request->model, output);
  const bool unscaled = tensor->scale_count == 0 ||
                        (tensor->quantization.scale == 1 && tensor->quantization.zero_point == 0);
  segmentation_map self = {
      request, output, .holds_class_ids = get_element_type(tensor->dtype).kind != 'f' && unscaled,
      .is_probability = tensor->is_probability};
  if (request->outputs[output].count == 0 || !find_layout(&self, class_labels)) return (result){0};
  self.holds_class_ids &= self.channels == 1;
  find_id_range(&self);
  if (self.holds_class_ids && (self.min_value < 0 || self.max_value >= MAX_CLASSES))
    return (result){0};
  // Without labels or --top, an output image or depth map must not be reported as a mask.
  const bool is_known_mask =
      find_first_image(request->inputs) && self.channels == 1 &&
      (self.holds_class_ids ? tensor->scale_count == 0 : self.is_probability);
  if (!class_labels && !request->top && !is_known_mask) return (result){0};

  size_t classes = self.holds_class_ids ? (size_t)self.max_value + 1
                   : self.channels > 1  ? self.channels
                                        : 2;
  const char **names = get_map_class_names(&self, class_labels, &classes);
  size_t *counts = allocate(classes, sizeof *counts);
  for (size_t pixel = 0; pixel < self.pixels; pixel++) counts[get_pixel_class(&self, pixel)]++;
  result found = {RESULT_SHARES, .entries = allocate(classes, sizeof(result_entry))};
  for (size_t c = 0; c < classes; c++) {
    if (counts[c] == 0) continue;
    found.entries[found.count++] = (result_entry){.index = c,
                                                  .label = names ? names[c] : NULL,
                                                  .score = (double)counts[c] / (double)self.pixels};
  }
  keep_top_entries(&found, request->top ? request->top : classes);
  return found;
}
