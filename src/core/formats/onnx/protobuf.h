// Reading protocol buffers from an untrusted file.
//
// A field that is malformed, overruns its message or has the wrong wire type sets the
// file's sticky error flag and ends the message, so a caller can keep reading and check once.
#ifndef ISB_CORE_FORMATS_ONNX_PROTOBUF_H_
#define ISB_CORE_FORMATS_ONNX_PROTOBUF_H_

#include "core/base/file.h"

// The bytes of a message or a string. `position` is a file offset, and 0 for an absent field.
typedef struct isb_message {
  size_t position, size;
} isb_message;

typedef enum isb_wire {
  ISB_WIRE_VARINT = 0,
  ISB_WIRE_64_BITS = 1,
  ISB_WIRE_BYTES = 2,
  ISB_WIRE_32_BITS = 5
} isb_wire;

// Finds the next length-delimited field numbered `field`, and advances `rest` past it.
bool isb_proto_next(isb_file *file, isb_message *rest, uint32_t field, isb_message *found);
// Returns the last such field, which wins for a non-repeated field.
isb_message isb_proto_get_field(isb_file *file, isb_message message, uint32_t field);
size_t isb_proto_count(isb_file *file, isb_message message, uint32_t field);

// An iterator over a repeated numeric field, packed or not. Initialize `packed` to zero.
typedef struct isb_numbers {
  isb_message rest;
  uint32_t field;
  isb_wire wire;
  isb_message packed;
} isb_numbers;

bool isb_proto_next_number(isb_file *file, isb_numbers *numbers, uint64_t *bits);
// Returns the last varint numbered `field`, or `fallback`.
int64_t isb_proto_get_integer(isb_file *file, isb_message message, uint32_t field,
                              int64_t fallback);

bool isb_proto_equals(isb_file *file, isb_message string, const char *text);

#endif  // ISB_CORE_FORMATS_ONNX_PROTOBUF_H_
