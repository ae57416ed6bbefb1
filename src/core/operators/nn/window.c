#include "core/operators/nn/window.h"

// Sets `axis->output` for explicit padding. `extent` is the dilated kernel size.
static isobit_status count_valid_outputs(isb_window_axis *axis, size_t padded, size_t extent,
                                         const isb_window_parameters *parameters,
                                         isobit_error *error) {
  const int32_t policy = parameters->oversized_kernel;
  if (padded >= extent) {
    axis->output = 1 + (parameters->ceil_mode ? size_div_up(padded - extent, axis->stride)
                                              : (padded - extent) / axis->stride);
  } else if (policy != ISB_OVERSIZED_IS_EMPTY) {
    const size_t excess_strides = (extent - padded) / axis->stride;
    REQUIRE(error, policy == ISB_OVERSIZED_IS_TRUNCATED && excess_strides <= 1,
            "the kernel size %zu (with dilation) exceeds the padded input size %zu", extent,
            padded);
    axis->output = 1 - excess_strides;
  }
  // No window may start in the trailing padding.
  if (parameters->ceil_mode)
    axis->output = size_min(axis->output, size_div_up(axis->input + axis->padding, axis->stride));
  return ISOBIT_OK;
}

// Sets `padding` and `output` from the axis's other fields and the explicit padding.
static isobit_status plan_axis(isb_window_axis *axis, int32_t before, int32_t after,
                               const isb_window_parameters *parameters, isobit_error *error) {
  const bool is_positive =
      axis->taps - 1 < INT32_MAX && axis->stride - 1 < INT32_MAX && axis->dilation - 1 < INT32_MAX;
  REQUIRE(error, is_positive, "kernel size (%d), stride (%d) and dilation (%d) must be at least 1",
          (int)axis->taps, (int)axis->stride, (int)axis->dilation);
  REQUIRE(error, before >= 0 && after >= 0, "padding (%d, %d) must not be negative", before, after);
  REQUIRE(error, axis->input > 0 || parameters->oversized_kernel != ISB_OVERSIZED_IS_TRUNCATED,
          "a spatial dimension is 0, but pooling needs at least 1 element");
  const size_t padded = size_add(axis->input, (size_t)before + (size_t)after);
  const size_t extent = size_add(size_mul(axis->taps - 1, axis->dilation), 1);
  axis->padding = (size_t)before;
  if (parameters->valid_padding) {
    ISB_TRY(count_valid_outputs(axis, padded, extent, parameters, error));
  } else if (padded > 0) {
    axis->output = size_div_up(padded, axis->stride);
    const size_t covered = size_add((axis->output - 1) * axis->stride, extent);
    axis->padding += (size_max(covered, padded) - padded + (parameters->pads_first != 0)) / 2;
  }
  REQUIRE(error,
          size_add(size_mul(axis->output, axis->stride), size_mul(axis->taps, axis->dilation)) <=
              INT32_MAX,
          "output size %zu * stride %zu + kernel size %zu * dilation %zu must be below 2^31",
          axis->output, axis->stride, axis->taps, axis->dilation);
  return ISOBIT_OK;
}

isobit_status isb_slide_window(const isb_step *step, const isb_shape *images, size_t taps_y,
                               size_t taps_x, isb_window *window) {
  const isb_window_parameters *parameters = step->parameters;
  *window = (isb_window){images->dims[0],
                         {.input = images->dims[1],
                          .taps = taps_y,
                          .stride = (size_t)parameters->stride_y,
                          .dilation = (size_t)parameters->dilation_y},
                         {.input = images->dims[2],
                          .taps = taps_x,
                          .stride = (size_t)parameters->stride_x,
                          .dilation = (size_t)parameters->dilation_x}};
  REQUIRE(step->error, images->rank == 4, "the input has rank %zu, but must have rank 4",
          images->rank);
  ISB_TRY(
      plan_axis(&window->y, parameters->pad_top, parameters->pad_bottom, parameters, step->error));
  return plan_axis(&window->x, parameters->pad_left, parameters->pad_right, parameters,
                   step->error);
}
