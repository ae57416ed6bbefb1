// Finds a model's inputs in directories and in .npz files.
#ifndef ISOBIT_CLI_INPUT_FILES_H_
#define ISOBIT_CLI_INPUT_FILES_H_

#include "cli/io/files.h"
#include "isobit/model.h"

// Replaces each directory in `paths` with the arrays and images in it, except hidden ones. An image
// of an unsupported format is included, so that it is reported. Fails if a directory has none.
const char **expand_directories(const char *const *paths, size_t count, size_t *file_count);

// Sets input_paths[i] to `path` for each input i that has an array in that .npz file and no path
// yet. Fails if there is none.
void assign_archive(const isobit_model *model, const char *path, const char **input_paths);
// Returns the .npy file for an input: the array with its name, np.savez's unnamed "arr_INDEX", or
// the archive's only array.
file extract_input(const isobit_model *model, size_t input_index, const file *archive);

#endif  // ISOBIT_CLI_INPUT_FILES_H_
