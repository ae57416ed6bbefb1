#include "core/api/region.h"
#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/broadcast.h"
#include "core/compute/rows.h"
#include "core/kernels/binary/kernels.h"
#include "isobit/vectors.h"

static const struct {
  const char *name;
  isb_binary operation;
} operations[] = {{"add", ISB_ADD},
                  {"sub", ISB_SUB},
                  {"mul", ISB_MUL},
                  {"div", ISB_DIV},
                  {"minimum", ISB_IEEE_MINIMUM},
                  {"maximum", ISB_IEEE_MAXIMUM}};

static isobit_status read_shape(const char *name, const isobit_value *value, isb_shape *shape,
                                isobit_error *error) {
  ISB_TRY(isb_check_rank(value->rank, error));
  if (value->rank) ISB_TRY(isb_require(name, "the shape", value->shape, error));
  *shape = (isb_shape){0};
  for (size_t i = 0; i < value->rank; i++) isb_shape_append(shape, value->shape[i]);
  return ISOBIT_OK;
}

static isobit_status fail_shapes(const char *name, const isb_shape shapes[2], size_t count,
                                 isobit_error *error) {
  char texts[2][ISB_MAX_RANK * 24];
  for (size_t i = 0; i < 2; i++) {
    isb_text text = isb_make_text(texts[i], sizeof texts[i]);
    isb_shape_print(&text, &shapes[i]);
  }
  return isb_fail(error, ISOBIT_ERROR_SHAPE,
                  "%s: the shapes %s and %s do not broadcast to the output's %zu values", name,
                  texts[0], texts[1], count);
}

isobit_status isobit_binary(const isobit_context *context, isobit_arithmetic operation,
                            const isobit_value *a, const isobit_value *b, float *output,
                            size_t count, isobit_error *error) {
  const size_t index = (size_t)operation - ISOBIT_ARITHMETIC_ADD;
  if (index >= ISB_COUNT_OF(operations))
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "operation is %d; it must be an isobit_arithmetic from 1 to %zu",
                    (int)operation, ISB_COUNT_OF(operations));
  const char *name = operations[index].name;
  isobit_context resolved;
  ISB_TRY(isb_context_resolve(context, &resolved, error));
  ISB_TRY(isb_require(name, "an input", a ? b : a, error));
  if (a->dtype != ISOBIT_FLOAT32 || b->dtype != ISOBIT_FLOAT32) {
    return isb_fail(error, ISOBIT_ERROR_TYPE, "%s: a is %s and b is %s, but both must be float32",
                    name, isb_describe_dtype(a->dtype), isb_describe_dtype(b->dtype));
  }
  const void *const data[] = {a->data, b->data};
  isb_shape shapes[2];
  ISB_TRY(read_shape(name, a, &shapes[0], error));
  ISB_TRY(read_shape(name, b, &shapes[1], error));
  isb_shape shape = shapes[0];
  if (!isb_shape_broadcast(&shape, &shapes[1]) || isb_shape_count(&shape) != count)
    return fail_shapes(name, shapes, count, error);
  for (size_t i = 0; i < 2; i++) {
    const isb_region input = {data[i], 1, size_mul(isb_shape_count(&shapes[i]), sizeof *output), 0};
    ISB_TRY(isb_check_arrays(name, &input,
                             &(isb_region){output, 1, size_mul(count, sizeof *output), 0}, error));
  }

  isb_broadcast broadcast = {.operand_count = 2,
                             .sizes = {sizeof(float), sizeof(float)},
                             .output_size = sizeof(float),
                             .grain = ISB_COPY_GRAIN,
                             .loop = isb_binary_kernels_for(resolved.backend)->floats};
  isb_broadcast_plan(&broadcast, (const isb_shape *[]){&shapes[0], &shapes[1]}, &shape);
  const isb_float_binary parameters = {operations[index].operation, -__builtin_inff(),
                                       __builtin_inff()};
  isb_broadcast_run(&resolved, &broadcast, &parameters, data, output);
  return ISOBIT_OK;
}
