// Depthwise convolution. The common 8-bit 3x3 window has a kernel that slides along the rows. Any
// other window uses an indirection buffer: a table of pointers to each tap's pixel.
#include <string.h>

#include "core/base/context.h"
#include "core/compute/conv/conv.h"
#include "core/kernels/move/kernels.h"
#include "core/kernels/window/kernels.h"

static bool is_3x3(size_t taps_y, size_t taps_x) { return taps_y == 3 && taps_x == 3; }

size_t isb_get_depthwise_k(size_t taps_y, size_t taps_x) {
  return is_3x3(taps_y, taps_x) ? (size_t)2 * DEPTHWISE_3X3_PAIRS : size_mul(taps_y, taps_x);
}

size_t isb_get_depthwise_tap_index(size_t taps_y, size_t taps_x, size_t tap) {
  // The pairs are the upper two taps of each column, the lower row's last two, and its first alone.
  static const uint8_t indices[] = {0, 2, 4, 1, 3, 5, 9, 6, 7};
  return is_3x3(taps_y, taps_x) ? indices[tap] : tap;
}

// Offsets in the scratch space.
typedef struct layout {
  size_t padding_size;        // It starts with a row of padding.
  size_t repeated;            // The input with a channel for each output channel, if it has fewer.
  size_t tables, table_size;  // One for each worker.
} layout;

static size_t count_input_pixels(const isb_window *window) {
  return size_mul(window->batch, size_mul(window->y.input, window->x.input));
}

static size_t get_element_size(const isb_gemm *gemm) {
  return has_float_accumulators(gemm->weights) ? sizeof(float) : 1;
}

static layout plan_scratch(const isb_gemm *gemm) {
  const size_t pixel_size = gemm->n * get_element_size(gemm);
  const size_t repeated_size =
      gemm->input_stride == gemm->n ? 0 : size_mul(count_input_pixels(&gemm->window), pixel_size);
  layout l = {.padding_size = size_mul(size_max(gemm->window.x.input, 1), pixel_size),
              .table_size = size_round_up(
                  size_mul(gemm->k + 1, sizeof(void *) * DEPTHWISE_FLOAT_PIXELS), ISB_ALIGNMENT)};
  l.repeated = l.padding_size;
  l.tables = size_round_up(size_add(size_add(l.repeated, repeated_size), ISB_OVERREAD_BYTES),
                           ISB_ALIGNMENT);
  return l;
}

static size_t get_scratch_size(const isobit_context *context, const isb_gemm *gemm) {
  const layout l = plan_scratch(gemm);
  return size_add(l.tables, size_mul(l.table_size, context->parallel.threads));
}

typedef struct depthwise_job {
  const isb_window_kernels *kernels;
  isobit_backend backend;
  const isb_gemm *gemm;
  const isb_gemm_buffers *buffers;
  layout layout;
  isb_images images;
  const uint8_t *padding;
} depthwise_job;

static isb_depthwise_panel get_depthwise_panel(const depthwise_job *job, size_t panel_index) {
  return (isb_depthwise_panel){get_expanded_panel(job->gemm->weights, panel_index, 0),
                               get_panel_params(job->gemm, panel_index)};
}

static const uint8_t **get_indirection_buffer(const depthwise_job *job, size_t worker) {
  return (void *)((uint8_t *)job->buffers->scratch + job->layout.tables +
                  worker * job->layout.table_size);
}

// The index in the indirection buffer of a tap of the tile's first pixel.
ISB_INLINE size_t get_tap_slot(const isb_window *window, size_t tap, bool is_float) {
  if (is_float) return tap * DEPTHWISE_FLOAT_PIXELS;
  const size_t index = isb_get_depthwise_tap_index(window->y.taps, window->x.taps, tap);
  return index / 2 * 2 * DEPTHWISE_TILE_PIXELS + index % 2;
}

// An output pixel, with the first input row of its image.
typedef struct pixel_coordinates {
  size_t top, y, x;
} pixel_coordinates;

static pixel_coordinates locate_pixel(const isb_window *window, size_t pixel) {
  const size_t row = pixel / window->x.output;
  return (pixel_coordinates){row / window->y.output * window->y.input, row % window->y.output,
                             pixel % window->x.output};
}

// Advances by `count` pixels, at most to the start of the next row.
ISB_INLINE void advance_pixels(const isb_window *window, pixel_coordinates *coordinates,
                               size_t count) {
  coordinates->x += count;
  if (coordinates->x < window->x.output) return;
  coordinates->x = 0;
  if (++coordinates->y < window->y.output) return;
  coordinates->y = 0;
  coordinates->top += window->y.input;
}

