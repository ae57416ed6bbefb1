#include "core/kernels/signal/kernels.h"

#include "simd_f64.h"

enum { MAX_RADIX = 5 };

typedef struct vcomplex {
  vf32 real, imaginary;
} vcomplex;

ISB_INLINE vcomplex load_complex(isb_complex_planes x, size_t index) {
  return (vcomplex){vf32_load(x.real + index), vf32_load(x.imaginary + index)};
}

ISB_INLINE void store_complex(isb_complex_planes y, size_t index, vcomplex a) {
  vf32_store(y.real + index, a.real);
  vf32_store(y.imaginary + index, a.imaginary);
}

ISB_INLINE vcomplex add_complex(vcomplex a, vcomplex b) {
  return (vcomplex){vf32_add(a.real, b.real), vf32_add(a.imaginary, b.imaginary)};
}

ISB_INLINE vcomplex subtract_complex(vcomplex a, vcomplex b) {
  return (vcomplex){vf32_sub(a.real, b.real), vf32_sub(a.imaginary, b.imaginary)};
}

// a + i b.
ISB_INLINE vcomplex add_rotated(vcomplex a, vcomplex b) {
  return (vcomplex){vf32_sub(a.real, b.imaginary), vf32_add(a.imaginary, b.real)};
}

// a - i b.
ISB_INLINE vcomplex subtract_rotated(vcomplex a, vcomplex b) {
  return (vcomplex){vf32_add(a.real, b.imaginary), vf32_sub(a.imaginary, b.real)};
}

ISB_INLINE vcomplex scale_complex(vcomplex a, float factor) {
  return (vcomplex){vf32_mul(a.real, vf32_splat(factor)),
                    vf32_mul(a.imaginary, vf32_splat(factor))};
}

ISB_INLINE vcomplex multiply_complex(vcomplex a, isb_complex b) {
  return add_rotated(scale_complex(a, b.real), scale_complex(a, b.imaginary));
}

// The DFT of a[0..radix), in place.
ISB_INLINE void run_butterfly(size_t radix, vcomplex *a) {
  const vcomplex first = a[0];
  if (radix == 2) {
    a[0] = add_complex(first, a[1]);
    a[1] = subtract_complex(first, a[1]);
  } else if (radix == 3) {
    const vcomplex sum = add_complex(a[1], a[2]),
                   even = add_complex(first, scale_complex(sum, -0.5F)),
                   odd = scale_complex(subtract_complex(a[1], a[2]), 0.866025404F);
    a[0] = add_complex(first, sum);
    a[1] = subtract_rotated(even, odd);
    a[2] = add_rotated(even, odd);
  } else if (radix == 4) {
    const vcomplex sum02 = add_complex(first, a[2]), difference02 = subtract_complex(first, a[2]),
                   sum13 = add_complex(a[1], a[3]), difference13 = subtract_complex(a[1], a[3]);
    a[0] = add_complex(sum02, sum13);
    a[1] = subtract_rotated(difference02, difference13);
    a[2] = subtract_complex(sum02, sum13);
    a[3] = add_rotated(difference02, difference13);
  } else {
    // cos(2 pi k / 5) and sin(2 pi k / 5), for k = 1 and 2.
    const float cos1 = 0.309016994F, cos2 = -0.809016994F, sin1 = 0.951056516F, sin2 = 0.587785252F;
    const vcomplex sum14 = add_complex(a[1], a[4]), difference14 = subtract_complex(a[1], a[4]),
                   sum23 = add_complex(a[2], a[3]), difference23 = subtract_complex(a[2], a[3]);
    const vcomplex even1 =
        add_complex(add_complex(first, scale_complex(sum14, cos1)), scale_complex(sum23, cos2));
    const vcomplex even2 =
        add_complex(add_complex(first, scale_complex(sum14, cos2)), scale_complex(sum23, cos1));
    const vcomplex odd1 =
        add_complex(scale_complex(difference14, sin1), scale_complex(difference23, sin2));
    const vcomplex odd2 =
        subtract_complex(scale_complex(difference14, sin2), scale_complex(difference23, sin1));
    a[0] = add_complex(add_complex(first, sum14), sum23);
    a[1] = subtract_rotated(even1, odd1);
    a[2] = subtract_rotated(even2, odd2);
    a[3] = add_rotated(even2, odd2);
    a[4] = add_rotated(even1, odd1);
  }
}

// A run's last vector may overflow into the following runs. Those are overwritten later, because
// `p` and `k` ascend while `q` descends.
ISB_INLINE void run_radix_pass(size_t radix, isb_fft_pass pass, isb_complex_planes x,
                               isb_complex_planes y) {
  const size_t run_length = pass.run_length, input_stride = pass.group_count * run_length,
               end = (run_length + VLANES - 1) / VLANES * VLANES;
  for (size_t p = 0; p < pass.group_count; p++) {
    for (size_t q = end; q > 0;) {
      q -= VLANES;
      vcomplex a[MAX_RADIX];
      ISB_UNROLL for (size_t k = 0; k < MAX_RADIX; k++) {
        if (k < radix) a[k] = load_complex(x, k * input_stride + p * run_length + q);
      }
      run_butterfly(radix, a);
      ISB_UNROLL for (size_t k = 1; k < MAX_RADIX; k++) {
        if (k < radix && p > 0)
          a[k] = multiply_complex(a[k], pass.twiddles[p * k * pass.twiddle_stride]);
      }
      ISB_UNROLL for (size_t k = 0; k < MAX_RADIX; k++) {
        if (k < radix) store_complex(y, (p * radix + k) * run_length + q, a[k]);
      }
    }
  }
}

