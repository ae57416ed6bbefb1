// The CLI's text is UTF-8, and its paths have forward slashes. Windows uses UTF-16 and backslashes.
//
// Each result comes from malloc. After NULL, GetLastError() says why.
#ifndef ISOBIT_CLI_IO_PATHS_WINDOWS_H_
#define ISOBIT_CLI_IO_PATHS_WINDOWS_H_

#include <stdbool.h>
#include <wchar.h>

enum { MAX_PATH_LENGTH = 32768 };

// Backslashes become slashes, and a leading "\\?\" is removed.
char *path_from_windows(const wchar_t *path);
// Returns an absolute path in the extended-length form.
wchar_t *path_to_windows(const char *path);
// Whether such a path names a device or a pipe, as NUL does in any directory.
bool is_device_path(const wchar_t *path);

#endif  // ISOBIT_CLI_IO_PATHS_WINDOWS_H_
