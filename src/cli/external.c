#include "cli/external.h"

#include <string.h>

#include "cli/io/console.h"
#include "cli/io/files.h"
#include "cli/io/system.h"

// A model may have a file for each of its weights, so only the latest stays open.
static open_file open_external_file;

static const open_file *reopen(const char *path) {
  if (open_external_file.path) system_close(open_external_file.descriptor);
  open_external_file.path = NULL;  // In case opening fails.
  open_external_file = open_for_reading(path, NO_SIZE_LIMIT);
  return &open_external_file;
}

static bool read_external(void *path, size_t offset, void *buffer, size_t size) {
  return read_file_range(open_external_file.path == path ? &open_external_file : reopen(path),
                         offset, buffer, size);
}

// Rejects backslashes and drive letters everywhere, so that the result is the same on every
// platform.
static bool is_relative_name(const char *name) {
  return name[0] != '/' && !strpbrk(name, "\\:") && !strstr(format_string("/%s/", name), "/../");
}

static bool is_inside(const char *path, const char *directory) {
  const char *prefix = add_trailing_slash(directory);
  return strncmp(path, prefix, strlen(prefix)) == 0;
}

// Sets `path` and returns NULL, or returns the reason that the file is refused.
static const char *resolve_external_path(const char *model, const char *name, char **path) {
  if (is_stream(model)) return "and a stream has no directory to look in; give its path";
  if (!is_relative_name(name))
    return "but only the model's own directory is read; save it with a plain file name";
  const char *joined_path = resolve_relative_path(model, name);
  *path = adopt_allocation(system_resolve(joined_path));
  if (!*path)
    return format_string("but cannot find %s: %s", joined_path,
                         (char *)adopt_allocation(system_get_error_message()));
  if (system_get_path_kind(*path) != PATH_FILE)
    return format_string("but %s is not a file", joined_path);
  // In the Hugging Face cache, the model and its data are both links into one `blobs` directory.
  const char *directory =
      adopt_allocation(system_resolve(format_string("%s.", get_directory(model))));
  const char *resolved_model = adopt_allocation(system_resolve(model));
  if (directory && is_inside(*path, directory)) return NULL;
  if (resolved_model && strcmp(get_directory(*path), get_directory(resolved_model)) == 0)
    return NULL;
  return "but a symbolic link leads that out of the model's directory; copy the file there";
}

// Failing from inside the library would leak the half-loaded model, so the error is stored here.
static const char *pending_error;

bool open_external_data(void *model_path, const char *name, isobit_source *source) {
  char *path = NULL;
  const char *cause = resolve_external_path(model_path, name, &path);
  if (cause) {
    pending_error = format_string("the model keeps weights in \"%s\", %s", name, cause);
    return false;
  }
  *source = (isobit_source){read_external, path, reopen(path)->size};
  return true;
}

void require_loaded(isobit_status status, const char *model_path) {
  const char *cause = pending_error;
  pending_error = NULL;
  if (cause) fail("%s: %s", model_path, cause);
  require_ok(status, model_path);
}