ISB_INLINE void set_tap_pointers(const depthwise_job *job, pixel_coordinates coordinates,
                                 const uint8_t **table, bool is_float) {
  const isb_window window = job->gemm->window;
  const size_t stride = job->images.pixel_stride,
               first_x = window_input(&window.x, coordinates.x, 0);
  const uint8_t *input = job->images.data, *padding = job->padding;
  for (size_t i = 0, tap = 0; i < window.y.taps; i++) {
    const size_t in_y = window_input(&window.y, coordinates.y, i),
                 row = (coordinates.top + in_y) * window.x.input;
    const size_t width = in_y < window.y.input ? window.x.input : 0;
    for (size_t j = 0, in_x = first_x; j < window.x.taps; j++, tap++, in_x += window.x.dilation) {
      table[get_tap_slot(&window, tap, is_float)] =
          in_x < width ? input + (row + in_x) * stride : padding;
    }
  }
}

static void run_pixels(void *argument, size_t worker, size_t begin, size_t end) {
  const depthwise_job *job = argument;
  const isb_packed_weights *weights = job->gemm->weights;
  const uint8_t **table = get_indirection_buffer(job, worker);
  // With an odd number of taps or pixels, the kernel still reads the unused entries.
  for (size_t i = 0; i < weights->k_blocks * 2 * DEPTHWISE_TILE_PIXELS; i++)
    table[i] = job->padding;
  isb_block_output output = get_panel_output(job->gemm, job->buffers, 0, 0);
  const size_t size = output.pixel_stride / output.channels;
  pixel_coordinates coordinates = locate_pixel(&job->gemm->window, begin);
  for (size_t pixel = begin; pixel < end; pixel += DEPTHWISE_TILE_PIXELS) {
    output.count = size_min(DEPTHWISE_TILE_PIXELS, end - pixel);
    for (size_t i = 0; i < output.count; i++, advance_pixels(&job->gemm->window, &coordinates, 1))
      set_tap_pointers(job, coordinates, table + 2 * i, false);
    for (size_t panel_index = 0; panel_index < weights->panel_count; panel_index++) {
      const size_t channel = get_first_column(weights, panel_index);
      const isb_depthwise_panel filter = get_depthwise_panel(job, panel_index);
      output.data = (int8_t *)job->buffers->output + pixel * output.pixel_stride + channel * size;
      job->kernels->depthwise(table, job->images.is_unsigned, channel, weights->k_blocks, &filter,
                              &output);
    }
  }
  isb_finish_gemm_rows(job->gemm, job->buffers, job->backend, begin, end - begin);
}

// Away from the edges, the taps of adjacent tiles differ by a constant offset, so one indirection
// buffer covers a strip of tiles. A strip is short enough to stay in cache across the panels.
static void run_float_pixels(void *argument, size_t worker, size_t begin, size_t end) {
  enum { PIXELS = DEPTHWISE_FLOAT_PIXELS, STRIP_PIXELS = 8 * PIXELS };
  const depthwise_job *job = argument;
  const isb_packed_weights *weights = job->gemm->weights;
  const isb_window *window = &job->gemm->window;
  const isb_window_axis x = window->x;
  const isb_depthwise_panel filter = {(const void *)weights->memory,
                                      get_panel_params(job->gemm, 0)};
  // Windows from this column on reach into the padding on the right.
  const size_t extent = (x.taps - 1) * x.dilation, padded_width = x.input + x.padding;
  const size_t edge =
      padded_width > extent ? size_min(size_div_up(padded_width - extent, x.stride), x.output) : 0;
  const uint8_t **table = get_indirection_buffer(job, worker);
  isb_block_output output = get_panel_output(job->gemm, job->buffers, 0, begin);
  pixel_coordinates coordinates = locate_pixel(window, begin);
  for (size_t left = end - begin; left > 0;
       left -= output.count, output.data += output.count * output.pixel_stride) {
    const bool is_inside = coordinates.x < edge && window_input(&x, coordinates.x, 0) < x.input;
    const size_t strip =
        is_inside ? size_min(size_min(edge - coordinates.x, left), STRIP_PIXELS) / PIXELS * PIXELS
                  : 0;
    output.count = strip ? strip : size_min(left, PIXELS);
    for (size_t i = 0; i < PIXELS; i++) {
      set_tap_pointers(job, coordinates, table + i, true);
      if (i + 1 < left) advance_pixels(window, &coordinates, 1);
    }
    if (strip > PIXELS) advance_pixels(window, &coordinates, strip - PIXELS);
    job->kernels->depthwise_floats(table, weights->k, PIXELS * x.stride * job->images.pixel_stride,
                                   &filter, &output);
  }
}

