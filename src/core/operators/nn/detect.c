// TFLite_Detection_PostProcess, the last node of an SSD detector: decodes boxes against their
// anchors and applies non-maximum suppression.
//
// Only candidate boxes are decoded, because a correctly rounded f64 exp is slow.
#include <string.h>

#include "core/compute/fixed/scalar.h"
#include "core/compute/rank.h"
#include "core/graph/operator.h"
#include "core/operators/nn/box.h"
#include "core/precise/precise.h"

enum { ENCODINGS, SCORES, ANCHORS };
enum { FOUND_BOXES, FOUND_CLASSES, FOUND_SCORES, FOUND_COUNT, OUTPUT_COUNT };
enum { COORDINATES = 4 };

typedef struct detect_parameters {
  int32_t max_detections, max_classes_per_detection, detections_per_class, num_classes;
  int32_t use_regular_nms;  // Suppress within each class. Otherwise once, on each box's best score.
  float nms_score_threshold, nms_iou_threshold;
  float y_scale, x_scale, h_scale, w_scale;
} detect_parameters;

typedef struct detection {
  isb_box corners;
  float score;
  size_t box, label;
} detection;

typedef struct detect_plan {
  size_t boxes, columns, classes;  // The columns before the classes are background.
  size_t max_selected;             // Per suppression pass.
  // Offsets in the scratch space.
  size_t scores, row, order, selected, best;
} detect_plan;

static void *get_scratch(const isb_step *step, size_t offset) { return step->scratch + offset; }

static float load_float(const isb_value *value, size_t index) {
  if (value->dtype == ISOBIT_FLOAT32) return ((const float *)value->data)[index];
  const int64_t quantized = isb_load_integer(value->data, value->dtype, index);
  return (float)(quantized - value->quantization.zero_point) * value->quantization.scale;
}

// LiteRT dequantizes whole groups of 8 scores with two roundings, and the rest with one.
static void read_scores(const isb_value *scores, size_t index, size_t stride, size_t count,
                        float *to) {
  const size_t grouped = scores->dtype == ISOBIT_UINT8 ? scores->count - scores->count % 8 : 0;
  const float scale = scores->quantization.scale,
              offset = (float)-scores->quantization.zero_point * scale;
  const uint8_t *values = scores->data;
  for (size_t i = 0; i < count; i++, index += stride)
    to[i] = index < grouped ? (float)values[index] * scale + offset : load_float(scores, index);
}

// Beyond the bound, multiplying by a float rounds as at the bound, until exp overflows.
static double compute_exp(double x) {
  const double bound = 300;
  if (!(x <= 0x1.62e42fefa39efp9)) return x * __builtin_inf();
  return isb_dd_exp(dd_from_double(x < -bound ? -bound : x > bound ? bound : x)).high;
}

static void decode_box(const isb_step *step, detection *found) {
  const detect_parameters *parameters = step->parameters;
  const isb_value *encodings = step->inputs[ENCODINGS], *anchors = step->inputs[ANCHORS];
  const float scales[] = {parameters->y_scale, parameters->x_scale, parameters->h_scale,
                          parameters->w_scale};
  double offsets[COORDINATES], anchor[COORDINATES];
  for (size_t i = 0; i < COORDINATES; i++) {
    offsets[i] =
        (double)load_float(encodings, found->box * encodings->shape.dims[2] + i) / scales[i];
    anchor[i] = load_float(anchors, found->box * COORDINATES + i);
  }
  for (size_t i = 0; i < 2; i++) {
    const float center = (float)(offsets[i] * anchor[2 + i] + anchor[i]),
                half = (float)(0.5 * compute_exp(offsets[2 + i]) * anchor[2 + i]);
    found->corners.low[i] = canonical(center - half);
    found->corners.high[i] = canonical(center + half);
  }
}

// Selects boxes in descending order of the scratch scores, while they exceed the score of `cutoff`,
// which may be NULL. Returns the count. Few are usually needed, so top-k runs in growing batches.
static size_t suppress(const isb_step *step, const detection *cutoff) {
  const detect_parameters *parameters = step->parameters;
  const detect_plan *plan = step->state;
  const float *scores = get_scratch(step, plan->scores);
  size_t *order = get_scratch(step, plan->order), count = 0;
  detection *selected = get_scratch(step, plan->selected);
  for (size_t index = 0, ranked = 0; index < plan->boxes && count < plan->max_selected; index++) {
    if (index == ranked) {
      ranked = size_min(size_mul(ranked + plan->max_selected, 4), plan->boxes);
      isb_top_k(ISOBIT_FLOAT32, scores, plan->boxes, order, ranked);
    }
    detection *next = &selected[count];
    *next = (detection){.box = order[index], .score = scores[order[index]]};
    if (!(next->score >= parameters->nms_score_threshold) ||
        (cutoff && next->score <= cutoff->score))
      break;
    decode_box(step, next);
    const detection *earlier = selected;
    while (earlier < next &&
           !(compute_iou(&earlier->corners, &next->corners) > parameters->nms_iou_threshold))
      earlier++;
    count += earlier == next;
  }
  return count;
}

