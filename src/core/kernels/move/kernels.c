#include "core/kernels/move/kernels.h"

#include <string.h>

#include "simd_bytes.h"

// Covers each row with moves of `width` bytes, of which the last may overlap the one before.
ISB_INLINE void copy_rows_by(size_t width, const uint8_t *input, size_t input_stride,
                             uint8_t *output, size_t output_stride, size_t rows, size_t size) {
  const size_t last = size - width;
  for (size_t row = 0; row < rows; row++) {
    const uint8_t *from = input + row * input_stride;
    uint8_t *to = output + row * output_stride;
    if (width < 16) {
      memcpy(to, from, width);
    } else {
      for (size_t i = 0; i < last; i += width) memcpy(to + i, from + i, width);
    }
    if (width > 1) memcpy(to + last, from + last, width);
  }
}

static void copy_rows(const void *input, size_t input_stride, void *output, size_t output_stride,
                      size_t rows, size_t size) {
  if (input == output && input_stride == output_stride) return;
  if (size > 256) {
    for (size_t row = 0; row < rows; row++) {
      memcpy((char *)output + row * output_stride, (const char *)input + row * input_stride, size);
    }
  } else if (size >= 16) {
    copy_rows_by(16, input, input_stride, output, output_stride, rows, size);
  } else if (size >= 8) {
    copy_rows_by(8, input, input_stride, output, output_stride, rows, size);
  } else if (size >= 4) {
    copy_rows_by(4, input, input_stride, output, output_stride, rows, size);
  } else if (size >= 2) {
    copy_rows_by(2, input, input_stride, output, output_stride, rows, size);
  } else if (size == 1) {
    copy_rows_by(1, input, input_stride, output, output_stride, rows, size);
  }
}

// Full-vector stores overrun into the following runs, so the last `tail_count` use exact stores.
static void repeat_elements(const void *input, size_t size, size_t count, size_t repeats,
                            void *output) {
  const size_t run = repeats * size, tail_count = size_div_up(VBYTES, run);
  const bool has_splat = size == sizeof(uint8_t) || size == sizeof(int32_t);
  const uint8_t *from = input;
  uint8_t *to = output;
  for (size_t i = 0; i < count; i++, from += size, to += run) {
    if (!has_splat || i + tail_count >= count) {
      isb_fill(to, repeats, from, size);
    } else if (size == sizeof(uint8_t)) {
      const vu8 value = vu8_splat(*from);
      for (size_t k = 0; k < run; k += VBYTES) vu8_store(to + k, value);
    } else {
      const vi32 value = vi32_splat(((const int32_t *)input)[i]);
      for (size_t k = 0; k < repeats; k += VLANES) vi32_store((int32_t *)(void *)to + k, value);
    }
  }
}

// Every backend has shuffles within 128 bits, and compilers find them in these expressions.
enum { TILE = 4 };
typedef uint32_t u32x4 __attribute__((vector_size(TILE * sizeof(uint32_t))));

// Interleaving the rows twice transposes them.
ISB_INLINE void interleave(u32x4 rows[TILE]) {
  const u32x4 a = rows[0], b = rows[1], c = rows[2], d = rows[3];
  rows[0] = (u32x4){a[0], c[0], a[1], c[1]};
  rows[1] = (u32x4){a[2], c[2], a[3], c[3]};
  rows[2] = (u32x4){b[0], d[0], b[1], d[1]};
  rows[3] = (u32x4){b[2], d[2], b[3], d[3]};
}

// Transposes a row of `count` 4x4 tiles into a column of tiles. Strides are in bytes.
ISB_INLINE void transpose_tiles(const char *from, size_t from_stride, char *to, size_t to_stride,
                                size_t count) {
  ISB_NO_UNROLL for (; count > 0; count--, from += sizeof(u32x4), to += TILE * to_stride) {
    u32x4 tile[TILE];
    ISB_UNROLL for (size_t i = 0; i < TILE; i++)
        memcpy(&tile[i], from + i * from_stride, sizeof *tile);
    interleave(tile);
    interleave(tile);
    ISB_UNROLL for (size_t i = 0; i < TILE; i++) memcpy(to + i * to_stride, &tile[i], sizeof *tile);
  }
}

static void transpose_words(const void *input, size_t input_stride, void *output,
                            size_t output_stride, size_t rows, size_t columns) {
  enum { WORD = sizeof(uint32_t) };
  const size_t aligned_count = columns - columns % TILE;
  const char *from = input;
  char *to = output;
  size_t row = 0;
  ISB_NO_UNROLL for (; row + TILE <= rows; row += TILE) {
    transpose_tiles(from + row * input_stride * WORD, input_stride * WORD, to + row * WORD,
                    output_stride * WORD, aligned_count / TILE);
  }
  // The remainder: the columns right of the tiles, and the rows below them.
  ISB_NO_UNROLL for (size_t i = aligned_count < columns ? 0 : row; i < rows; i++) {
    ISB_NO_UNROLL for (size_t column = i < row ? aligned_count : 0; column < columns; column++)
        memcpy(to + (column * output_stride + i) * WORD, from + (i * input_stride + column) * WORD,
               WORD);
  }
}

const isb_move_kernels ISB_KERNEL_TABLE(move) = {copy_rows, repeat_elements, transpose_words};
