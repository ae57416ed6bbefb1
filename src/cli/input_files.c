#include "cli/input_files.h"

#include <string.h>

#include "cli/image/decode.h"
#include "cli/io/console.h"
#include "cli/io/npz.h"
#include "cli/io/system.h"
#include "cli/models.h"

static bool has_input_extension(const char *name) {
  static const char *const extensions[] = {
      ".npy", ".npz",  ".png",  ".apng", ".jpg",  ".jpeg", ".jpe",  ".jfif", ".bmp",
      ".gif", ".webp", ".heic", ".heif", ".avif", ".tif",  ".tiff", ".jxl",  ".jp2",
      ".ppm", ".pgm",  ".pbm",  ".pnm",  ".tga",  ".psd",  ".exr",  ".hdr",  ".ico",
      ".svg", ".dcm",  ".dng",  ".cr2",  ".cr3",  ".nef",  ".arw",  ".wav",  ".flac"};
  for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
    if (has_extension(name, extensions[i])) return true;
  }
  return false;
}

// An unreadable file counts as an input, so that it is reported.
static bool has_input_magic(const char *path) {
  const int descriptor = system_open(path);
  if (descriptor < 0) return true;
  char header[64] = {0};
  const int size = system_read(descriptor, header, sizeof header, 0);
  system_close(descriptor);
  return size < 0 || image_has_magic(header, (size_t)size) || npy_has_magic(header, (size_t)size);
}

static bool is_input_file(const char *path) {
  const path_kind kind = system_get_path_kind(path);
  if (kind == PATH_DIRECTORY) warn("warning: the subdirectory %s is not searched", path);
  // Reading a pipe could block forever. A broken link is kept, to be reported.
  if (has_input_extension(path)) return kind == PATH_FILE || kind == PATH_MISSING;
  return kind == PATH_FILE && has_input_magic(path);
}

const char **expand_directories(const char *const *paths, size_t count, size_t *file_count) {
  const char ***listings = allocate(count, sizeof *listings);
  size_t capacity = count;
  for (size_t i = 0; i < count; i++) {
    if (system_get_path_kind(paths[i]) != PATH_DIRECTORY) continue;
    listings[i] = list_directory(paths[i], NULL);
    for (const char **name = listings[i]; *name; name++) capacity++;
  }
  const char **files = allocate(capacity, sizeof *files);
  *file_count = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t previous_count = *file_count;
    if (!listings[i]) files[(*file_count)++] = paths[i];
    for (const char **name = listings[i]; name && *name; name++) {
      const char *path = format_string("%s%s", add_trailing_slash(paths[i]), *name);
      if (**name != '.' && is_input_file(path)) files[(*file_count)++] = path;
    }
    if (*file_count == previous_count)
      fail("the directory %s holds no .npy, .npz, image or audio file", paths[i]);
  }
  return files;
}

// Returns the index in `names` of the array for an input, or SIZE_MAX.
static size_t find_array(const isobit_model *model, size_t input_index, const char *const *names) {
  const isobit_tensor_info *input = isobit_model_input(model, input_index);
  const char *candidates[] = {get_public_name(input), input->name,
                              format_string("arr_%zu", input_index)};
  for (size_t k = 0; k < sizeof candidates / sizeof *candidates; k++) {
    for (size_t i = 0; names[i]; i++) {
      if (strcmp(names[i], candidates[k]) == 0) return i;
    }
  }
  return SIZE_MAX;
}

_Noreturn static void fail_missing_array(const isobit_model *model, size_t input_index,
                                         const char *path, const char *const *names) {
  const char *list = names[0];
  for (size_t i = 1; names[i]; i++) list = format_string("%s, %s", list, names[i]);
  fail("%s has no array named \"%s\" for input %zu; it has: %s", path,
       get_public_name(isobit_model_input(model, input_index)), input_index, list);
}

void assign_archive(const isobit_model *model, const char *path, const char **input_paths) {
  const file archive = read_file(path, NO_SIZE_LIMIT);
  const char **names = npz_list_arrays(&archive);
  size_t assigned_count = 0, missing_index = SIZE_MAX;
  for (size_t i = 0; isobit_model_input(model, i); i++) {
    if (input_paths[i]) continue;
    if (find_array(model, i, names) != SIZE_MAX) {
      input_paths[i] = path;
      assigned_count++;
    } else if (missing_index == SIZE_MAX) {
      missing_index = i;
    }
  }
  if (assigned_count == 0 && missing_index == SIZE_MAX)
    fail("%s is not used: every input already has a file", path);
  // An unused array beside an input that has none is probably misnamed.
  if (missing_index != SIZE_MAX && names[assigned_count])
    fail_missing_array(model, missing_index, path, names);
}

file extract_input(const isobit_model *model, size_t input_index, const file *archive) {
  const char **names = npz_list_arrays(archive);
  const size_t index = names[1] ? find_array(model, input_index, names) : 0;
  if (index == SIZE_MAX) fail_missing_array(model, input_index, archive->path, names);
  return npz_extract_array(archive, index);
}
