// Signal operators. STFT is framing, the window, and a matmul with the DFT matrix. DFT is an FFT.
#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_batch_matmul, isb_op_dft_matrix, isb_op_mul, isb_op_real_dft,
    isb_op_reshape, isb_op_stft_frames, isb_op_concatenate, isb_op_div, isb_op_shape, isb_op_dft,
    isb_op_cosine_window, isb_op_mel_weight_matrix;

enum { SIGNAL, FRAME_STEP, WINDOW, FRAME_LENGTH };

// Up to this frame length, the DFT matrix (4 * length^2 bytes if one-sided) is a constant that is
// packed at load. For longer frames each run generates it in blocks, so memory is linear.
enum { MAX_STORED_MATRIX_LENGTH = 2048 };

// Returns the frame length if it is known at import, or 0.
static int64_t get_static_frame_length(isb_import_context *ctx) {
  int64_t length = 0;
  if (ctx->inputs[FRAME_LENGTH]) {
    isb_get_constant_integer(ctx, ctx->inputs[FRAME_LENGTH], &length);
  } else if (ctx->inputs[WINDOW] && isb_get_static_shape(ctx->inputs[WINDOW])) {
    length = (int64_t)isb_shape_count(isb_get_static_shape(ctx->inputs[WINDOW]));
  }
  return length;
}

static void translate_stft(isb_import_context *ctx) {
  const isb_shape *shape = isb_get_static_shape(ctx->inputs[SIGNAL]);
  if (shape && shape->rank == 3 && shape->dims[2] == 2)
    FAIL_UNSUPPORTED("a complex signal (last dimension 2) is not supported");
  const bool onesided = isb_get_int_attribute(ctx, "onesided", 1);
  const int64_t length = get_static_frame_length(ctx);
  isb_tensor *frames = isb_emit(ctx, &isb_op_stft_frames, ctx->inputs, ctx->input_count), *y;
  if (ctx->inputs[WINDOW]) frames = EMIT(mul, frames, ctx->inputs[WINDOW]);
  if (length > 0 && length <= MAX_STORED_MATRIX_LENGTH) {
    y = EMIT(batch_matmul, frames,
             isb_with(EMIT(dft_matrix, INTEGERS((int32_t)length)), "onesided", onesided));
  } else {
    y = isb_with(EMIT(real_dft, frames), "onesided", onesided);
  }
  // [batch][frame][bins * 2] to [batch][frame][bins][2]. A -1 would be ambiguous in an empty batch.
  isb_tensor *sizes = EMIT(div, EMIT(shape, y), INTEGERS(1, 1, 2));
  ctx->results[0] = EMIT(reshape, y, EMIT(concatenate, sizes, INTEGERS(2)));
}

static void translate_dft(isb_import_context *ctx) {
  // Opset 20 made `axis` an input, and changed its default.
  isb_tensor *axis = ctx->inputs[2];
  if (!axis) axis = INTEGERS(ctx->opset < 20 ? isb_get_int_attribute(ctx, "axis", 1) : -2);
  isb_tensor *y = EMIT(dft, ctx->inputs[0], ctx->inputs[1], axis);
  isb_with(y, "inverse", isb_get_int_attribute(ctx, "inverse", 0));
  ctx->results[0] = isb_with(y, "onesided", isb_get_int_attribute(ctx, "onesided", 0));
}

static void set_table_result(isb_import_context *ctx, isb_tensor *table) {
  const isobit_dtype dtype = isb_get_type_attribute(ctx, "output_datatype");
  ctx->results[0] = dtype ? isb_emit_cast(ctx, table, dtype) : table;
}

enum { HANN, HAMMING, BLACKMAN };

static void translate_window(isb_import_context *ctx) {
  isb_tensor *y = EMIT(cosine_window, ctx->inputs[0]);
  isb_with(y, "periodic", isb_get_int_attribute(ctx, "periodic", 1));
  if (ctx->translation->variant == BLACKMAN) {
    isb_with(isb_with(y, "a0", 0.42), "a2", 0.08);
  } else if (ctx->translation->variant == HAMMING) {
    // Opset 29 made the coefficients attributes, and changed their defaults.
    isb_with(y, "a0", ctx->opset < 29 ? 25.0F / 46 : isb_get_float_attribute(ctx, "alpha", 0.54F));
    isb_with(y, "a1", ctx->opset < 29 ? 21.0F / 46 : isb_get_float_attribute(ctx, "beta", 0.46F));
  }
  set_table_result(ctx, y);
}

static void translate_mel_weight_matrix(isb_import_context *ctx) {
  set_table_result(ctx, isb_emit(ctx, &isb_op_mel_weight_matrix, ctx->inputs, ctx->input_count));
}

const isb_translation isb_onnx_spectra[] = {
    {"BlackmanWindow", translate_window, 1, 1, BLACKMAN, NULL},
    {"DFT", translate_dft, 1, 3, 0, NULL},
    {"HammingWindow", translate_window, 1, 1, HAMMING, NULL},
    {"HannWindow", translate_window, 1, 1, HANN, NULL},
    {"MelWeightMatrix", translate_mel_weight_matrix, 5, 5, 0, NULL},
    {"STFT", translate_stft, 2, 4, 0, NULL},
    {0}};
