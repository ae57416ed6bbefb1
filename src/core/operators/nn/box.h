// Bounding boxes, for non-maximum suppression.
#ifndef ISB_CORE_OPERATORS_NN_BOX_H_
#define ISB_CORE_OPERATORS_NN_BOX_H_

#include <stddef.h>

typedef struct isb_box {
  float low[2], high[2];  // The corners, each as y and x.
} isb_box;

// Intersection over union.
static inline float compute_iou(const isb_box *a, const isb_box *b) {
  float area_a = 1, area_b = 1, intersection = 1;
  for (size_t i = 0; i < 2; i++) {
    const float side = (b->high[i] < a->high[i] ? b->high[i] : a->high[i]) -
                       (a->low[i] < b->low[i] ? b->low[i] : a->low[i]);
    intersection *= side < 0 ? 0 : side;
    area_a *= a->high[i] - a->low[i];
    area_b *= b->high[i] - b->low[i];
  }
  return area_a <= 0 || area_b <= 0 ? 0 : intersection / (area_a + area_b - intersection);
}

#endif  // ISB_CORE_OPERATORS_NN_BOX_H_
