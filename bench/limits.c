// Minimal loops that bound kernel throughput, and drivers for C math libraries.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
enum { VECTOR_BYTES = 16 };
#define DOT_PAIRS(a, b) wasm_i32x4_dot_i16x8(a, b)
#elif defined(__AVX512VNNI__)
#include <immintrin.h>
enum { VECTOR_BYTES = 64, KR = 4 };
#define ADD_DOT(sum, a, b) _mm512_dpbusd_epi32((__m512i)(sum), (__m512i)(a), (__m512i)(b))
#elif defined(__AVX2__)
#include <immintrin.h>
enum { VECTOR_BYTES = 32 };
#define DOT_PAIRS(a, b) _mm256_madd_epi16((__m256i)(a), (__m256i)(b))
#elif defined(__SSE2__)
#include <emmintrin.h>
enum { VECTOR_BYTES = 16 };
#define DOT_PAIRS(a, b) _mm_madd_epi16((__m128i)(a), (__m128i)(b))
#else
#include <arm_neon.h>
enum { VECTOR_BYTES = 16 };
#define DOT_PAIRS(a, b)                                                             \
  vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)(a)), vget_low_s16((int16x8_t)(b))), \
             vmull_high_s16((int16x8_t)(a), (int16x8_t)(b)))
#endif

#ifndef ADD_DOT
enum { KR = 2 };  // Multiply-accumulates per lane and instruction.
#define ADD_DOT(sum, a, b) ((sum) + (lanes)DOT_PAIRS(a, b))
#endif

typedef int32_t lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef floats unaligned_floats __attribute__((aligned(4)));

enum { ROWS = 4, COLUMNS = 2, DEPTH = 128 };
enum { TILE_PRODUCTS = KR * ROWS * COLUMNS * DEPTH * VECTOR_BYTES / sizeof(int32_t) };

// External linkage, so that the compiler cannot assume their contents. They fit in L1.
int32_t activations[DEPTH][ROWS];
lanes weights[DEPTH][COLUMNS], totals[ROWS][COLUMNS];

// A function of its own, since V8 optimises code only between calls.
__attribute__((noinline)) void multiply_tile(void) {
  lanes sums[ROWS][COLUMNS] = {0};
#pragma GCC unroll 1
  for (size_t k = 0; k < DEPTH; k++) {
#pragma GCC unroll 4
    for (size_t row = 0; row < ROWS; row++) {
      const lanes lhs = (lanes){0} + activations[k][row];
      sums[row][0] = (lanes)ADD_DOT(sums[row][0], lhs, weights[k][0]);
      sums[row][1] = (lanes)ADD_DOT(sums[row][1], lhs, weights[k][1]);
    }
  }
  memcpy(totals, sums, sizeof sums);
}

float float_activations[DEPTH][ROWS];
floats float_weights[DEPTH][COLUMNS], float_totals[ROWS][COLUMNS];

__attribute__((noinline)) void multiply_float_tile(void) {
  floats sums[ROWS][COLUMNS] = {0};
#pragma GCC unroll 1
  for (size_t k = 0; k < DEPTH; k++) {
#pragma GCC unroll 4
    for (size_t row = 0; row < ROWS; row++) {
      sums[row][0] += float_activations[k][row] * float_weights[k][0];
      sums[row][1] += float_activations[k][row] * float_weights[k][1];
    }
  }
  memcpy(float_totals, sums, sizeof sums);
}

// Executes this many integer and float multiply-accumulates, with no packing, requantization or
// cache misses. Floats use no FMA, since isobit cannot. The counts are doubles because they may
// exceed 2^32.
void dot_products(double integer_count, double float_count) {
  for (size_t remaining = (size_t)(integer_count / TILE_PRODUCTS); remaining > 0; remaining--) {
    multiply_tile();
    __asm__ volatile("" : : : "memory");
  }
  for (size_t remaining = (size_t)(KR * float_count / TILE_PRODUCTS); remaining > 0; remaining--) {
    multiply_float_tile();
    __asm__ volatile("" : : : "memory");
  }
}

enum { FLOAT_LANES = VECTOR_BYTES / sizeof(float) };
size_t float_lanes(void) { return FLOAT_LANES; }

void map_scalars(float (*function)(float), const float *x, float *y, size_t count) {
  for (size_t i = 0; i < count; i++) y[i] = function(x[i]);
}

// Below, `count` is a multiple of float_lanes().

// Not memcpy, which at some alignments takes a path several times slower on some CPUs.
void copy_floats(const float *x, float *y, size_t count) {
  for (size_t i = 0; i < count; i += FLOAT_LANES) {
    *(unaligned_floats *)(y + i) = *(const unaligned_floats *)(x + i);
    __asm__ volatile("" : : : "memory");
  }
}

void map_vectors(floats (*function)(floats), const float *x, float *y, size_t count) {
  for (size_t i = 0; i < count; i += FLOAT_LANES) {
    *(unaligned_floats *)(y + i) = function(*(const unaligned_floats *)(x + i));
  }
}
