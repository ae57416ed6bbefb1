// Finding and reading files. "-" is standard input. Each function fails the command with a message
// that names the file.
#ifndef ISOBIT_CLI_IO_FILES_H_
#define ISOBIT_CLI_IO_FILES_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct file {
  const char *path;
  char *bytes;  // Followed by a zero byte.
  size_t size;
} file;

#define NO_SIZE_LIMIT ((size_t)PTRDIFF_MAX - 1)

// Refuses a file of more than `limit` bytes, unread if its size is known.
file read_file(const char *path, size_t limit);

typedef struct open_file {
  const char *path;
  int descriptor;
  bool has_size;  // False for a stream, which can only be read whole.
  size_t size, limit;
} open_file;

open_file open_for_reading(const char *path, size_t limit);
// False if the file ends first.
bool read_file_range(const open_file *source, size_t offset, void *bytes, size_t size);
file read_to_end(const open_file *source);

enum { STANDARD_INPUT = 0, STANDARD_OUTPUT = 1 };

// The result of following a path's symbolic links: a path that need not exist, or an inherited
// descriptor, as for /dev/stdout.
typedef struct path_target {
  const char *path;
  int descriptor;  // Or -1.
} path_target;

// "-" resolves to `standard_descriptor`.
path_target resolve_path_target(const char *path, int standard_descriptor);
// Whether the path is a descriptor, a pipe or a device, rather than a file's name.
bool is_stream(const char *path);
// The directory that holds `path`, with its final slash; or "" for the current one.
const char *get_directory(const char *path);
// A directory's path, which must not be empty, ending in one slash.
const char *add_trailing_slash(const char *directory);

// Fails with "cannot ACTION PATH" and the system's reason.
_Noreturn void fail_with_system_error(const char *action, const char *path);

// The names in a directory that end in `suffix`, or all if that is NULL, sorted, and then NULL.
const char **list_directory(const char *path, const char *suffix);

// Ignores the case of `name`. `extension` is in lower case, with its dot.
bool has_extension(const char *name, const char *extension);

// Compares two pointers to strings, for qsort and bsearch.
int compare_names(const void *a, const void *b);

bool is_same_file(const char *a, const char *b);

// Returns the path of the existing `target`, relative to the directory of `origin`.
const char *make_relative_path(const char *origin, const char *target);
// The inverse: resolves `relative` against the directory of `origin`.
const char *resolve_relative_path(const char *origin, const char *relative);

#endif  // ISOBIT_CLI_IO_FILES_H_
