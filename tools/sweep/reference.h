// What the results should be, from code that shares nothing with the library.
#ifndef ISOBIT_TOOLS_SWEEP_REFERENCE_H_
#define ISOBIT_TOOLS_SWEEP_REFERENCE_H_

#include "inputs.h"

// The correctly rounded results, from the sources below. One function for each process.
void expected_results(isobit_function function, const batch *x, batch *y);

// The authoritative correctly rounded result, by MPFR.
float oracle(isobit_function function, float x);
// f(0) and f'(0), by MPFR. False unless both are finite.
bool oracle_tangent(isobit_function function, double *value, double *slope);

// The filter in front of it, for the functions with modes: results in double precision, by SLEEF,
// whose relative error is below FILTER_ERROR wherever they round to a finite float other than zero.
#define FILTER_ERROR 0x1p-42
void filter(isobit_function function, const batch *x, double *y);

// The functions without modes, by the C library.
void plain_reference(isobit_function function, const batch *inputs, batch *y);

#endif  // ISOBIT_TOOLS_SWEEP_REFERENCE_H_
