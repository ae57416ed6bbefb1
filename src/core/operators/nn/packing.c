#include "core/operators/nn/packing.h"

#include <string.h>

#include "core/operators/shape/transpose.h"

enum { MAX_SEARCHED_PACKINGS = 16 };

static int32_t get_zero_point(const isb_packing *packing, size_t row) {
  if (packing->tensor->dtype == ISOBIT_FLOAT32) return 0;
  return packing->zero_points[row % packing->zero_point_count];
}

// Whether all zero points are known to be 0 for int8, or 128 for uint8.
static bool is_symmetric(const isb_packing *packing, isobit_dtype dtype) {
  for (size_t i = 0; packing->zero_points && i < packing->zero_point_count; i++) {
    if (get_zero_point(packing, i) != (dtype == ISOBIT_UINT8 ? 128 : 0)) return false;
  }
  return packing->zero_points != NULL;
}

// The only place that maps types to weight formats.
static const isb_weight_format *select_format(const isb_matmul_kernels *kernels,
                                              const isb_packing *packing, isobit_dtype stored_dtype,
                                              isobit_dtype weights_dtype) {
  if (stored_dtype == ISOBIT_FLOAT32) return kernels->float32;
  if (stored_dtype == ISOBIT_FLOAT16) return kernels->float16;
  if (weights_dtype == ISOBIT_FLOAT32) return kernels->weight_only_8bit;
  if (!is_symmetric(packing, stored_dtype)) return kernels->i16dot_asymmetric;
  if (packing->view.is_depthwise) return kernels->i16dot;
  // isb_share_packing lifts this for a constant whose values cannot overflow.
  const isb_weight_format *fastest = kernels->get_fastest_symmetric();
  return fastest->overflow_fallback ? fastest->overflow_fallback : fastest;
}

static void plan_weights(isb_packing *packing, const isb_weight_format *format,
                         isobit_dtype dtype) {
  packing->weights =
      isb_plan_weights(&(isb_weights_spec){.format = format,
                                           .n = packing->view.n,
                                           .k = packing->view.k,
                                           .dtype = dtype,
                                           .quantization = packing->tensor->quantization,
                                           .always_expands = packing->view.is_depthwise});
}

isobit_status isb_plan_packing(isb_packing *packing, isobit_dtype input_dtype,
                               isobit_dtype weights_dtype, isobit_backend backend,
                               isobit_error *error) {
  const isb_tensor *tensor = packing->tensor;
  isb_weight_view *view = &packing->view;
  if (!view->channels) view->channels = view->n;
  REQUIRE(error,
          tensor->dtype == ISOBIT_FLOAT32 || tensor->scale_count <= 1 ||
              (tensor->scale_count == view->channels && tensor->scale_axis == view->channel_axis),
          "weights have %zu scales on axis %zu, but need 1, or one per output channel (%zu on axis "
          "%zu)",
          tensor->scale_count, tensor->scale_axis, view->channels, view->channel_axis);
  REQUIRE(
      error, size_mul(view->n, view->k) <= ISB_MAX_TENSOR_BYTES,
      "the weight matrix of %zu x %zu, with strides and dilations expanded, exceeds %zu elements",
      view->n, view->k, (size_t)ISB_MAX_TENSOR_BYTES);
  if (packing->zero_point_count == 0) {
    packing->zero_points =
        tensor->zero_points ? tensor->zero_points : &tensor->quantization.zero_point;
    packing->zero_point_count = tensor->zero_points ? tensor->scale_count : 1;
  }
  if (packing->zero_point_count != 1 && packing->zero_point_count != view->channels)
    REFUSE(error, "weights have %zu zero points, but need 1, or one per output channel (%zu)",
           packing->zero_point_count, view->channels);
  // Old converters labeled the int8 weights of hybrid layers as uint8.
  const bool is_hybrid = input_dtype == ISOBIT_FLOAT32 && weights_dtype != ISOBIT_FLOAT32;
  const isobit_dtype dtype = is_hybrid ? ISOBIT_INT8 : tensor->dtype;
  for (size_t i = 0; is_hybrid && i < packing->zero_point_count; i++) {
    if (packing->zero_points[i] != 0)
      REFUSE(error,
             "weights have zero point %d, but those of a hybrid layer must have a zero point of 0",
             (int)packing->zero_points[i]);
  }
  plan_weights(packing,
               select_format(isb_matmul_kernels_for(backend), packing, dtype, weights_dtype),
               dtype);
  return ISOBIT_OK;
}

ISB_INLINE void copy_elements(char *to, const char *from, size_t stride, size_t count,
                              size_t size) {
  for (size_t i = 0; i < count; i++) memcpy(to + i * size, from + i * stride * size, size);
}

// The common sizes are constants, so that their memcpy is inlined.
void isb_copy_strided(char *to, const char *from, size_t stride, size_t count, size_t size) {
  if (size == 1) {
    copy_elements(to, from, stride, count, 1);
  } else if (size == sizeof(uint16_t)) {
    copy_elements(to, from, stride, count, sizeof(uint16_t));
  } else if (size == sizeof(float)) {
    copy_elements(to, from, stride, count, sizeof(float));
  } else {
    copy_elements(to, from, stride, count, size);
  }
}

