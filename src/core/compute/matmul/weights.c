#include "core/compute/matmul/weights.h"

#include <string.h>

#include "core/base/context.h"

enum { MAX_CACHED_EXPANSION_BYTES = 1 << 16 };

isb_packed_weights isb_plan_weights(const isb_weights_spec *spec) {
  const isb_weight_format *format = spec->format;
  isb_packed_weights weights = {.format = format,
                                .n = spec->n,
                                .k = spec->k,
                                .dtype = spec->dtype,
                                .quantization = spec->quantization,
                                .k_blocks = size_div_up(spec->k, format->block_size),
                                .panel_count = size_div_up(spec->n, format->nr)};
  weights.panel_size =
      size_add(format->panel_header_bytes, size_mul(weights.k_blocks, format->rhs_block_bytes));
  weights.size = format->get_packed_size(&weights);
  const size_t expanded_size =
      size_mul(weights.panel_count, size_mul(weights.k_blocks, format->expanded_block_bytes));
  if (format->expand_rhs && (spec->always_expands || expanded_size <= MAX_CACHED_EXPANSION_BYTES)) {
    weights.expanded_offset = size_round_up(weights.size, ISB_ALIGNMENT);
    weights.size = size_add(weights.expanded_offset, expanded_size);
  }
  return weights;
}

void isb_pack_weight_row(const isb_packed_weights *weights, size_t index,
                         const isb_weight_row *row) {
  const isb_weight_format *format = weights->format;
  const size_t last = weights->panel_count - 1, last_start = get_first_column(weights, last);
  // Unused lanes are multiplied too, and subnormal garbage in them would be slow.
  if (index == 0 && weights->n < format->nr) memset(weights->memory, 0, weights->panel_size);
  // Where the last panel overlaps the one before it, a row belongs to both.
  if (index < last * format->nr)
    format->pack_rhs(weights, index / format->nr, index % format->nr, row);
  if (index >= last_start) format->pack_rhs(weights, last, index - last_start, row);
  if (index + 1 < weights->n || !weights->expanded_offset) return;
  for (size_t i = 0; i < weights->panel_count; i++) {
    const isb_panel panel = get_panel(weights, i);
    format->expand_rhs(&panel, get_expanded_panel(weights, i, 0));
  }
}

void isb_read_weight_row(const isb_packed_weights *weights, size_t index, size_t first,
                         size_t count, void *values) {
  const size_t panel = index / weights->format->nr;
  weights->format->dequantize_row(weights, panel, index - get_first_column(weights, panel), first,
                                  count, values);
}
