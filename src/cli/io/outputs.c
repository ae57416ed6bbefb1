#include "cli/io/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "cli/io/console.h"
#include "cli/io/files.h"
#include "cli/io/system.h"

typedef enum change_kind { NEW_FILE, NEW_DIRECTORY, REMOVAL } change_kind;

// These outlive release_since, so they come straight from malloc.
typedef struct change {
  struct change *previous;
  change_kind kind;
  char *destination;  // Of a new file.
  char path[];
} change;

static change *last_change;
static bool wrote_to_standard_output;

static void pop_change(void) {
  change *previous = last_change->previous;
  free(last_change);
  last_change = previous;
}

static void discard_outputs(void) {
  for (; last_change; pop_change()) {
    if (last_change->kind != REMOVAL) system_remove(last_change->path);
  }
}

static void push_change(change_kind kind, const char *path, const char *destination) {
  const size_t path_size = strlen(path) + 1, destination_size = strlen(destination) + 1;
  change *added = malloc(sizeof *added + path_size + destination_size);
  if (!added) fail("out of memory");
  memcpy(added->path, path, path_size);
  added->destination = memcpy(added->path + path_size, destination, destination_size);
  added->kind = kind;
  if (!last_change) atexit(discard_outputs);
  added->previous = last_change;
  last_change = added;
  if (kind != REMOVAL) system_add_temporary(path);
}

// The temporary name is short, since the final one may already have the maximum length.
static int create_temporary(const char *destination) {
  static size_t count;
  const char *path;
  do {
    path = format_string("%s.isobit-%d-%zu.partial", get_directory(destination),
                         system_get_process_id(), count++);
  } while (system_get_path_kind(path) != PATH_MISSING);
  system_hold_signals(true);
  const int descriptor = system_create(path, destination);
  if (descriptor >= 0) push_change(NEW_FILE, path, destination);
  system_hold_signals(false);
  return descriptor;
}

void stage_output(const char *path, const void *head, size_t head_size, const void *body,
                  size_t body_size) {
  const path_target target = resolve_path_target(path, STANDARD_OUTPUT);
  // Use an inherited descriptor directly, since reopening it by name would lose its file offset.
  int descriptor = target.descriptor;
  wrote_to_standard_output |= descriptor == STANDARD_OUTPUT;
  if (descriptor < 0) {
    const path_kind kind = system_get_path_kind(path);
    if (kind == PATH_DIRECTORY) fail("cannot write %s: it is a directory", path);
    descriptor = kind == PATH_STREAM ? system_append(path) : create_temporary(target.path);
  }
  if (descriptor < 0) fail_with_system_error("write", path);
  const bool written =
      system_write(descriptor, head, head_size) && system_write(descriptor, body, body_size);
  const bool closed = target.descriptor >= 0 || system_close(descriptor);
  if (!written || !closed) fail_with_system_error("write", path);
}

// Returns the length of the longest prefix of `path` that is a directory. A shorter prefix need not
// be one: on Windows it may be a server's name.
static size_t find_existing_prefix(const char *path) {
  for (size_t end = strlen(path); end > 0; end--) {
    if (path[end] != '/' && path[end] != '\0') continue;
    if (system_get_path_kind(format_string("%.*s", (int)end, path)) == PATH_DIRECTORY) return end;
  }
  return 0;
}

void stage_directory(const char *path) {
  const size_t length = strlen(path);
  for (size_t end = find_existing_prefix(path) + 1; end <= length; end++) {
    if (end < length && path[end] != '/') continue;
    const char *directory = format_string("%.*s", (int)end, path);
    if (system_get_path_kind(directory) == PATH_DIRECTORY) continue;
    directory = resolve_path_target(directory, -1).path;
    system_hold_signals(true);
    if (!system_make_directory(directory)) fail_with_system_error("make the directory", directory);
    push_change(NEW_DIRECTORY, directory, "");
    system_hold_signals(false);
  }
}

void stage_removal(const char *path) { push_change(REMOVAL, path, ""); }

void commit_outputs(void) {
  system_hold_signals(true);
  for (; last_change; pop_change()) {
    if (last_change->kind == REMOVAL) system_remove(last_change->path);
    if (last_change->kind == NEW_FILE &&
        !system_rename(last_change->path, last_change->destination)) {
      fail_with_system_error("write", last_change->destination);
    }
  }
  system_clear_temporaries();
  system_hold_signals(false);
  if (wrote_to_standard_output) system_redirect_stdout();
}
