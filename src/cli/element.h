// Single elements of any type that a .npy file may hold.
#ifndef ISOBIT_CLI_ELEMENT_H_
#define ISOBIT_CLI_ELEMENT_H_

#include "cli/io/npy.h"

uint64_t get_element_bits(const array *values, size_t index);
// Exact, but for integers beyond 2^53.
double get_element_value(const array *values, size_t index);
// The shortest decimal that identifies the element.
const char *format_element(const array *values, size_t index);

// The element's ordinal in the order of all the values of `type`, so that neighbours are 1 apart
// and infinity is 1 past the largest. Both zeros have one ordinal. A float of a wider type is
// rounded first. Not for NaN.
uint64_t get_element_ordinal(const array *values, size_t index, element_type type);

#endif  // ISOBIT_CLI_ELEMENT_H_
