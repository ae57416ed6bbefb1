#include "cli/io/files.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/console.h"
#include "cli/io/system.h"

// Reads start with a capacity of FIRST_READ, and none requests more than MAX_READ_SIZE.
enum { INITIAL_CAPACITY = 1 << 16, MAX_READ_SIZE = 1 << 30, MAX_LINKS = 40 };

void fail_with_system_error(const char *action, const char *path) {
  fail("cannot %s %s: %s", action, path,
       (const char *)adopt_allocation(system_get_error_message()));
}

const char *get_directory(const char *path) {
  size_t length = strlen(path);
  while (length > 0 && path[length - 1] != '/') length--;
  return format_string("%.*s", (int)length, path);
}

const char *add_trailing_slash(const char *directory) {
  return format_string("%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/");
}

// Returns N if `path` resolves to /dev/fd/N, or -1.
static int parse_descriptor_path(const char *path) {
  const char *directory = get_directory(path), *name = path + strlen(directory);
  const bool is_number = *name && strlen(name) < 8 && !name[strspn(name, "0123456789")];
  return is_number && is_same_file(format_string("%s.", directory), "/dev/fd")
             ? (int)strtol(name, NULL, 10)
             : -1;
}

path_target resolve_path_target(const char *path, int standard_descriptor) {
  if (strcmp(path, "-") == 0) return (path_target){path, standard_descriptor};
  const char *cursor = path;
  for (int links = 0; links < MAX_LINKS; links++) {
    const int descriptor = parse_descriptor_path(cursor);
    const char *target = descriptor < 0 ? adopt_allocation(system_read_link(cursor)) : NULL;
    if (!target) return (path_target){cursor, descriptor};
    cursor = resolve_relative_path(cursor, target);
  }
  fail("cannot follow %s: too many levels of symbolic links", path);
}

bool is_stream(const char *path) {
  return resolve_path_target(path, STANDARD_INPUT).descriptor >= 0 ||
         system_get_path_kind(path) == PATH_STREAM;
}

_Noreturn static void fail_size_limit(const char *path, size_t limit) {
  fail("%s is too large: the limit for such a file is %zu bytes", path, limit);
}

open_file open_for_reading(const char *path, size_t limit) {
  static bool is_stdin_consumed;
  if (resolve_path_target(path, STANDARD_INPUT).descriptor == STANDARD_INPUT) {
    // A redirected file can be opened again by name, but "-" reads from the current offset.
    if (strcmp(path, "-") == 0 || system_get_file_size(STANDARD_INPUT) < 0) {
      if (is_stdin_consumed) fail("standard input can serve as only one of the files");
      is_stdin_consumed = true;
      return (open_file){path, STANDARD_INPUT, .limit = limit};
    }
  }
  if (system_get_path_kind(path) == PATH_DIRECTORY)
    fail("%s is a directory; a file is expected", path);
  const int descriptor = system_open(path);
  if (descriptor < 0) fail_with_system_error("read", path);
  const double size = system_get_file_size(descriptor);
  if (size > (double)limit) fail_size_limit(path, limit);
  return (open_file){path, descriptor, size >= 0, size >= 0 ? (size_t)size : 0, limit};
}

static size_t read_some(const open_file *source, char *bytes, size_t size, double offset) {
  const int count = system_read(source->descriptor, bytes,
                                size < MAX_READ_SIZE ? (int)size : MAX_READ_SIZE, offset);
  if (count < 0) fail_with_system_error("read", source->path);
  return (size_t)count;
}

bool read_file_range(const open_file *source, size_t offset, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const size_t count =
        read_some(source, (char *)bytes + done, size - done, (double)(offset + done));
    if (count == 0) return false;
    done += count;
  }
  return true;
}

// A pipe has no size, so the buffer grows until end of file.
file read_to_end(const open_file *source) {
  file result = {.path = source->path};
  size_t capacity = 0;
  for (size_t count = 1; count > 0; result.size += count) {
    if (result.size > source->limit) fail_size_limit(source->path, source->limit);
    if (result.size == capacity) {
      capacity = capacity == 0 ? source->size + INITIAL_CAPACITY : capacity + capacity / 2;
      char *grown = realloc(result.bytes, capacity);
      if (!grown) fail("out of memory: could not read %s", source->path);
      result.bytes = grown;
    }
    count = read_some(source, result.bytes + result.size, capacity - result.size, -1);
  }
  result.bytes[result.size] = '\0';
  adopt_allocation(result.bytes);
  return result;
}

file read_file(const char *path, size_t limit) {
  const open_file source = open_for_reading(path, limit);
  const file result = read_to_end(&source);
  if (source.descriptor != STANDARD_INPUT) system_close(source.descriptor);
  return result;
}

int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **list_directory(const char *path, const char *suffix) {
  char *list = adopt_allocation(system_list(path));
  if (!list) fail_with_system_error("list", path);
  const char **names = allocate(strlen(list) / 2 + 1, sizeof *names);
  size_t count = 0;
  for (char *name = strtok(list, "/"); name; name = strtok(NULL, "/")) {
    const char *last_dot = strrchr(name, '.');
    if (!suffix || (last_dot && strcmp(last_dot, suffix) == 0)) names[count++] = name;
  }
  qsort(names, count, sizeof *names, compare_names);
  return names;
}

bool has_extension(const char *name, const char *extension) {
  const char *last_dot = strrchr(name, '.');
  if (!last_dot) return false;
  while (*extension && tolower((unsigned char)*last_dot) == *extension) last_dot++, extension++;
  return !*last_dot && !*extension;
}

bool is_same_file(const char *a, const char *b) {
  const char *resolved_a = adopt_allocation(system_resolve(a)),
             *resolved_b = adopt_allocation(system_resolve(b));
  return resolved_a && resolved_b && strcmp(resolved_a, resolved_b) == 0;
}

const char *make_relative_path(const char *origin, const char *target) {
  if (is_stream(target)) return target;
  const char *directory =
      adopt_allocation(system_resolve(format_string("%s.", get_directory(origin))));
  if (!directory) fail_with_system_error("write", origin);
  // Only directories are resolved: a link to the current model should stay one.
  const char *target_directory = get_directory(target);
  const char *resolved = adopt_allocation(system_resolve(format_string("%s.", target_directory)));
  if (!resolved) fail_with_system_error("find", target);
  const char *from = add_trailing_slash(directory);
  const char *to =
      format_string("%s%s", add_trailing_slash(resolved), target + strlen(target_directory));
  size_t prefix_length = 0, prefix_slash_count = 0;
  for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
    if (from[i] != '/') continue;
    prefix_length = i + 1;
    prefix_slash_count++;
  }
  // On Windows no ".." leads to another drive, or out of //server/share/.
  if (prefix_slash_count < (from[1] == '/' ? 4 : 1)) return to;
  const char *path = to + prefix_length;
  for (const char *cursor = from + prefix_length; *cursor; cursor++) {
    if (*cursor == '/') path = format_string("../%s", path);
  }
  return path;
}

const char *resolve_relative_path(const char *origin, const char *relative) {
  const bool absolute = relative[0] == '/' || (relative[0] && strncmp(relative + 1, ":/", 2) == 0);
  return absolute ? relative : format_string("%s%s", get_directory(origin), relative);
}
