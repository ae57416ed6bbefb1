#include "core/api/image/resize.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/float_env.h"
#include "core/base/size.h"
#include "core/kernels/elementwise/kernels.h"

// Up to four channels. Compilers map this to the baseline vectors of every target.
typedef float pixel __attribute__((vector_size(16)));

// Pixel o is made of `max_taps` or fewer adjacent pixels.
typedef struct filter {
  size_t from, to, max_taps;
  struct taps {
    uint32_t first, count;
  } * taps;
  float *weights;  // `max_taps` for each pixel.
} filter;

typedef struct job {
  isb_resize_parameters parameters;
  const isb_elementwise_kernels *kernels;
  const uint8_t *background;  // NULL unless rows are composited over it, which makes them RGB.
  size_t row_channels;        // Of the rows that are filtered.
  filter horizontal, vertical;
  char *scratch;
  size_t sums_size;
  size_t scratch_size;  // For each worker: a row each of sums, of the result and of source samples.
} job;

static filter plan_filter(size_t from, size_t to) {
  return (filter){.from = from, .to = to, .max_taps = 2 * size_div_up(from, to)};
}

static size_t get_filter_size(const filter *f) {
  return f->to * (sizeof *f->taps + f->max_taps * sizeof *f->weights);
}

static int64_t compute_tap_weight(const filter *f, size_t i, size_t o) {
  const int64_t distance =
      (int64_t)(2 * i + 1) * (int64_t)f->to - (int64_t)(2 * o + 1) * (int64_t)f->from;
  return 2 * (int64_t)size_max(f->from, f->to) - (distance < 0 ? -distance : distance);
}

static ISB_NOINLINE void fill_filter(filter *f, void *memory) {
  f->taps = memory;
  f->weights = (float *)(f->taps + f->to);
  size_t first = 0;
  for (size_t o = 0; o < f->to; o++) {
    while (compute_tap_weight(f, first, o) <= 0) first++;
    size_t end = first;
    int64_t total = 0;
    while (end < f->from && compute_tap_weight(f, end, o) > 0)
      total += compute_tap_weight(f, end++, o);
    f->taps[o] = (struct taps){(uint32_t)first, (uint32_t)(end - first)};
    for (size_t i = first; i < end; i++) {
      f->weights[o * f->max_taps + i - first] =
          (float)((double)compute_tap_weight(f, i, o) / (double)total);
    }
  }
}

// `sums` is readable for a whole `pixel` at its last pixel. Lanes past its channels are ignored.
static void filter_row(const job *work, const float *sums, uint16_t *result) {
  const filter horizontal = work->horizontal;
  const size_t step = work->row_channels;
  const bool from_grey = step < 3, to_grey = work->parameters.channels == 1;
  const size_t max_sample = work->parameters.keeps_16_bits ? UINT16_MAX : UINT8_MAX;
  for (size_t x = 0; x < horizontal.to; x++) {
    const struct taps taps = horizontal.taps[x];
    pixel sum = {0};
    for (size_t t = 0; t < taps.count; t++) {
      pixel source;
      memcpy(&source, sums + (taps.first + t) * step, sizeof source);
      sum += source * horizontal.weights[x * horizontal.max_taps + t];
    }
    if (from_grey) {
      sum = (pixel){sum[0], sum[0], sum[0]};
    } else if (to_grey) {
      sum[0] = sum[0] * 0.299F + sum[1] * 0.587F + sum[2] * 0.114F;
    }
    sum += 0.5F;
    ISB_UNROLL for (int c = 0; c < 3; c++) result[4 * x + c] =
        (uint16_t)size_min((size_t)(int32_t)sum[c], max_sample);
  }
}

static uint32_t load_16_bits(const uint8_t *row, size_t index) {
  uint16_t sample;
  memcpy(&sample, row + 2 * index, sizeof sample);
  return sample;
}

static bool is_opaque(const isb_resize_parameters *parameters) {
  const isobit_image *image = &parameters->image;
  const size_t pixel_size = image->channels * parameters->sample_size;
  for (size_t y = 0; y < image->height; y++) {
    const uint8_t *alpha = image->pixels + y * image->stride + pixel_size - parameters->sample_size;
    unsigned all = UINT8_MAX;
    for (size_t x = 0; x < image->width; x++, alpha += pixel_size) {
      all &= alpha[0] & alpha[parameters->sample_size - 1];
    }
    if (all != UINT8_MAX) return false;
  }
  return true;
}

