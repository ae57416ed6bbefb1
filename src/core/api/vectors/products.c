#include <string.h>

#include "core/api/region.h"
#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/float_env.h"
#include "core/base/size.h"
#include "core/compute/matmul/unpacked.h"
#include "core/compute/rank.h"
#include "core/compute/reduction.h"
#include "isobit/vectors.h"

// For a[rows][depth] and b[depth][columns], which give an output of `output_size` bytes.
static isobit_status check_product(const char *name, const isobit_context *context,
                                   isobit_context *resolved, const isb_unpacked_gemm *product,
                                   size_t output_size, isobit_error *error) {
  ISB_TRY(isb_context_resolve(context, resolved, error));
  if (product->dtype != ISOBIT_FLOAT32 && product->dtype != ISOBIT_INT8) {
    return isb_fail(error, ISOBIT_ERROR_TYPE, "%s: the inputs are %s, but must be float32 or int8",
                    name, isb_describe_dtype(product->dtype));
  }
  const size_t line_size = size_mul(product->k, isobit_dtype_size(product->dtype));
  const isb_region inputs[] = {{product->a, 1, size_mul(product->m, line_size), 0},
                               {product->b, 1, size_mul(product->n, line_size), 0}};
  return isb_check_two_inputs(name, inputs, &(isb_region){product->y, 1, output_size, 0}, error);
}

static size_t dot_size(isobit_dtype dtype) {
  return dtype == ISOBIT_INT8 ? sizeof(int64_t) : sizeof(float);
}

isobit_status isobit_dot(const isobit_context *context, isobit_dtype dtype, const void *table,
                         size_t rows, size_t length, const void *vector, void *results,
                         isobit_error *error) {
  const isb_unpacked_gemm product = {dtype, rows, length, 1, table, vector, .y = results};
  const size_t size = size_mul(rows, dot_size(dtype));
  isobit_context resolved;
  ISB_TRY(check_product("dot", context, &resolved, &product, size, error));
  if (length) {
    isb_dot_rows(&resolved, dtype, table, rows, length, vector, results);
  } else if (size) {
    memset(results, 0, size);
  }
  return ISOBIT_OK;
}

isobit_status isobit_matmul(const isobit_context *context, isobit_dtype dtype, const void *a,
                            const void *b, void *output, size_t rows, size_t depth, size_t columns,
                            isobit_error *error) {
  enum { DEEPEST_EXACT = INT32_MAX / (INT8_MIN * INT8_MIN) };
  const isb_unpacked_gemm product = {dtype, rows, depth, columns, a, b, output, depth, columns, 1};
  const size_t size = size_mul(size_mul(rows, columns), sizeof(int32_t));
  isobit_context resolved;
  ISB_TRY(check_product("matmul", context, &resolved, &product, size, error));
  if (dtype == ISOBIT_INT8 && depth > DEEPEST_EXACT) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT,
                    "matmul: a sum of %zu int8 products may not fit int32; the limit is %d", depth,
                    DEEPEST_EXACT);
  }
  if (size == 0) return ISOBIT_OK;
  if (depth == 0) {
    memset(output, 0, size);
    return ISOBIT_OK;
  }
  void *scratch =
      isb_allocate(&resolved, isb_get_unpacked_gemm_scratch_size(&resolved, &product), error);
  if (!scratch) return ISOBIT_ERROR_MEMORY;
  isb_run_unpacked_gemm(&resolved, &product, scratch);
  isb_release(&resolved, scratch);
  return ISOBIT_OK;
}

// Widening a subnormal needs the default environment too.
static void write_matches(isobit_dtype dtype, const void *scores, const size_t *indices,
                          isobit_match *matches, size_t k) {
  const isb_float_env callers = isb_float_env_enter();
  for (size_t i = 0; i < k; i++) {
    const size_t index = indices[i];
    matches[i] =
        (isobit_match){index, dtype == ISOBIT_INT8 ? (double)((const int64_t *)scores)[index]
                                                   : ((const float *)scores)[index]};
  }
  isb_float_env_leave(callers);
}

isobit_status isobit_search(const isobit_context *context, isobit_dtype dtype, const void *table,
                            size_t rows, size_t length, const void *query, isobit_match *matches,
                            size_t k, isobit_error *error) {
  const isb_unpacked_gemm product = {dtype, rows, length, 1, table, query, .y = matches};
  isobit_context resolved;
  ISB_TRY(
      check_product("search", context, &resolved, &product, size_mul(k, sizeof *matches), error));
  if (k > rows) {
    return isb_fail(error, ISOBIT_ERROR_SHAPE, "search: k is %zu, but there are only %zu rows", k,
                    rows);
  }
  if (k == 0) return ISOBIT_OK;
  const size_t indices_size = size_round_up(k * sizeof(size_t), ISB_ALIGNMENT);
  size_t *indices =
      isb_allocate(&resolved, size_add(indices_size, size_mul(rows, dot_size(dtype))), error);
  if (!indices) return ISOBIT_ERROR_MEMORY;
  void *scores = (char *)indices + indices_size;
  if (length) isb_dot_rows(&resolved, dtype, table, rows, length, query, scores);
  isb_top_k(dtype == ISOBIT_INT8 ? ISOBIT_INT64 : ISOBIT_FLOAT32, scores, rows, indices, k);
  write_matches(dtype, scores, indices, matches, k);
  isb_release(&resolved, indices);
  return ISOBIT_OK;
}
