// Each work item gathers a batch of signals into an FFT buffer, and scatters their spectra.
#include "core/compute/signal/dft.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/size.h"

enum { ELEMENTS_PER_TASK = 16384 };

typedef struct dft_job {
  const isb_dft *dft;
  const float *x;
  float *y;
  char *tables, *buffers;
} dft_job;

static size_t count_signals(const isb_dft *dft) { return dft->outer_count * dft->inner_count; }

static size_t get_batch(const isb_dft *dft) {
  return size_max(size_min(count_signals(dft), dft->fft.kernels->lane_count), 1);
}

static size_t get_signal_offset(const isb_dft *dft, const isb_signal_layout *layout,
                                size_t signal) {
  return signal / dft->inner_count * layout->outer_stride +
         signal % dft->inner_count * layout->inner_stride;
}

static void gather_signal(const isb_dft *dft, const float *x, float *real, float *imaginary,
                          size_t batch) {
  const size_t length = dft->fft.length,
               count = size_min(dft->input.length, dft->is_hermitian ? length / 2 + 1 : length);
  for (size_t j = 0; j < count; j++) {
    const float *element = x + j * dft->input.stride;
    real[j * batch] = element[0];
    // A real signal's DC and Nyquist bins are real.
    if (dft->is_hermitian && (j == 0 || 2 * j == length)) continue;
    imaginary[j * batch] = dft->input.is_complex ? element[1] : 0;
    if (!dft->is_hermitian) continue;
    real[(length - j) * batch] = element[0];
    imaginary[(length - j) * batch] = -imaginary[j * batch];
  }
}

static void scatter_plane(const isb_dft *dft, const float *plane, size_t batch, float *y) {
  const size_t stride = dft->output.stride;
  const float divisor = (float)dft->fft.length;
  for (size_t j = 0; j < dft->output.length; j++)
    y[j * stride] = canonical(dft->is_inverse ? plane[j * batch] / divisor : plane[j * batch]);
}

static isb_complex_planes swap_if_inverse(const isb_dft *dft, isb_complex_planes planes) {
  return dft->is_inverse ? (isb_complex_planes){planes.imaginary, planes.real} : planes;
}

static ISB_NOINLINE void transform_batch(const dft_job *job, void *buffer, size_t first_signal) {
  const isb_dft *dft = job->dft;
  const size_t batch = get_batch(dft), count = size_min(batch, count_signals(dft) - first_signal);
  isb_complex_planes planes = swap_if_inverse(dft, isb_get_fft_input(&dft->fft, batch, buffer));
  memset(planes.real, 0, dft->fft.length * batch * sizeof(float));
  memset(planes.imaginary, 0, dft->fft.length * batch * sizeof(float));
  for (size_t i = 0; i < count; i++) {
    gather_signal(dft, job->x + get_signal_offset(dft, &dft->input, first_signal + i),
                  planes.real + i, planes.imaginary + i, batch);
  }
  planes = swap_if_inverse(dft, isb_run_fft(&dft->fft, job->tables, batch, buffer));
  for (size_t i = 0; i < count; i++) {
    float *y = job->y + get_signal_offset(dft, &dft->output, first_signal + i);
    scatter_plane(dft, planes.real + i, batch, y);
    if (dft->output.is_complex) scatter_plane(dft, planes.imaginary + i, batch, y + 1);
  }
}

static void transform_range(void *argument, size_t worker, size_t begin, size_t end) {
  const dft_job *job = argument;
  const size_t batch = get_batch(job->dft);
  char *buffer = job->buffers + worker * isb_get_fft_buffer_size(&job->dft->fft, batch);
  for (size_t i = begin; i < end; i++) transform_batch(job, buffer, i * batch);
}

size_t isb_get_dft_scratch_size(const isobit_context *context, const isb_dft *dft) {
  // isb_parallel_for uses no more workers than there are items.
  const size_t batch = get_batch(dft),
               worker_count =
                   size_min(context->parallel.threads, size_div_up(count_signals(dft), batch));
  return size_add(isb_get_fft_table_size(&dft->fft),
                  size_mul(isb_get_fft_buffer_size(&dft->fft, batch), worker_count));
}

void isb_run_dft(const isobit_context *context, const isb_dft *dft, const float *x, float *y,
                 void *scratch) {
  if (count_signals(dft) == 0) return;
  dft_job job = {dft, x, y, scratch, (char *)scratch + isb_get_fft_table_size(&dft->fft)};
  const size_t batch = get_batch(dft);
  isb_fill_fft_tables(&dft->fft, job.tables, job.buffers);
  isb_parallel_for(context, size_div_up(count_signals(dft), batch),
                   ELEMENTS_PER_TASK / dft->fft.length / batch, transform_range, &job);
}
