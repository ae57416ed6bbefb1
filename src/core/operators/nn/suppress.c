// SUPPRESS is ONNX's NonMaxSuppression. Each output row is (image, class, box). The row count
// determines the output's shape, so the selection runs during shape inference.
#include "core/compute/rank.h"
#include "core/graph/operator.h"
#include "core/operators/nn/box.h"

enum { BOXES, SCORES, MAX_SELECTED, IOU_THRESHOLD, SCORE_THRESHOLD };
enum { COORDINATES = 4, ROW_LENGTH = 3 };
#define MAX_COMPARISONS (UINT64_C(1) << 30)

typedef struct suppress_parameters {
  int32_t center_point_box;  // A box is its center and size, rather than two opposite corners.
} suppress_parameters;

typedef struct suppression {
  size_t boxes, max_selected, count;
  uint32_t *selected;  // Flat indices into the scores.
  size_t *order;       // One class's boxes, by descending score.
  isb_box *kept;       // One class's selected boxes.
  uint64_t comparisons;
} suppression;

static isb_box load_box(const isb_step *step, size_t index) {
  const float *coordinates = (const float *)step->inputs[BOXES]->data + index * COORDINATES;
  isb_box box;
  for (size_t i = 0; i < 2; i++) {
    const float a = coordinates[i], b = coordinates[2 + i];
    const bool center_point_box = ((const suppress_parameters *)step->parameters)->center_point_box;
    box.low[i] = center_point_box ? a - b / 2 : a < b ? a : b;
    box.high[i] = center_point_box ? a + b / 2 : a < b ? b : a;
  }
  return box;
}

static size_t count_candidates(const isb_step *step, const float *scores, size_t count) {
  const isb_value *threshold = step->inputs[SCORE_THRESHOLD];
  if (!threshold || threshold->count == 0) return count;
  size_t candidates = 0;
  for (size_t i = 0; i < count; i++) candidates += scores[i] > *(const float *)threshold->data;
  return candidates;
}

// `first` is the index of the class's first score.
static isobit_status select_boxes(const isb_step *step, suppression *plan, size_t image,
                                  size_t first) {
  const isb_value *threshold = step->inputs[IOU_THRESHOLD];
  const float *scores = (const float *)step->inputs[SCORES]->data + first,
              iou_threshold = threshold && threshold->count ? *(const float *)threshold->data : 0;
  const size_t candidates = count_candidates(step, scores, plan->boxes);
  isb_top_k(ISOBIT_FLOAT32, scores, plan->boxes, plan->order, candidates);
  for (size_t i = 0, kept = 0; i < candidates && kept < plan->max_selected; i++) {
    const isb_box box = plan->kept[kept] = load_box(step, image * plan->boxes + plan->order[i]);
    size_t other = 0;
    while (other < kept && !(compute_iou(&plan->kept[other], &box) > iou_threshold)) other++;
    if ((plan->comparisons += other) > MAX_COMPARISONS) {
      return isb_fail(
          step->error, ISOBIT_ERROR_LIMIT,
          "it is past the limit of 2^30 comparisons of boxes; raise its score threshold");
    }
    if (other < kept) continue;
    plan->selected[plan->count++] = (uint32_t)(first + plan->order[i]);
    kept++;
  }
  return ISOBIT_OK;
}

static isobit_status write_rows(const isb_step *step) {
  const suppression *plan = step->state;
  const size_t classes = step->inputs[SCORES]->shape.dims[1];
  int64_t *row = step->outputs[0]->data;
  for (size_t i = 0; i < plan->count; i++, row += ROW_LENGTH) {
    row[0] = (int64_t)(plan->selected[i] / plan->boxes / classes);
    row[1] = (int64_t)(plan->selected[i] / plan->boxes % classes);
    row[2] = (int64_t)(plan->selected[i] % plan->boxes);
  }
  return ISOBIT_OK;
}

// Each score is ranked, and its box is compared with at most the selected boxes of its class.
static uint64_t estimate_selection_work(const isb_step *step) {
  enum { RANKING_WORK = 16 };
  const isb_value *scores = step->inputs[SCORES], *limit = step->inputs[MAX_SELECTED];
  size_t max_selected = limit && limit->count ? isb_dim_from_end(&scores->shape, 1) : 0;
  if (max_selected > 0 && limit->is_known)
    max_selected = size_min(max_selected, (size_t)isb_get_operand_int(limit, 0));
  const uint64_t comparisons = (uint64_t)scores->count * max_selected;
  return (uint64_t)scores->count * RANKING_WORK +
         (comparisons < MAX_COMPARISONS ? comparisons : MAX_COMPARISONS);
}

static isobit_status shape_suppress(isb_step *step) {
  const isb_value *scores = step->inputs[SCORES], *limit = step->inputs[MAX_SELECTED];
  const size_t *dims = scores->shape.dims;
  REQUIRE(
      step->error,
      scores->shape.rank == 3 && isb_shape_equal(&step->inputs[BOXES]->shape,
                                                 &(isb_shape){3, {dims[0], dims[2], COORDINATES}}),
      "boxes %s and scores %s must be [batch, boxes, 4] and [batch, classes, boxes]",
      isb_format_shape(&step->inputs[BOXES]->shape).text, isb_format_shape(&scores->shape).text);
  suppression *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  const int32_t max_selected = limit && limit->count ? isb_get_operand_int(limit, 0) : 0;
  plan->boxes = dims[2];
  plan->max_selected = max_selected > 0 ? size_min((size_t)max_selected, plan->boxes) : 0;
  plan->selected = isb_heap_allocate(step->heap,
                                     size_min(count_candidates(step, scores->data, scores->count),
                                              dims[0] * dims[1] * plan->max_selected),
                                     sizeof *plan->selected);
  plan->order = isb_heap_allocate(step->heap, plan->boxes, sizeof *plan->order);
  plan->kept = isb_heap_allocate(step->heap, plan->max_selected, sizeof *plan->kept);
  REQUIRE_MEMORY(step->error, plan->selected && plan->order && plan->kept);
  for (size_t first = 0; plan->max_selected > 0 && first < scores->count; first += plan->boxes)
    ISB_TRY(select_boxes(step, plan, first / plan->boxes / dims[1], first));
  return isb_step_set_shape(step, &(isb_shape){2, {plan->count, ROW_LENGTH}});
}

const isb_operator isb_op_suppress = {
    .inputs = ISB_INPUTS({"boxes", .types = ISB_FLOATS, .role = ISB_SHAPE_OPERAND},
                         {"scores", .role = ISB_SHAPE_OPERAND},
                         {"max_output_boxes_per_class", .types = ISB_INDICES,
                          .role = ISB_SHAPE_OPERAND, .is_optional = true},
                         {"iou_threshold", .role = ISB_SHAPE_OPERAND, .is_optional = true},
                         {"score_threshold", .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(suppress_parameters, center_point_box, 0)),
    .output_types = 1 << ISOBIT_INT64,
    .estimate_inference_work = estimate_selection_work,
    .shape = shape_suppress,
    .run = write_rows,
};
