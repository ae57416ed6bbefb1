// The module of `isobit/image`: the CLI's decoder, and storage for its result.
#include "cli/image/decode.h"

static isobit_image decoded;
static size_t bit_depth;

const isobit_image *js_decoded(void) { return &decoded; }

size_t js_decoded_bit_depth(void) { return bit_depth; }

// Returns NULL, or else the reason for failing.
const char *js_decode(const void *file, size_t size, bool is_legacy) {
  return image_decode(file, size, is_legacy, &decoded, &bit_depth);
}