static void write_row(const isb_step *step, size_t row, const detection *found) {
  float *corners = (float *)step->outputs[FOUND_BOXES]->data + row * COORDINATES;
  memcpy(corners, found->corners.low, sizeof found->corners.low);
  memcpy(corners + 2, found->corners.high, sizeof found->corners.high);
  ((float *)step->outputs[FOUND_CLASSES]->data)[row] = (float)found->label;
  ((float *)step->outputs[FOUND_SCORES]->data)[row] = canonical(found->score);
}

static const float *read_row(const isb_step *step, size_t box) {
  const detect_plan *plan = step->state;
  float *row = get_scratch(step, plan->row);
  read_scores(step->inputs[SCORES], (box + 1) * plan->columns - plan->classes, 1, plan->classes,
              row);
  return row;
}

static size_t run_fast_nms(const isb_step *step) {
  const detect_plan *plan = step->state;
  float *scores = get_scratch(step, plan->scores);
  for (size_t box = 0; box < plan->boxes; box++) {
    const float *row = read_row(step, box);
    float best = -ISB_UNBOUNDED;
    for (size_t i = 0; i < plan->classes; i++) best = row[i] > best ? row[i] : best;
    scores[box] = best;
  }
  const size_t count = suppress(step, NULL);
  const size_t rows_per_box =
      (size_t)((const detect_parameters *)step->parameters)->max_classes_per_detection;
  const size_t classes_per_box = size_min(rows_per_box, plan->classes);
  size_t *order = get_scratch(step, plan->order);
  detection *selected = get_scratch(step, plan->selected);
  for (size_t i = 0; i < count; i++) {
    const float *row = read_row(step, selected[i].box);
    isb_top_k(ISOBIT_FLOAT32, row, plan->classes, order, classes_per_box);
    for (size_t k = 0; k < classes_per_box; k++) {
      selected[i].label = order[k];
      selected[i].score = row[order[k]];
      write_row(step, i * rows_per_box + k, &selected[i]);
    }
  }
  return count;
}

static size_t run_regular_nms(const isb_step *step) {
  const detect_plan *plan = step->state;
  const size_t max_detections =
      (size_t)((const detect_parameters *)step->parameters)->max_detections;
  detection *selected = get_scratch(step, plan->selected), *best = get_scratch(step, plan->best);
  size_t count = 0;
  for (size_t label = 0; label < plan->classes; label++) {
    read_scores(step->inputs[SCORES], plan->columns - plan->classes + label, plan->columns,
                plan->boxes, get_scratch(step, plan->scores));
    size_t added = suppress(step, count == max_detections ? &best[max_detections - 1] : NULL),
           kept = count;
    count = size_min(kept + added, max_detections);
    // Merges from the end. On a tie the lower class stays ahead.
    while (added > 0) {
      detection *slot = &best[kept + added - 1];
      selected[added - 1].label = label;
      const bool is_older_last = kept > 0 && best[kept - 1].score < selected[added - 1].score;
      *slot = is_older_last ? best[--kept] : selected[--added];
    }
  }
  for (size_t i = 0; i < count; i++) write_row(step, i, &best[i]);
  return count;
}

static isobit_status run(const isb_step *step) {
  for (size_t i = 0; i < OUTPUT_COUNT; i++)
    memset(step->outputs[i]->data, 0, step->outputs[i]->size);
  const bool is_regular = ((const detect_parameters *)step->parameters)->use_regular_nms;
  *(float *)step->outputs[FOUND_COUNT]->data =
      (float)(is_regular ? run_regular_nms(step) : run_fast_nms(step));
  return ISOBIT_OK;
}

