#include "core/operators/blockwise/packing.h"

#include <string.h>

enum { MAX_SEARCHED_PACKINGS = 16 };

// The float rule gives the same result if a block is split, and each part repeats its scale.
static size_t choose_block_size(const isb_block_parameters *parameters) {
  enum { PER_CHANNEL_BLOCK_SIZE = 128 };
  const size_t stored = (size_t)parameters->block_size;
  if (stored == 0) return PER_CHANNEL_BLOCK_SIZE;
  if (parameters->quantizes_input) return stored;
  size_t size = size_min(stored, ISB_MAX_FLOAT_BLOCK_SIZE);
  while (stored % size != 0) size -= 8;
  return size;
}

void isb_plan_block_packing(const isb_node *node, isobit_backend backend,
                            isb_block_packing *packing) {
  const isb_block_parameters *parameters = node->parameters;
  const isb_block_layout *layout = &packing->layout;
  isb_block_format_spec spec = {layout->bits, choose_block_size(parameters),
                                ISB_DEFAULT_ZERO_POINTS, parameters->quantizes_input};
  if (node->inputs[BLOCK_ZERO_POINTS] || layout->default_zero_point == 0)
    spec.zero_points =
        layout->has_float_zero_points ? ISB_FLOAT_ZERO_POINTS : ISB_INTEGER_ZERO_POINTS;
  isb_block_matmul_kernels_for(backend)->init_format(&spec, &packing->format);
  packing->is_row_major = parameters->transposes_weights;
  packing->weights =
      isb_plan_weights(&(isb_weights_spec){.format = &packing->format.base,
                                           .n = layout->shape.dims[!packing->is_row_major],
                                           .k = layout->shape.dims[packing->is_row_major],
                                           .dtype = ISOBIT_FLOAT32});
}

static size_t get_row_value_bytes(const isb_block_packing *packing) {
  return size_mul(packing->weights.k_blocks, packing->format.word_count * sizeof(uint32_t));
}

// The buffer holds the scales, the zero points and the values of one row of W.
size_t isb_get_block_row_buffer_size(const isb_block_packing *packing) {
  return size_add(size_mul(packing->weights.k_blocks, 2 * sizeof(float)),
                  get_row_value_bytes(packing));
}

// The values between two rows of the tensor.
static size_t get_row_stride(const isb_block_layout *layout) {
  return layout->axis == 1 ? layout->stored_length : layout->inner;
}

// Copies row `index` of W as unsigned values, and pads it with zeros.
static void copy_values(const isb_block_packing *packing, const uint8_t *values, size_t index,
                        uint8_t *row) {
  const isb_block_layout *layout = &packing->layout;
  const size_t k = packing->weights.k, per_byte = 8 / layout->bits, stride = get_row_stride(layout),
               first = packing->is_row_major ? index * stride : index;
  memset(row, 0, get_row_value_bytes(packing));
  if (packing->is_row_major && first % per_byte == 0 && layout->sign_flip == 0) {
    memcpy(row, values + first / per_byte, size_div_up(k, per_byte));
    return;
  }
  const size_t step = packing->is_row_major ? 1 : stride, shift = per_byte - 1;
  for (size_t i = 0; i < k; i++)
    row[i >> shift] |= load_block_value(layout, values, first + i * step) << (i & shift) * 4;
}

// Packs rows [first, first + count) of W. In a row-major tensor, `data->values` starts at the
// first.
static void pack_rows(const isb_block_packing *packing, const isb_packed_weights *weights,
                      const isb_block_data *data, size_t first, size_t count, void *row_buffer) {
  const isb_block_layout *layout = &packing->layout;
  float *scales = row_buffer, *zero_points = scales + weights->k_blocks;
  uint8_t *values = (uint8_t *)(zero_points + weights->k_blocks);
  for (size_t n = first; n < first + count; n++) {
    for (size_t i = 0; i < weights->k_blocks; i++) {
      // [outer][index][inner] is [row][column][0] for axis 1, and [0][row][column] for axis 0.
      size_t indices[4] = {0};
      indices[1 + !packing->is_row_major] = n;
      indices[1 + packing->is_row_major] = i * weights->format->block_size;
      const size_t *at = indices + layout->axis;
      isb_read_block_quantization(layout, data, at[0], at[1], at[2], scales + i, zero_points + i);
    }
    copy_values(packing, data->values, n - first, values);
    isb_pack_weight_row(weights, n, &(isb_weight_row){values, 0, scales, zero_points});
  }
}

void isb_pack_blocks(const isb_block_packing *packing, const isb_packed_weights *weights,
                     const isb_block_data *data, void *row_buffer) {
  pack_rows(packing, weights, data, 0, weights->n, row_buffer);
}

