// RHS packing for the formats with int32 accumulators. Weights are stored as int8, in the lane
// order of block_slot. A panel header, if there is one, holds the zero points in the layout of one
// K block.
#include "core/kernels/fixed/channels.h"
#include "core/kernels/matmul/loops.h"

// Value i of K block b of a row is at first[b * kr * BLOCK + i * stride].
typedef struct lane_layout {
  uint8_t *first;
  size_t stride;
} lane_layout;

static lane_layout find_lane(const isb_packed_weights *weights, size_t panel, size_t lane) {
  uint8_t *block = get_panel_block(weights, panel, 0);
  const size_t slot = block_slot(VLANES, lane), kr = weights->format->kr;
  if (PLANAR_PAIRS && kr == 2) return (lane_layout){block + slot / VLANES * VLANES + slot, VLANES};
  return (lane_layout){block + slot * kr, 1};
}

// XOR with this converts between the weights' type and int8.
static uint8_t get_xor_mask(const isb_packed_weights *weights) {
  return weights->dtype == ISOBIT_UINT8 ? 0x80 : 0;
}

static int32_t reduce_lanes(vi32 partial, uint32_t tail) {
  int32_t lanes[VLANES];
  vi32_store(lanes, partial);
  for (size_t i = 0; i < VLANES; i++) tail += (uint32_t)lanes[i];
  return (int32_t)tail;
}

static isb_weight_sums sum_row(const isb_weight_row *row, bool is_unsigned, size_t count) {
  const uint8_t *values = row->values;
  const vpair ones = vpair_as_stored(vi16_splat(1));
  const vi16 zero_point = vi16_splat((int16_t)row->zero_point);
  vi32 all = vi32_zero(), positive = vi32_zero();
  ISB_NO_UNROLL for (; count >= BLOCK; count -= BLOCK, values += BLOCK) {
    const vi16 weights = vi16_sub(load_quantized(values, is_unsigned), zero_point);
    all = vi32_dot(all, vpair_as_stored(weights), ones);
    positive = vi32_dot(positive, vpair_as_stored(vi16_max(weights, vi16_splat(0))), ones);
  }
  int32_t tail = 0, positive_tail = 0;
  ISB_NO_UNROLL for (size_t i = 0; i < count; i++) {
    const int32_t weight = (is_unsigned ? values[i] : (int8_t)values[i]) - row->zero_point;
    tail += weight;
    positive_tail += weight > 0 ? weight : 0;
  }
  return (isb_weight_sums){reduce_lanes(all, (uint32_t)tail),
                           reduce_lanes(positive, (uint32_t)positive_tail)};
}

// Packs the whole K blocks of a lane with a stride of 1, and returns how many values they hold.
ISB_INLINE size_t pack_whole_blocks(uint8_t *to, const uint8_t *values, size_t k, uint8_t mask,
                                    size_t kr) {
  const size_t whole = k - k % kr;
  for (size_t i = 0; i < whole; i += kr, to += kr * BLOCK) {
    uint32_t bytes = 0;
    memcpy(&bytes, values + i, kr);
    bytes ^= mask * 0x01010101U;
    memcpy(to, &bytes, kr);
  }
  return whole;
}

size_t MATMUL(get_integer_packed_size)(const isb_packed_weights *weights) {
  return size_add(size_mul(weights->panel_count, weights->panel_size),
                  size_mul(weights->n, sizeof(isb_weight_sums)));
}

void MATMUL(pack_integer_row)(const isb_packed_weights *weights, size_t panel, size_t lane,
                              const isb_weight_row *row) {
  const lane_layout layout = find_lane(weights, panel, lane);
  const size_t kr = weights->format->kr, k = weights->k, block_bytes = kr * BLOCK;
  const uint8_t *values = row->values;
  const uint8_t mask = get_xor_mask(weights), zero_point = (uint8_t)row->zero_point ^ mask;
  size_t done = 0;
  if (kr == 4) done = pack_whole_blocks(layout.first, values, k, mask, 4);
  if (kr == 2 && !PLANAR_PAIRS) done = pack_whole_blocks(layout.first, values, k, mask, 2);
  for (size_t offset = 0; offset < kr; offset++) {
    uint8_t *to = layout.first + offset * layout.stride;
    if (weights->format->panel_header_bytes) *(to - block_bytes) = zero_point;
    to += done * BLOCK;
    size_t i = done + offset;
    for (; i < k; i += kr, to += block_bytes) *to = values[i] ^ mask;
    // A partial last block gets zero weights, since the LHS is undefined there.
    if (i < weights->k_blocks * kr) *to = zero_point;
  }
  get_weight_sums(weights)[get_first_column(weights, panel) + lane] =
      sum_row(row, weights->dtype == ISOBIT_UINT8, k);
}

void MATMUL(unpack_integer_row)(const isb_packed_weights *weights, size_t panel, size_t lane,
                                size_t first, size_t count, void *values) {
  const lane_layout layout = find_lane(weights, panel, lane);
  const size_t kr = weights->format->kr;
  const uint8_t mask = get_xor_mask(weights);
  uint8_t *to = values;
  ISB_NO_UNROLL for (size_t i = first; i < first + count; i++) {
    const size_t offset = i & (kr - 1);
    *to++ = layout.first[(i - offset) * BLOCK + offset * layout.stride] ^ mask;
  }
}
