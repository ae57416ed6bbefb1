#include "core/api/region.h"
#include "core/base/error.h"
#include "core/base/size.h"
#include "core/compute/rank.h"
#include "isobit/image.h"

isobit_status isobit_top_k(isobit_dtype dtype, const void *values, size_t count, size_t *indices,
                           size_t k, isobit_error *error) {
  const char *name = "top_k";
  if (!isobit_dtype_size(dtype)) {
    return isb_fail(error, ISOBIT_ERROR_TYPE, "%s: there is no type %d", name, (int)dtype);
  }
  if (k > count) {
    return isb_fail(error, ISOBIT_ERROR_SHAPE, "%s: k is %zu, but there are only %zu values", name,
                    k, count);
  }
  const isb_region input = {values, 1, size_mul(count, isobit_dtype_size(dtype)), 0};
  const isb_region output = {indices, 1, size_mul(k, sizeof *indices), 0};
  ISB_TRY(isb_check_region(name, "the input", &input, error));
  ISB_TRY(isb_check_region(name, "the output", &output, error));
  ISB_TRY(isb_check_no_overlap(name, "the input and the output", &input, &output, error));
  isb_top_k(dtype, values, count, indices, k);
  return ISOBIT_OK;
}
