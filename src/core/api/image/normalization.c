#include "core/api/image/normalization.h"

#include <string.h>

#include "core/api/operators/encoding.h"

// ImageNet's are 255 times the ones that torchvision documents.
const float isb_normalization_presets[][2][3] = {
    [ISOBIT_NORMALIZATION_RAW] = {{0, 0, 0}, {1, 1, 1}},
    [ISOBIT_NORMALIZATION_UNIT] = {{0, 0, 0}, {255, 255, 255}},
    [ISOBIT_NORMALIZATION_SIGNED] = {{127.5F, 127.5F, 127.5F}, {127.5F, 127.5F, 127.5F}},
    [ISOBIT_NORMALIZATION_IMAGENET] = {{123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}}};

const char *isobit_normalization_name(isobit_normalization normalization) {
  static const char *const names[] = {"auto", "raw", "unit", "signed", "imagenet", "custom"};
  return (size_t)normalization < ISB_COUNT_OF(names) ? names[normalization] : NULL;
}

typedef struct range {
  double min, max;
} range;

// For a valid zero point these products are exact, whatever the rounding mode.
static range compute_range(isobit_dtype dtype, isobit_quantization quantization) {
  const isb_quantized_range limits = get_dtype_range(dtype);
  return (range){quantization.scale * ((double)limits.min - quantization.zero_point),
                 quantization.scale * ((double)limits.max - quantization.zero_point)};
}

// Intersection over union.
static double compute_overlap(range a, range b) {
  const double low = a.min > b.min ? a.min : b.min, high = a.max < b.max ? a.max : b.max;
  return (high - low) / ((a.max > b.max ? a.max : b.max) - (a.min < b.min ? a.min : b.min));
}

// The normalization whose output range matches a quantized range, or AUTO. CUSTOM is p - 128. An
// 8-bit input takes raw pixels if they span its range, which ImageNet's three channels do not.
static isobit_normalization match_range(range quantized, isobit_dtype dtype) {
  static const struct {
    range pixels;
    isobit_normalization normalization;
  } usual[] = {{{-1, 1}, ISOBIT_NORMALIZATION_SIGNED},
               {{0, 1}, ISOBIT_NORMALIZATION_UNIT},
               {{0, 255}, ISOBIT_NORMALIZATION_RAW},
               {{-128, 127}, ISOBIT_NORMALIZATION_CUSTOM}};
  if (quantized.min > -2.3 && quantized.min < -1.9 && quantized.max > 2.3 && quantized.max < 2.9) {
    return ISOBIT_NORMALIZATION_IMAGENET;
  }
  for (size_t i = 0; i < ISB_COUNT_OF(usual); i++) {
    if (compute_overlap(quantized, usual[i].pixels) > 0.93)
      return isb_is_quantized(dtype) ? ISOBIT_NORMALIZATION_RAW : usual[i].normalization;
  }
  return ISOBIT_NORMALIZATION_AUTO;
}

isobit_normalization isobit_normalization_for(isobit_dtype dtype,
                                              isobit_quantization quantization) {
  if (isb_is_float(dtype)) return ISOBIT_NORMALIZATION_AUTO;
  return isb_is_quantized(dtype) && quantization.scale > 0
             ? match_range(compute_range(dtype, quantization), dtype)
             : ISOBIT_NORMALIZATION_RAW;
}

// The preset with this mean and deviation, or CUSTOM. On an 8-bit input RAW skips quantization, so
// it is not a candidate there.
static isobit_normalization find_preset(const isb_input_evidence *evidence) {
  for (int preset = isb_is_float(evidence->dtype) ? ISOBIT_NORMALIZATION_RAW
                                                  : ISOBIT_NORMALIZATION_UNIT;
       preset < ISOBIT_NORMALIZATION_CUSTOM; preset++) {
    bool same = true;
    for (size_t c = 0; c < 3; c++) {
      same &= evidence->mean[c] == isb_normalization_presets[preset][0][c] &&
              evidence->deviation[c] == isb_normalization_presets[preset][1][c];
    }
    if (same) return (isobit_normalization)preset;
  }
  return ISOBIT_NORMALIZATION_CUSTOM;
}

static bool is_near(double a, double b) { return a - b <= 2 && b - a <= 2; }

// Uses the metadata's mean and deviation, and returns false if they are implausible. On an 8-bit
// input they usually restate the quantization, and raw pixels then avoid a second rounding.
static bool apply_metadata(const isb_input_evidence *evidence, range quantized,
                           isobit_normalization_info *info) {
  const bool is_quantized = !isb_is_float(evidence->dtype);
  bool restates = is_quantized;
  for (size_t c = 0; c < 3; c++) {
    const float mean = evidence->mean[c], deviation = evidence->deviation[c];
    if (!__builtin_isfinite(mean) || !__builtin_isfinite(deviation) || deviation <= 0 ||
        isb_is_for_unit_pixels(mean, deviation)) {
      return false;
    }
    if (!is_quantized) continue;
    // Pixels 0 and 255 in quantization steps from the minimum. The middle half of that interval
    // must not be clipped, and the interval must span 64 steps.
    const double scale = evidence->quantization.scale;
    const double black = (-mean / (double)deviation - quantized.min) / scale;
    const double white = black + 255 / (double)deviation / scale, quarter = (white - black) / 4;
    if (black + quarter < 0 || white - quarter > 255 || quarter < 16) return false;
    restates &= is_near(black, 0) && is_near(white, 255);
  }
  info->normalization = restates ? ISOBIT_NORMALIZATION_RAW : find_preset(evidence);
  memcpy(info->mean, evidence->mean, sizeof info->mean);
  memcpy(info->deviation, evidence->deviation, sizeof info->deviation);
  info->basis = ISOBIT_BASIS_METADATA;
  return true;
}

isobit_normalization_info isb_choose_normalization(const isb_input_evidence *evidence) {
  isobit_normalization_info info = {
      .normalization = isobit_normalization_for(evidence->dtype, evidence->quantization)};
  const float scale = evidence->quantization.scale;
  const bool has_range =
      isb_is_quantized(evidence->quantized_dtype) && scale > 0 && __builtin_isfinite(scale);
  if (!has_range && !isb_is_float(evidence->dtype)) return info;
  const range quantized =
      has_range ? compute_range(evidence->quantized_dtype, evidence->quantization) : (range){0};
  info.least = (float)quantized.min;
  info.greatest = (float)quantized.max;
  if (evidence->mean && apply_metadata(evidence, quantized, &info)) return info;
  if (!has_range) return info;
  info.normalization = match_range(quantized, evidence->dtype);
  info.basis = info.normalization == ISOBIT_NORMALIZATION_AUTO ? ISOBIT_BASIS_UNUSUAL_RANGE
                                                               : ISOBIT_BASIS_QUANTIZATION;
  for (size_t c = 0; c < 3 && info.normalization == ISOBIT_NORMALIZATION_CUSTOM; c++) {
    info.mean[c] = 128;
    info.deviation[c] = 1;
  }
  return info;
}
