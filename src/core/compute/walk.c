#include "core/compute/walk.h"

void isb_walk_add(isb_walk *walk, struct isb_walk_axis axis) {
  if (axis.count == 1) return;
  struct isb_walk_axis *last = &walk->axes[walk->rank ? walk->rank - 1 : 0];
  bool is_contiguous = walk->rank > 0;
  for (size_t i = 0; is_contiguous && i < ISB_MAX_OPERANDS; i++) {
    is_contiguous = axis.strides[i] == last->count * last->strides[i];
  }
  if (is_contiguous) {
    last->count *= axis.count;
  } else {
    walk->axes[walk->rank++] = axis;
  }
}

void isb_walk_finish(isb_walk *walk) {
  while (walk->rank < 2) walk->axes[walk->rank++] = (struct isb_walk_axis){.count = 1};
}

size_t isb_walk_rows(const isb_walk *walk) {
  size_t rows = 1;
  for (size_t i = 1; i < walk->rank; i++) rows *= walk->axes[i].count;
  return rows;
}

void isb_walk_locate(const isb_walk *walk, size_t row, size_t offsets[ISB_MAX_OPERANDS]) {
  for (size_t i = 0; i < ISB_MAX_OPERANDS; i++) offsets[i] = 0;
  for (const struct isb_walk_axis *axis = walk->axes + 1; row > 0; axis++) {
    for (size_t i = 0; i < ISB_MAX_OPERANDS; i++)
      offsets[i] += row % axis->count * axis->strides[i];
    row /= axis->count;
  }
}
