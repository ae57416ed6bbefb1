// NumPy's .npz format: a zip archive of .npy files, stored or deflated.
#ifndef ISOBIT_CLI_IO_NPZ_H_
#define ISOBIT_CLI_IO_NPZ_H_

#include "cli/io/files.h"

bool npz_has_magic(const file *archive);
// Returns the names of the arrays, without ".npy", followed by NULL. Fails if there are none.
const char **npz_list_arrays(const file *archive);
// Returns the .npy file of the array at `index` in that list. Fails if it is corrupt.
file npz_extract_array(const file *archive, size_t index);

#endif  // ISOBIT_CLI_IO_NPZ_H_
