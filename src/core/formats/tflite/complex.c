// Restricts complex64 tensors to the operators that support them. See graph/complex.h.
#include "core/graph/complex.h"

#include "core/formats/tflite/reader.h"

static bool only_moves_elements(uint32_t builtin) {
  return builtin == BUILTIN_RESHAPE || builtin == BUILTIN_SQUEEZE ||
         builtin == BUILTIN_EXPAND_DIMS || builtin == BUILTIN_TRANSPOSE ||
         builtin == BUILTIN_SLICE || builtin == BUILTIN_STRIDED_SLICE;
}

static bool reads_complex_input(uint32_t builtin) {
  return builtin == BUILTIN_COMPLEX_ABS || builtin == BUILTIN_REAL || builtin == BUILTIN_IMAG ||
         builtin == BUILTIN_SHAPE;
}

void isb_reader_check_complex(uint32_t builtin, isb_node *node) {
  const bool moves_complex = only_moves_elements(builtin) && isb_is_complex(node->inputs[0]);
  for (size_t i = moves_complex || reads_complex_input(builtin); i < node->input_count; i++) {
    if (isb_is_complex(node->inputs[i])) node->unsupported_reason = ISB_COMPLEX_UNSUPPORTED;
  }
  for (size_t i = 0; i < node->output_count; i++) {
    isb_tensor *output = node->outputs[i];
    if (isb_is_complex(output) && (moves_complex || builtin == BUILTIN_RFFT2D)) {
      output->dtype = ISOBIT_INT64;
      output->unsupported_reason = NULL;
    } else if (moves_complex) {
      node->unsupported_reason = ISB_COMPLEX_UNSUPPORTED;
    }
  }
}
