// Sliding-window attributes, pooling, block rearrangement and resizing.
#include "core/formats/onnx/operators/images.h"

#include "core/operators/nn/sampling.h"
#include "core/operators/nn/window.h"

extern const isb_operator isb_op_average_pool, isb_op_depth_to_space, isb_op_expand_dims,
    isb_op_max_pool, isb_op_resample, isb_op_space_to_depth, isb_op_squeeze;

size_t isb_get_spatial_rank(isb_import_context *ctx, const isb_tensor *weights) {
  size_t rank = isb_get_ints_attribute(ctx, "kernel_shape").count;
  if (rank == 0) rank = isb_get_ints_attribute(ctx, "strides").count;
  if (rank == 0) rank = isb_get_ints_attribute(ctx, "dilations").count;
  if (rank == 0) rank = isb_get_ints_attribute(ctx, "pads").count / 2;
  if (rank == 0) rank = isb_get_static_rank(weights, isb_get_static_rank(ctx->inputs[0], 4)) - 2;
  if (rank == 1 || rank == 2) return rank;
  FAIL_UNSUPPORTED("the kernel has %d dimensions, but only 1 or 2 dimensions are supported",
                   (int)rank);
  return 2;
}

isb_tensor *isb_emit_to_nhwc(isb_import_context *ctx, isb_tensor *nchw, size_t spatial_rank) {
  static const isb_list file_orders[] = {{3, {0, 3, 2}}, {4, {0, 3, 1, 2}}};
  isb_tensor *nhwc =
      spatial_rank == 2
          ? isb_emit_permutation(ctx, nchw, &(isb_list){4, {0, 2, 3, 1}})
          : EMIT(expand_dims, isb_emit_permutation(ctx, nchw, &(isb_list){3, {0, 2, 1}}),
                 INTEGERS(1));
  nhwc->file_order = &file_orders[spatial_rank - 1];
  return nhwc;
}

isb_tensor *isb_emit_to_nchw(isb_import_context *ctx, isb_tensor *nhwc, size_t spatial_rank) {
  isb_tensor *nchw =
      spatial_rank == 2
          ? isb_emit_permutation(ctx, nhwc, &(isb_list){4, {0, 3, 1, 2}})
          : isb_emit_permutation(ctx, EMIT(squeeze, nhwc, INTEGERS(1)), &(isb_list){3, {0, 2, 1}});
  return isb_with(nchw, "restores_layout", true);
}

static isb_list read_list(isb_import_context *ctx, const char *attribute, size_t count) {
  const isb_list list = isb_get_ints_attribute(ctx, attribute);
  if (list.count == 0 || list.count == count) return list;
  FAIL_INVALID("attribute `%s` has %zu values, but must have %zu", attribute, list.count, count);
  return (isb_list){0};
}

static void set_pair(isb_tensor *output, size_t spatial_rank, const int32_t *items,
                     const char *y_name, const char *x_name) {
  if (spatial_rank == 2) isb_with(output, y_name, items[0]);
  isb_with(output, x_name, items[spatial_rank - 1]);
}

void isb_with_pair(isb_import_context *ctx, isb_tensor *output, size_t spatial_rank,
                   const char *attribute, const char *y_name, const char *x_name) {
  const isb_list list = read_list(ctx, attribute, spatial_rank);
  if (list.count) set_pair(output, spatial_rank, list.items, y_name, x_name);
}

isb_tensor *isb_with_window(isb_import_context *ctx, isb_tensor *output, size_t spatial_rank) {
  enum { EXPLICIT, VALID, SAME_UPPER, SAME_LOWER };
  isb_with_pair(ctx, output, spatial_rank, "strides", "stride_y", "stride_x");
  isb_with_pair(ctx, output, spatial_rank, "dilations", "dilation_y", "dilation_x");
  const isb_list pads = read_list(ctx, "pads", 2 * spatial_rank);
  const int32_t padding = CHOICE("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER");
  if (padding == EXPLICIT) {
    set_pair(output, spatial_rank, pads.items, "pad_top", "pad_left");
    set_pair(output, spatial_rank, pads.items + spatial_rank, "pad_bottom", "pad_right");
  }
  isb_with(output, "valid_padding", padding < SAME_UPPER);
  return isb_with(output, "pads_first", padding == SAME_LOWER);
}

// Only the float kernels support dilation, so 8-bit input is then cast.
static void translate_pool(isb_import_context *ctx) {
  const size_t rank = isb_get_spatial_rank(ctx, ctx->inputs[0]);
  const isb_list dilations = isb_get_ints_attribute(ctx, "dilations");
  isb_tensor *x = ctx->inputs[0];
  if (dilations.items[0] > 1 || dilations.items[1] > 1) x = isb_emit_cast(ctx, x, ISOBIT_FLOAT32);
  isb_tensor *y =
      isb_with_window(ctx, EMIT_OP(ctx->translation->op, isb_emit_to_nhwc(ctx, x, rank)), rank);
  isb_with_pair(ctx, isb_with(y, "filter_y", 1), rank, "kernel_shape", "filter_y", "filter_x");
  const bool ceil_mode = isb_get_int_attribute(ctx, "ceil_mode", 0),
             counts_padding = isb_get_int_attribute(ctx, "count_include_pad", 0);
  isb_with(isb_with(y, "ceil_mode", ceil_mode), "counts_padding", counts_padding);
  // This matters only for a kernel larger than the padded input, and follows onnxruntime.
  isb_with(y, "counts_overhang", counts_padding && !ceil_mode && ctx->opset < 19);
  isb_with(y, "oversized_kernel", ISB_OVERSIZED_IS_TRUNCATED);
  isb_with(y, "keeps_infinity", true);
  isb_attribute(ctx, "storage_order");
  ctx->results[0] = isb_emit_to_nchw(ctx, isb_emit_cast(ctx, y, ctx->inputs[0]->dtype), rank);
}