static bool can_use_3x3_kernel(const isb_gemm *gemm) {
  const isb_window_axis *x = &gemm->window.x;
  const isb_epilogue_spec *epilogue = &gemm->epilogue->spec;
  return is_3x3(gemm->window.y.taps, x->taps) && x->stride <= 2 && x->dilation == 1 &&
         x->padding <= 1 && x->input >= 2 &&
         (x->output - 1) * x->stride + 2 <= x->input + x->padding &&
         isb_is_type(epilogue->output_dtype, ISB_8BIT) && !epilogue->rounds_in_f64;
}

// Each panel processes a strip of rows that is short enough to stay in cache.
static void run_3x3_rows(void *argument, size_t worker, size_t begin, size_t end) {
  enum { STRIP_BYTES = 8192 };
  (void)worker;
  const depthwise_job *job = argument;
  const isb_packed_weights *weights = job->gemm->weights;
  const isb_window *window = &job->gemm->window;
  const size_t channels = weights->n, image_size = window->y.input * window->x.input * channels;
  const size_t strip = size_max(
      STRIP_BYTES / (window->x.input * size_min(channels, ISB_CACHE_LINE)) / window->y.stride, 1);
  isb_images images = job->images;
  isb_block_output output = {.pixel_stride = channels, .channels = channels};
  for (size_t row = begin; row < end; row += output.count) {
    const size_t y = row % window->y.output, pixel = row * window->x.output;
    const uint8_t *input = job->images.data + row / window->y.output * image_size;
    output.count = size_min(strip, size_min(end - row, window->y.output - y));
    for (size_t panel_index = 0; panel_index < weights->panel_count; panel_index++) {
      const size_t channel = get_first_column(weights, panel_index);
      const isb_depthwise_panel filter = get_depthwise_panel(job, panel_index);
      images.data = input + channel;
      output.data = (int8_t *)job->buffers->output + pixel * channels + channel;
      job->kernels->depthwise_3x3(&images, job->padding, y, &filter, &output);
    }
    isb_finish_gemm_rows(job->gemm, job->buffers, job->backend, pixel,
                         output.count * window->x.output);
  }
}

static void run_depthwise(const isobit_context *context, const isb_gemm *gemm,
                          const isb_gemm_buffers *buffers) {
  const isb_packed_weights *weights = gemm->weights;
  const isb_window *window = &gemm->window;
  const size_t channels = weights->n;
  uint8_t *memory = buffers->scratch;
  depthwise_job job = {isb_window_kernels_for(context->backend),
                       context->backend,
                       gemm,
                       buffers,
                       plan_scratch(gemm),
                       .images = isb_get_gemm_input(gemm, buffers)};
  job.images.channels = job.images.pixel_stride;
  job.padding = memset(memory, job.images.zero_point, job.layout.padding_size);
  if (gemm->input_stride != channels) {
    isb_move_kernels_for(context->backend)
        ->repeat_elements(buffers->input, get_element_size(gemm),
                          count_input_pixels(window) * gemm->input_stride,
                          channels / gemm->input_stride, memory + job.layout.repeated);
    job.images.data = memory + job.layout.repeated;
    job.images.pixel_stride = job.images.channels = channels * get_element_size(gemm);
  }
  if (has_float_accumulators(weights)) {
    const size_t grain =
        size_round_up(get_gemm_grain(size_mul(weights->k, 2 * channels)), DEPTHWISE_FLOAT_PIXELS);
    isb_parallel_for(context, window_pixels(window), grain, run_float_pixels, &job);
  } else if (can_use_3x3_kernel(gemm)) {
    const size_t cost = size_mul(window->x.output * channels, 16);
    isb_parallel_for(context, window->batch * window->y.output, get_gemm_grain(cost), run_3x3_rows,
                     &job);
  } else {
    isb_parallel_for(context, window_pixels(window),
                     get_gemm_grain(size_mul(weights->k, 2 * channels)), run_pixels, &job);
  }
}

const isb_conv_algorithm isb_depthwise = {get_scratch_size, run_depthwise};