// Returns source row `y` as composited 8-bit samples, in `buffer` if it needs converting.
static const uint8_t *read_8_bit_row(const job *work, size_t y, uint8_t *buffer) {
  const isobit_image *image = &work->parameters.image;
  const uint8_t *source = image->pixels + y * image->stride;
  if (work->parameters.sample_size == 2) {
    uint8_t *high_bytes = buffer + 3 * image->width;
    for (size_t i = 0; i < image->width * image->channels; i++) {
      high_bytes[i] = (uint8_t)(load_16_bits(source, i) >> 8);
    }
    source = high_bytes;
  }
  if (!work->background) return source;
  for (size_t x = 0; x < image->width; x++, source += image->channels) {
    const unsigned alpha = source[image->channels - 1];
    for (size_t c = 0; c < 3; c++) {
      const unsigned value = source[image->channels == 4 ? c : 0];
      buffer[3 * x + c] =
          (uint8_t)((value * alpha + work->background[c] * (255 - alpha) + 127) / 255);
    }
  }
  return buffer;
}

static void add_weighted_16_bit_row(const job *work, size_t y, float weight, float *sums) {
  const isobit_image *image = &work->parameters.image;
  const uint8_t *row = image->pixels + y * image->stride;
  if (!work->background) {
    for (size_t i = 0; i < image->width * image->channels; i++) {
      sums[i] += weight * (float)load_16_bits(row, i);
    }
    return;
  }
  for (size_t x = 0; x < image->width; x++, row += 2 * image->channels) {
    const uint32_t alpha = load_16_bits(row, image->channels - 1);
    for (size_t c = 0; c < 3; c++) {
      const uint32_t value = load_16_bits(row, image->channels == 4 ? c : 0);
      const uint32_t composited =
          (value * alpha + work->background[c] * 257U * (65535 - alpha) + 32767) / 65535;
      sums[3 * x + c] += weight * (float)composited;
    }
  }
}

static void resize_rows(void *argument, size_t worker, size_t begin, size_t end) {
  const job *work = argument;
  char *scratch = work->scratch + worker * work->scratch_size;
  float *sums = (void *)scratch;
  uint16_t *result = (void *)(scratch + work->sums_size);
  uint8_t *buffer = (uint8_t *)(result + 4 * work->horizontal.to);
  for (size_t y = begin; y < end; y++) {
    const struct taps taps = work->vertical.taps[y];
    memset(sums, 0, work->sums_size);
    for (size_t t = 0; t < taps.count; t++) {
      const float weight = work->vertical.weights[y * work->vertical.max_taps + t];
      if (work->parameters.keeps_16_bits) {
        add_weighted_16_bit_row(work, taps.first + t, weight, sums);
      } else {
        work->kernels->add_weighted_bytes(weight, read_8_bit_row(work, taps.first + t, buffer),
                                          sums, work->horizontal.from * work->row_channels);
      }
    }
    filter_row(work, sums, result);
    work->parameters.sink(work->parameters.argument, y, result);
  }
}

// The colour to composite over, or NULL if compositing would change nothing.
static const uint8_t *choose_background(const isb_resize_parameters *parameters) {
  static const uint8_t white[] = {255, 255, 255};
  if (parameters->image.channels % 2 != 0) return NULL;
  return parameters->background ? parameters->background : is_opaque(parameters) ? NULL : white;
}

isobit_status isb_resize(const isobit_context *context, const isb_resize_parameters *parameters,
                         isobit_error *error) {
  enum { MIN_MULTIPLIES_PER_TASK = 1 << 16 };
  const isobit_image *image = &parameters->image;
  const size_t width = parameters->width, height = parameters->height;
  const uint8_t *background = choose_background(parameters);
  const size_t row_channels = background ? 3 : image->channels;
  const size_t row_length = image->width * row_channels;
  job work = {*parameters,
              isb_elementwise_kernels_for(context->backend),
              background,
              row_channels,
              plan_filter(image->width, width),
              plan_filter(image->height, height),
              .sums_size = row_length * sizeof(float) + sizeof(pixel)};
  const size_t buffer_size =
      background || parameters->sample_size == 2 ? image->width * (3 + image->channels) : 0;
  work.scratch_size =
      size_round_up(work.sums_size + 4 * width * sizeof(uint16_t) + buffer_size, ISB_ALIGNMENT);
  const size_t filters_size = size_round_up(
      get_filter_size(&work.horizontal) + get_filter_size(&work.vertical), ISB_ALIGNMENT);
  char *memory =
      isb_allocate(context, filters_size + context->parallel.threads * work.scratch_size, error);
  if (!memory) return ISOBIT_ERROR_MEMORY;

  const isb_float_env callers = isb_float_env_enter();
  fill_filter(&work.horizontal, memory);
  fill_filter(&work.vertical, memory + get_filter_size(&work.horizontal));
  isb_float_env_leave(callers);
  work.scratch = memory + filters_size;
  const size_t multiply_count = size_add(size_mul(work.vertical.max_taps, row_length), 16 * width);
  isb_parallel_for(context, height, size_div_up(MIN_MULTIPLIES_PER_TASK, multiply_count),
                   resize_rows, &work);
  isb_release(context, memory);
  return ISOBIT_OK;
}
