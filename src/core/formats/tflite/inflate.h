// Decompressing DEFLATE (RFC 1951), for the files in a model's appended zip archive.
#ifndef ISB_CORE_FORMATS_TFLITE_INFLATE_H_
#define ISB_CORE_FORMATS_TFLITE_INFLATE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Decompresses the untrusted `input`. Returns whether it is valid and yields exactly `output_size`
// bytes.
bool isb_inflate(const uint8_t *input, size_t input_size, uint8_t *output, size_t output_size);

#endif  // ISB_CORE_FORMATS_TFLITE_INFLATE_H_
