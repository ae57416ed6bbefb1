// Describes a GEMM and its buffers, for the driver and the algorithms of compute/conv.
#include "core/compute/matmul/gemm.h"

isb_gemm isb_make_matrix_gemm(const isb_packed_weights *weights, const isb_epilogue *epilogue,
                              size_t m) {
  return (isb_gemm){.m = m,
                    .n = weights->n,
                    .k = weights->k,
                    .input_stride = weights->k,
                    .output_stride = weights->n,
                    .weights = weights,
                    .epilogue = epilogue,
                    .window = make_pointwise_window(m),
                    .group_count = 1,
                    .group_channels = weights->k};
}

isb_gemm isb_make_conv_gemm(const isb_packed_weights *weights, const isb_epilogue *epilogue,
                            const isb_window *window, size_t input_channels) {
  isb_gemm gemm = isb_make_matrix_gemm(weights, epilogue, window_pixels(window));
  gemm.window = *window;
  gemm.input_stride = input_channels;
  gemm.group_channels = gemm.k / (window->y.taps * window->x.taps);
  gemm.group_count = input_channels / gemm.group_channels;
  return gemm;
}

isb_images isb_get_gemm_input(const isb_gemm *gemm, const isb_gemm_buffers *buffers) {
  const isb_epilogue_spec *spec = &gemm->epilogue->spec;
  const size_t element_size = isobit_dtype_size(spec->input_dtype);
  const isobit_quantization *dynamic = buffers->scaling.quantizations;
  return (isb_images){.data = buffers->input,
                      .window = &gemm->window,
                      .pixel_stride = gemm->input_stride * element_size,
                      .channels = gemm->group_channels * element_size,
                      .is_unsigned = spec->input_dtype == ISOBIT_UINT8,
                      .zero_point = dynamic ? dynamic->zero_point : spec->input.zero_point};
}

void isb_finish_gemm_rows(const isb_gemm *gemm, const isb_gemm_buffers *buffers,
                          isobit_backend backend, size_t row, size_t row_count) {
  if (!isb_is_type(gemm->epilogue->spec.output_dtype, ISB_8BIT)) return;
  const size_t rows_per_call = gemm->output_stride == gemm->n ? row_count : 1;
  for (size_t i = row; i < row + row_count; i += rows_per_call) {
    isb_finish_quantized(isb_fixed_kernels_for(backend), &gemm->epilogue->output_quantization,
                         (int8_t *)buffers->output + i * gemm->output_stride,
                         rows_per_call * gemm->n);
  }
}
