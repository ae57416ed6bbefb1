// GridSample in 2-D, as gathers of the pixels around each sampling coordinate.
#include "core/formats/onnx/operators/images.h"

extern const isb_operator isb_op_abs, isb_op_add, isb_op_all, isb_op_equal, isb_op_gather,
    isb_op_gather_nd, isb_op_minimum, isb_op_mul, isb_op_reduce_product, isb_op_reverse,
    isb_op_select, isb_op_shape, isb_op_sub;

// `pixels` is NHWC. The other two have (y, x) along their last axis.
typedef struct sampler {
  isb_tensor *pixels, *max_coordinates, *coordinates;
} sampler;

static isb_tensor *clamp_to_image(isb_import_context *ctx, const sampler *self,
                                  isb_tensor *coordinates) {
  return EMIT(minimum, isb_emit_clamp(ctx, coordinates, 0, ISB_UNBOUNDED), self->max_coordinates);
}

// Gathers the pixels at integer coordinates, or 0 outside the image. `weights` may be NULL.
static isb_tensor *gather_pixels(isb_import_context *ctx, const sampler *self,
                                 isb_tensor *coordinates, isb_tensor *weights) {
  isb_tensor *clamped = clamp_to_image(ctx, self, coordinates), *last_axis = INTEGERS(-1);
  isb_tensor *y = EMIT(gather_nd, self->pixels, isb_emit_cast(ctx, clamped, ISOBIT_INT32));
  isb_with(y, "batch_dims", 1);
  if (weights)
    y = EMIT(mul, y, isb_emit_reduction(ctx, &isb_op_reduce_product, weights, last_axis, 0));
  isb_tensor *is_inside =
      isb_emit_reduction(ctx, &isb_op_all, EMIT(equal, clamped, coordinates), last_axis, 0);
  return EMIT(select, y, isb_emit_float(ctx, 0), is_inside);
}

static isb_tensor *interpolate_bilinear(isb_import_context *ctx, const sampler *self) {
  isb_tensor *first = isb_emit_function(ctx, ISOBIT_FUNCTION_FLOOR, self->coordinates), *sum = NULL;
  for (int32_t corner = 0; corner < 4; corner++) {
    isb_tensor *coordinates =
        EMIT(add, first, isb_emit_cast(ctx, INTEGERS(corner / 2, corner % 2), ISOBIT_FLOAT32));
    isb_tensor *distances = EMIT(abs, EMIT(sub, self->coordinates, coordinates));
    isb_tensor *term =
        gather_pixels(ctx, self, coordinates, EMIT(sub, isb_emit_float(ctx, 1), distances));
    sum = sum ? EMIT(add, sum, term) : term;
  }
  return sum;
}

static void translate_grid_sample(isb_import_context *ctx) {
  enum { NEAREST = 2 };
  isb_tensor *x = ctx->inputs[0], *grid = ctx->inputs[1];
  const size_t rank = isb_get_static_rank(x, isb_get_static_rank(grid, 4));
  if (rank != 4)
    FAIL_UNSUPPORTED("the input has rank %zu, but only rank 4 (2-D images) is supported", rank);
  isb_tensor *one = isb_emit_float(ctx, 1), *sizes = INTEGERS(2, 3);
  sizes = isb_emit_cast(ctx, EMIT(gather, EMIT(shape, x), sizes), ISOBIT_FLOAT32);
  sampler self = {.pixels = isb_emit_to_nhwc(ctx, x, 2)};
  self.max_coordinates = EMIT(sub, sizes, one);
  // The grid holds (x, y), normalized to [-1, 1].
  isb_tensor *shifted = EMIT(add, EMIT(reverse, grid, INTEGERS(3)), one);
  isb_tensor *doubled = isb_get_int_attribute(ctx, "align_corners", 0)
                            ? EMIT(mul, shifted, self.max_coordinates)
                            : EMIT(sub, EMIT(mul, shifted, sizes), one);
  self.coordinates = EMIT(mul, doubled, isb_emit_float(ctx, 0.5F));
  if (CHOICE("padding_mode", "zeros", "border"))
    self.coordinates = clamp_to_image(ctx, &self, self.coordinates);
  isb_tensor *y =
      CHOICE("mode", "linear", "bilinear", [NEAREST] = "nearest") == NEAREST
          ? gather_pixels(ctx, &self,
                          isb_emit_function(ctx, ISOBIT_FUNCTION_ROUND_EVEN, self.coordinates),
                          NULL)
          : interpolate_bilinear(ctx, &self);
  ctx->results[0] = isb_emit_to_nchw(ctx, y, 2);
}

const isb_translation isb_onnx_grids[] = {{"GridSample", translate_grid_sample, 2, 2, 0, NULL},
                                          {0}};