// Reads the values of a row-major tensor from the file, a few rows at a time.
static isobit_status stream_rows(isb_loader *loader, const isb_block_packing *packing,
                                 isb_block_data data, void *row_buffer) {
  enum { CHUNK_BYTES = 1 << 16 };
  const isb_constant *values = packing->sources[BLOCK_VALUES];
  // An even number of rows is a whole number of bytes.
  const size_t pair_bytes = get_row_stride(&packing->layout) * (packing->layout.bits / 4),
               pair_count = size_max(CHUNK_BYTES / pair_bytes, 1),
               chunk_bytes = size_min(pair_count * pair_bytes, values->size),
               n = packing->weights.n;
  uint8_t *chunk = isb_heap_allocate(&loader->temporary, 1, chunk_bytes);
  REQUIRE_MEMORY(loader->error, chunk);
  data.values = chunk;
  for (size_t row = 0, offset = 0; row < n; row += 2 * pair_count, offset += chunk_bytes) {
    isb_constant_read(loader, values, offset, chunk, size_min(chunk_bytes, values->size - offset));
    pack_rows(packing, &packing->weights, &data, row, size_min(2 * pair_count, n - row),
              row_buffer);
  }
  return ISOBIT_OK;
}

static isobit_status fill_weights(isb_loader *loader, void *argument) {
  const isb_block_packing *packing = argument;
  isb_constant *const *sources = packing->sources;
  void *row_buffer =
      isb_heap_allocate(&loader->temporary, 1, isb_get_block_row_buffer_size(packing));
  REQUIRE_MEMORY(loader->error, row_buffer);
  const size_t first_loaded = packing->is_row_major ? BLOCK_SCALES : BLOCK_VALUES;
  const size_t source_count = sources[BLOCK_ZERO_POINTS] ? BLOCK_OPERAND : BLOCK_ZERO_POINTS;
  for (size_t i = first_loaded; i < source_count; i++)
    ISB_TRY(isb_constant_load(loader, sources[i]));
  const isb_block_data data = {
      sources[BLOCK_VALUES]->data, sources[BLOCK_SCALES]->data,
      sources[BLOCK_ZERO_POINTS] ? sources[BLOCK_ZERO_POINTS]->data : NULL};
  if (packing->is_row_major) {
    ISB_TRY(stream_rows(loader, packing, data, row_buffer));
  } else {
    isb_pack_blocks(packing, &packing->weights, &data, row_buffer);
  }
  for (size_t i = first_loaded; i < source_count; i++) isb_constant_unload(loader, sources[i]);
  return ISOBIT_OK;
}

bool isb_has_constant_blocks(const isb_loader *loader, const isb_node *node) {
  for (size_t i = 0; i < BLOCK_OPERAND; i++) {
    if (node->inputs[i] && !is_constant(node->inputs[i])) return false;
  }
  return !loader->is_load_time_evaluation;
}

static isb_constant *get_source(const isb_node *node, size_t index) {
  return node->inputs[index] ? node->inputs[index]->constant : NULL;
}

isb_block_packing *isb_find_block_packing(const isb_node *node, const isb_block_layout *layout,
                                          bool is_for_matmul) {
  const isb_block_parameters *parameters = node->parameters;
  isb_block_packing *packing = get_source(node, BLOCK_VALUES)->block_packings;
  for (size_t i = 0; packing && i < MAX_SEARCHED_PACKINGS; packing = packing->next, i++) {
    const bool suits_matmul =
        packing->is_row_major == (parameters->transposes_weights != 0) &&
        packing->format.spec.quantizes_lhs == (parameters->quantizes_input != 0);
    if ((suits_matmul || !is_for_matmul) && memcmp(&packing->layout, layout, sizeof *layout) == 0 &&
        packing->sources[BLOCK_SCALES] == get_source(node, BLOCK_SCALES) &&
        packing->sources[BLOCK_ZERO_POINTS] == get_source(node, BLOCK_ZERO_POINTS))
      return packing;
  }
  return NULL;
}

isobit_status isb_share_block_packing(isb_loader *loader, const isb_node *node,
                                      isb_block_packing **shared) {
  isb_block_layout layout;
  ISB_TRY(isb_get_node_block_layout(node, &layout, loader->error));
  *shared = isb_find_block_packing(node, &layout, true);
  if (*shared) return ISOBIT_OK;
  isb_block_packing *packing = *shared = isb_heap_allocate(loader->heap, 1, sizeof *packing);
  REQUIRE_MEMORY(loader->error, packing);
  packing->layout = layout;
  isb_plan_block_packing(node, loader->graph->context.backend, packing);
  for (size_t i = 0; i < BLOCK_OPERAND; i++) packing->sources[i] = get_source(node, i);
  packing->next = packing->sources[BLOCK_VALUES]->block_packings;
  packing->sources[BLOCK_VALUES]->block_packings = packing;
  return isb_loader_defer(loader, packing->weights.size, &packing->weights.memory, fill_weights,
                          packing);
}