static void run_fft_pass(const isb_fft_pass *pass, const isb_complex_planes *x,
                         const isb_complex_planes *y) {
  switch (pass->radix) {
    case 2:
      run_radix_pass(2, *pass, *x, *y);
      break;
    case 3:
      run_radix_pass(3, *pass, *x, *y);
      break;
    case 4:
      run_radix_pass(4, *pass, *x, *y);
      break;
    default:
      run_radix_pass(5, *pass, *x, *y);
  }
}

static void multiply_rows(const isb_complex *factors, size_t length, size_t batch,
                          const isb_complex_planes *x, const isb_complex_planes *y) {
  for (size_t i = 0; i < length; i++) {
    for (size_t index = i * batch; index < (i + 1) * batch; index += VLANES)
      store_complex(*y, index, multiply_complex(load_complex(*x, index), factors[i]));
  }
}

static void window_frames(const isb_frame_parameters *parameters, float *frames) {
  const isb_frame_parameters p = *parameters;
  const vf32 scale = vf32_splat(p.scale), preemphasis = vf32_splat(p.preemphasis);
  vf32 mean = vf32_zero();
  if (p.remove_dc) {
    for (size_t i = 0; i < p.length; i++)
      mean = vf32_add(mean, vf32_mul(vf32_load(frames + i * VLANES), scale));
    mean = vf32_div(mean, vf32_splat((float)p.length));
  }
  vf32 previous = vf32_sub(vf32_mul(vf32_load(frames), scale), mean);
  for (size_t i = 0; i < p.length; i++) {
    const vf32 x = vf32_sub(vf32_mul(vf32_load(frames + i * VLANES), scale), mean);
    vf32_store(frames + i * VLANES,
               vf32_mul(vf32_sub(x, vf32_mul(preemphasis, previous)), vf32_splat(p.window[i])));
    previous = x;
  }
}

static void compute_power(const isb_complex_planes *x, size_t bin_count, bool take_root) {
  for (size_t i = 0; i < bin_count * VLANES; i += VLANES) {
    const vcomplex a = load_complex(*x, i);
    const vf32 power = vf32_add(vf32_mul(a.real, a.real), vf32_mul(a.imaginary, a.imaginary));
    vf32_store(x->real + i, take_root ? vf32_sqrt(power) : power);
  }
}

static void apply_filters(const isb_mel_filter *filters, size_t band_count, const float *power,
                          float offset, float min, float *y) {
  for (size_t band = 0; band < band_count; band++) {
    const isb_mel_filter filter = filters[band];
    const float *bins = power + filter.first_bin * VLANES;
    vf32 sum = vf32_zero();
    for (size_t i = 0; i < filter.bin_count; i++)
      sum = vf32_add(sum, vf32_mul(vf32_load(bins + i * VLANES), vf32_splat(filter.weights[i])));
    vf32_store(y + band * VLANES,
               vf32_canonical(vf32_max(vf32_splat(min), vf32_add(sum, vf32_splat(offset)))));
  }
}

ISB_INLINE vf32 rescale_log(isb_log_rescaling r, vf32 x) {
  const vf32 clamped = vf32_max(vf32_splat(r.min), vf32_div(x, vf32_splat(r.divisor)));
  return vf32_canonical(vf32_mul(vf32_add(clamped, vf32_splat(r.offset)), vf32_splat(r.scale)));
}

static void rescale_logs(const isb_log_rescaling *rescaling, float *x, size_t count) {
  const isb_log_rescaling r = *rescaling;
  for (; count >= VLANES; count -= VLANES, x += VLANES) vf32_store(x, rescale_log(r, vf32_load(x)));
  vf32_store_partial(x, rescale_log(r, vf32_load_partial(x, count)), count);
}

static void compute_magnitudes(const float *x, float *y, size_t count) {
  for (size_t start = 0; start < count; start += VLANES) {
    const size_t lane_count = count - start < VLANES ? count - start : VLANES;
    float parts[2][VLANES] = {{0}};
    for (size_t i = 0; i < lane_count; i++) {
      parts[0][i] = x[2 * (start + i)];
      parts[1][i] = x[2 * (start + i) + 1];
    }
    const vf64 real = vf64_from_f32(vf32_load(parts[0])),
               imaginary = vf64_from_f32(vf32_load(parts[1]));
    const vf64 magnitude =
        vf64_sqrt(vf64_add(vf64_mul(real, real), vf64_mul(imaginary, imaginary)));
    vf32_store_partial(y + start, vf32_canonical(vf32_from_f64(magnitude)), lane_count);
  }
}

const isb_signal_kernels ISB_KERNEL_TABLE(signal) = {
    VLANES,        run_fft_pass,  multiply_rows, window_frames,
    compute_power, apply_filters, rescale_logs,  compute_magnitudes};