static void translate_depth_space(isb_import_context *ctx) {
  isb_tensor *y = EMIT_OP(ctx->translation->op, isb_emit_to_nhwc(ctx, ctx->inputs[0], 2));
  isb_with(y, "block", isb_get_int_attribute(ctx, "blocksize", 0));
  ctx->results[0] =
      isb_emit_to_nchw(ctx, isb_with(y, "channels_first", CHOICE("mode", "DCR", "CRD")), 2);
}

static void read_sampling(isb_import_context *ctx, isb_tensor *y) {
  const isb_list axes = isb_get_ints_attribute(ctx, "axes");
  isb_with_list(y, "axes", &axes);
  isb_with(y, "rounding",
           CHOICE("nearest_mode", [ISB_HALF_DOWN] = "round_prefer_floor",
                  [ISB_HALF_UP] = "round_prefer_ceil", [ISB_DOWN] = "floor", [ISB_UP] = "ceil"));
  isb_with(y, "aspect_policy",
           CHOICE("keep_aspect_ratio_policy", [ISB_STRETCH] = "stretch",
                  [ISB_NOT_LARGER] = "not_larger", [ISB_NOT_SMALLER] = "not_smaller"));
  isb_with(y, "antialias", isb_get_int_attribute(ctx, "antialias", 0));
  isb_with(y, "excludes_outside", isb_get_int_attribute(ctx, "exclude_outside", 0));
  isb_with(y, "cubic_coeff_a", isb_get_float_attribute(ctx, "cubic_coeff_a", -0.75F));
  isb_with(y, "extrapolation_value", isb_get_float_attribute(ctx, "extrapolation_value", 0));
}

enum { RESIZE, UPSAMPLE };

// A float64 constant has been read as float32. Without cropping, `roi` is ignored.
static isb_tensor *get_roi(isb_import_context *ctx, int32_t mapping) {
  isb_tensor *roi = mapping == ISB_CROP_AND_RESIZE ? ctx->inputs[1] : NULL;
  return roi && roi->unsupported_reason ? isb_emit_float_view(ctx, roi) : roi;
}

// Before opset 11 there are only scales, with asymmetric coordinates. 8-bit values are interpolated
// as floats and rounded.
static void translate_resize(isb_import_context *ctx) {
  const int32_t filter =
      CHOICE("mode", [ISB_NEAREST] = "nearest", [ISB_LINEAR] = "linear", [ISB_CUBIC] = "cubic");
  const int32_t mapping =
      CHOICE("coordinate_transformation_mode", [ISB_HALF_PIXEL] = "half_pixel",
             [ISB_HALF_PIXEL_SYMMETRIC] = "half_pixel_symmetric",
             [ISB_PYTORCH_HALF_PIXEL] = "pytorch_half_pixel", [ISB_ALIGN_CORNERS] = "align_corners",
             [ISB_ASYMMETRIC] = "asymmetric", [ISB_CROP_AND_RESIZE] = "tf_crop_and_resize",
             [ISB_TF_HALF_PIXEL_FOR_NN] = "tf_half_pixel_for_nn");
  isb_tensor *const *inputs = ctx->inputs;
  const bool is_before_opset_11 = ctx->opset < 11,
             needs_cast = isb_is_type(inputs[0]->dtype, ISB_8BIT) &&
                          (filter != ISB_NEAREST || mapping == ISB_CROP_AND_RESIZE);
  isb_tensor *x = needs_cast ? isb_emit_cast(ctx, inputs[0], ISOBIT_FLOAT32) : inputs[0];
  isb_tensor *y = is_before_opset_11
                      ? EMIT(resample, x, NULL, isb_get_input_or_attribute(ctx, 1, "scales"))
                      : EMIT(resample, x, get_roi(ctx, mapping), inputs[2], inputs[3]);
  read_sampling(ctx, isb_mark_layout_agnostic(y));
  isb_with(isb_with(y, "filter", filter), "mapping", is_before_opset_11 ? ISB_ASYMMETRIC : mapping);
  if (is_before_opset_11) isb_with(y, "rounding", ISB_UP_IF_DOWNSAMPLING);
  isb_with(y, "upsamples_only", ctx->translation->variant == UPSAMPLE);
  ctx->results[0] = needs_cast
                        ? isb_emit_cast(ctx, isb_emit_function(ctx, ISOBIT_FUNCTION_ROUND_EVEN, y),
                                        inputs[0]->dtype)
                        : y;
}

const isb_translation isb_onnx_images[] = {
    {"AveragePool", translate_pool, 1, 1, 0, &isb_op_average_pool},
    {"DepthToSpace", translate_depth_space, 1, 1, 0, &isb_op_depth_to_space},
    {"MaxPool", translate_pool, 1, 1, 0, &isb_op_max_pool},
    {"Resize", translate_resize, 1, 4, RESIZE, NULL},
    {"SpaceToDepth", translate_depth_space, 1, 1, 0, &isb_op_space_to_depth},
    {"Upsample", translate_resize, 1, 2, UPSAMPLE, NULL},
    {0}};