void isb_gather_transposed_row(const isb_weight_view *view, const char *tensor, size_t size,
                               size_t index, char *row) {
  isb_copy_strided(row, tensor + index * size, view->n, view->k, size);
}

static void pack_row(const isb_packing *packing, size_t index, const char *values) {
  isb_pack_weight_row(
      &packing->weights, index,
      &(isb_weight_row){.values = values, .zero_point = get_zero_point(packing, index)});
}

void isb_pack_tensor(const isb_packing *packing, const char *values, char *row_buffer) {
  const isb_weight_view *view = &packing->view;
  const size_t size = get_source_row_size(packing);
  for (size_t i = 0; i < view->n; i++) {
    if (view->gather_row) {
      memset(row_buffer, get_zero_point(packing, i), size);
      view->gather_row(view, values, size / view->k, i, row_buffer);
    }
    pack_row(packing, i, view->gather_row ? row_buffer : values + i * size);
  }
}

// A row-major tensor is streamed from the file, a few rows at a time.
static isobit_status fill_weights(isb_loader *loader, void *argument) {
  enum { CHUNK_BYTES = 1 << 14 };
  const isb_packing *packing = argument;
  isb_constant *constant = packing->tensor->constant;
  const size_t size = get_source_row_size(packing), chunk_rows = size_max(CHUNK_BYTES / size, 1),
               n = packing->view.n;
  char *buffer = isb_heap_allocate(&loader->temporary, size_min(chunk_rows, n), size);
  REQUIRE_MEMORY(loader->error, buffer);
  if (packing->view.gather_row) {
    ISB_TRY(isb_constant_load(loader, constant));
    isb_pack_tensor(packing, constant->data, buffer);
    isb_constant_unload(loader, constant);
    return ISOBIT_OK;
  }
  for (size_t i = 0; i < n; i++) {
    if (i % chunk_rows == 0)
      isb_constant_read(loader, constant, i * size, buffer, size_min(chunk_rows, n - i) * size);
    pack_row(packing, i, buffer + i % chunk_rows * size);
  }
  return ISOBIT_OK;
}

static void restore_constant(const isb_packing *packing, void *data) {
  isb_read_packed_table(&(isb_packed_table){.weights = &packing->weights}, 0,
                        packing->view.n * packing->view.k, data);
}

// Weight-only packings of one constant may differ in the quantization of their tensors alone.
static bool are_equal_packings(const isb_packing *a, const isb_packing *b) {
  const isb_packed_weights *x = &a->weights, *y = &b->weights;
  return memcmp(&a->view, &b->view, sizeof a->view) == 0 && x->dtype == y->dtype &&
         has_float_accumulators(x) == has_float_accumulators(y) &&
         (!has_float_accumulators(x) || isb_is_float(x->dtype) || a->tensor == b->tensor) &&
         a->zero_point_count == b->zero_point_count &&
         memcmp(a->zero_points, b->zero_points, a->zero_point_count * sizeof(int32_t)) == 0;
}

// Whether one K block could hold the type's minimum twice. With a `gather_row` any two values may
// share a block, and otherwise only values that are less than kr apart.
static bool may_have_min_pair(isb_loader *loader, const isb_packing *packing, size_t kr) {
  const isb_constant *constant = packing->tensor->constant;
  const size_t min_distance = packing->view.gather_row ? constant->size : kr;
  const uint8_t min = (uint8_t)get_dtype_min(packing->weights.dtype);
  uint8_t chunk[1 << 12];
  for (size_t start = 0, next_allowed = 0; start < constant->size; start += sizeof chunk) {
    const size_t size = size_min(sizeof chunk, constant->size - start);
    isb_constant_read(loader, constant, start, chunk, size);
    for (const uint8_t *found = memchr(chunk, min, size); found;
         found = memchr(found + 1, min, size - (size_t)(found + 1 - chunk))) {
      const size_t offset = start + (size_t)(found - chunk);
      if (offset < next_allowed) return true;
      next_allowed = offset + min_distance;
    }
  }
  return false;
}

// Replaces an overflow fallback with the fastest format, if the constant's values allow that.
static void upgrade_format(isb_loader *loader, isb_packing *packing) {
  const isb_weight_format *fastest =
      isb_matmul_kernels_for(loader->graph->context.backend)->get_fastest_symmetric();
  if (packing->weights.format == fastest->overflow_fallback && !packing->view.is_depthwise &&
      !may_have_min_pair(loader, packing, fastest->kr))
    plan_weights(packing, fastest, packing->weights.dtype);
}

static bool is_matrix_view(const isb_weight_view *view) {
  return !view->gather_row || view->gather_row == isb_gather_transposed_row;
}