static isobit_status check(isb_node *node, isobit_error *error) {
  const detect_parameters *parameters = node->parameters;
  REQUIRE(error, node->output_count == OUTPUT_COUNT, "the node has %zu outputs, but needs %d",
          node->output_count, OUTPUT_COUNT);
  REQUIRE(error,
          parameters->max_detections > 0 && parameters->max_classes_per_detection > 0 &&
              parameters->num_classes > 0 &&
              (parameters->detections_per_class > 0 || !parameters->use_regular_nms),
          "max_detections (%d), max_classes_per_detection (%d), num_classes (%d) and "
          "detections_per_class (%d) must be above 0",
          parameters->max_detections, parameters->max_classes_per_detection,
          parameters->num_classes, parameters->detections_per_class);
  REQUIRE(error, parameters->nms_iou_threshold > 0 && parameters->nms_iou_threshold <= 1,
          "nms_iou_threshold (%g) must be above 0 and at most 1",
          (double)parameters->nms_iou_threshold);
  for (size_t i = 0; i < node->input_count; i++) {
    const isb_tensor *input = node->inputs[i];
    if (input->dtype == ISOBIT_FLOAT32) continue;
    if (input->scale_count != 1)
      REFUSE(error, "%s values need one scale and zero point", input->type_name);
    ISB_TRY(isb_check_scales(input, error));
  }
  return ISOBIT_OK;
}

static isobit_status shape_detect(isb_step *step) {
  const detect_parameters *parameters = step->parameters;
  const isb_shape *encodings = &step->inputs[ENCODINGS]->shape,
                  *scores = &step->inputs[SCORES]->shape, *anchors = &step->inputs[ANCHORS]->shape;
  REQUIRE(step->error,
          encodings->rank == 3 && encodings->dims[0] == 1 && encodings->dims[2] >= COORDINATES,
          "the boxes have shape %s, but must be [1, boxes, 4 or more]",
          isb_format_shape(encodings).text);
  const size_t boxes = encodings->dims[1], classes = (size_t)parameters->num_classes;
  REQUIRE(
      step->error,
      scores->rank == 3 && scores->dims[0] == 1 && scores->dims[1] == boxes &&
          scores->dims[2] - classes <= 1,
      "the scores have shape %s, but must be [1, %zu, %zu], with at most one background class more",
      isb_format_shape(scores).text, boxes, classes);
  REQUIRE(step->error,
          anchors->rank == 2 && anchors->dims[0] >= boxes && anchors->dims[1] == COORDINATES,
          "the anchors have shape %s, but must be [%zu or more, 4]", isb_format_shape(anchors).text,
          boxes);
  const size_t max_detections = (size_t)parameters->max_detections,
               rows = size_mul(max_detections, (size_t)parameters->max_classes_per_detection);
  const isb_shape shapes[] = {
      {3, {1, rows, COORDINATES}}, {2, {1, rows}}, {2, {1, rows}}, {1, {1}}};
  for (size_t i = 0; i < OUTPUT_COUNT; i++)
    ISB_TRY(isb_value_set_shape(step->outputs[i], &shapes[i], step->error));

  detect_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  *plan = (detect_plan){boxes, scores->dims[2], classes,
                        .max_selected = size_min(max_detections, boxes)};
  step->work = (uint64_t)boxes * (classes + plan->max_selected);
  if (parameters->use_regular_nms) {
    plan->max_selected = size_min(plan->max_selected, (size_t)parameters->detections_per_class);
    plan->best = isb_step_claim_scratch(
        step, size_mul(max_detections + plan->max_selected, sizeof(detection)));
    step->work = (uint64_t)classes * (boxes * (uint64_t)plan->max_selected + max_detections);
  }
  plan->scores = isb_step_claim_scratch(step, size_mul(boxes, sizeof(float)));
  plan->row = isb_step_claim_scratch(step, size_mul(classes, sizeof(float)));
  plan->order = isb_step_claim_scratch(step, size_mul(size_max(boxes, classes), sizeof(size_t)));
  plan->selected = isb_step_claim_scratch(step, size_mul(plan->max_selected, sizeof(detection)));
  return ISOBIT_OK;
}

#define PARAMETER(field, initial) ISB_PARAMETER(detect_parameters, field, initial)
const isb_operator isb_op_detect = {
    .inputs =
        ISB_INPUTS({"boxes", .types = ISB_FLOATS_OR_8BIT}, {"scores", .types = ISB_FLOATS_OR_8BIT},
                   {"anchors", .types = ISB_FLOATS_OR_8BIT}),
    .parameters =
        ISB_PARAMETERS(PARAMETER(max_detections, 0), PARAMETER(max_classes_per_detection, 0),
                       PARAMETER(detections_per_class, 100), PARAMETER(num_classes, 0),
                       PARAMETER(use_regular_nms, 0), PARAMETER(nms_score_threshold, 0),
                       PARAMETER(nms_iou_threshold, 0), PARAMETER(y_scale, 0),
                       PARAMETER(x_scale, 0), PARAMETER(h_scale, 0), PARAMETER(w_scale, 0)),
    .outputs = ISB_SOME_OUTPUTS,
    .output_types = ISB_FLOATS,
    .check = check,
    .shape = shape_detect,
    .run = run,
};
