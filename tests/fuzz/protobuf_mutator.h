// Edits one field of a protobuf message, at any depth, and corrects the lengths around it. An edit
// of bare bytes that changes a size breaks every enclosing length, and is refused at once.
#ifndef ISOBIT_TESTS_FUZZ_PROTOBUF_MUTATOR_H_
#define ISOBIT_TESTS_FUZZ_PROTOBUF_MUTATOR_H_

#include <stddef.h>
#include <stdint.h>

// libFuzzer's own edits of bare bytes.
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

// Returns the new size. Bytes that are no message get libFuzzer's edits.
size_t mutate_protobuf(uint8_t *message, size_t size, size_t capacity, uint32_t seed);

#endif  // ISOBIT_TESTS_FUZZ_PROTOBUF_MUTATOR_H_