// Returns the constant matrix of which `tensor` is the folded transpose, or NULL.
static const isb_tensor *find_transpose_source(const isb_tensor *tensor) {
  const isb_node *node = tensor->producer;
  if (!node || node->op != &isb_op_permute || !node->is_folded || tensor->scale_count > 0)
    return NULL;
  const isb_list *order = &((const isb_permutation *)node->parameters)->order;
  const bool swaps_axes = order->count == 0 || (order->count == 2 && order->items[0] == 1);
  return swaps_axes && node->inputs[0]->shape.rank == 2 ? node->inputs[0] : NULL;
}

isobit_status isb_share_packing(isb_loader *loader, const isb_packing *requested,
                                isb_packing **shared) {
  isb_packing key = *requested;
  // A folded transpose is packed from its source, so that the users of either find the packing.
  const isb_tensor *source = find_transpose_source(key.tensor);
  // The source of float32 weights may have another shape than they have.
  if (source && is_matrix_view(&key.view) &&
      source->shape.dims[0] == (key.view.gather_row ? key.view.n : key.view.k)) {
    key.tensor = source;
    key.view.gather_row = key.view.gather_row ? NULL : isb_gather_transposed_row;
  }
  isb_constant *constant = key.tensor->constant;
  *shared = constant->packings;
  for (size_t i = 0; *shared && i < MAX_SEARCHED_PACKINGS; *shared = (*shared)->next, i++) {
    if (are_equal_packings(*shared, &key)) return ISOBIT_OK;
  }
  isb_packing *packing = *shared = isb_heap_allocate(loader->heap, 1, sizeof *packing);
  REQUIRE_MEMORY(loader->error, packing);
  *packing = key;
  // Only the first packing scans the constant, so that a file cannot cause repeated scans.
  if (!constant->packings) upgrade_format(loader, packing);
  packing->next = constant->packings;
  constant->packings = packing;
  if (!packing->view.gather_row) {
    constant->restore = restore_constant;
    constant->restored_from = packing;
  }
  return isb_loader_defer(loader, packing->weights.size, &packing->weights.memory, fill_weights,
                          packing);
}

// Searches the packings of `stored`, which is `tensor` or the constant that it converts.
// `is_transposed` says that the table is the transpose of the matrix `tensor`.
static bool search_packings(const isb_tensor *tensor, const isb_tensor *stored, bool is_transposed,
                            isb_packed_table *table) {
  const isb_packing *packing = stored->constant->packings;
  for (size_t i = 0; packing && i < MAX_SEARCHED_PACKINGS; packing = packing->next, i++) {
    const isb_weight_view *view = &packing->view;
    const size_t row_count = view->gather_row ? view->k : view->n;
    // Tensors of several types and shapes may share a constant.
    if (!is_matrix_view(view) || packing->tensor->dtype != stored->dtype ||
        view->n * view->k != isb_shape_count(&tensor->shape) ||
        (is_transposed && row_count != tensor->shape.dims[0]))
      continue;
    *table = (isb_packed_table){&packing->weights, (view->gather_row != NULL) != is_transposed,
                                stored != tensor ? &stored->quantization : NULL};
    return true;
  }
  return false;
}

static bool find_packing(const isb_tensor *tensor, bool is_transposed, isb_packed_table *table) {
  const isb_tensor *quantized = tensor->constant->quantized;
  return search_packings(tensor, tensor, is_transposed, table) ||
         (quantized && search_packings(tensor, quantized, is_transposed, table));
}

bool isb_find_packed_table(const isb_tensor *tensor, isb_packed_table *table) {
  if (!is_constant(tensor)) return false;
  const isb_tensor *source = find_transpose_source(tensor);
  return find_packing(tensor, false, table) || (source && find_packing(source, true, table));
}

// Dequantizes in place, from the last value, since a float32 is wider than its 8-bit source.
static void dequantize_values(const isb_packed_table *table, void *values, size_t count) {
  const uint8_t *quantized = values, flip = get_sign_flip(table->weights->dtype);
  const int32_t zero_point = table->quantization->zero_point + flip;
  for (size_t i = count; i-- > 0;)
    ((float *)values)[i] = (float)((quantized[i] ^ flip) - zero_point) * table->quantization->scale;
}

static void widen_values(char *values, size_t count) {
  for (size_t i = count; i-- > 0;) {
    uint16_t narrow;
    memcpy(&narrow, values + i * sizeof narrow, sizeof narrow);
    const uint32_t wide = isb_widen_float16(narrow);
    memcpy(values + i * sizeof wide, &wide, sizeof wide);
  }
}

void isb_read_packed_table(const isb_packed_table *table, size_t first, size_t count,
                           void *values) {
  const isb_packed_weights *weights = table->weights;
  const size_t n = weights->n, k = weights->k, size = isobit_dtype_size(weights->dtype);
  char *to = values;
  for (size_t i = first, run; i < first + count; i += run, to += run * size) {
    if (table->is_transposed) {
      run = 1;
      isb_read_weight_row(weights, i % n, i / n, run, to);
    } else {
      run = size_min(k - i % k, first + count - i);
      isb_read_weight_row(weights, i / k, i % k, run, to);
    }
  }
  if (!table->quantization) return;
  if (weights->dtype == ISOBIT_FLOAT16) {
    widen_values(values, count);
  } else {
    dequantize_values(table, values, count);
  }
}
