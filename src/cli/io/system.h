// What the CLI needs from its host, beyond standard output. The *_native.c files provide it
// with the *_posix.c or *_windows.c ones, and node/isobit.mjs with host_wasm.c under Node.
//
// Strings and buffers that these functions return come from malloc. After a failure,
// system_get_error_message() says why.
#ifndef ISOBIT_CLI_IO_SYSTEM_H_
#define ISOBIT_CLI_IO_SYSTEM_H_

#include "isobit/base.h"

// Importing these directly keeps the program independent of Emscripten's glue and its versions.
#ifdef __wasm__
#define SYSTEM_CALL __attribute__((import_module("system")))
#else
#define SYSTEM_CALL
#endif

// node/isobit.mjs repeats these numbers.
typedef enum path_kind {
  PATH_MISSING = 0,
  PATH_FILE = 1,
  PATH_DIRECTORY = 2,
  PATH_STREAM = 3  // A pipe or a device.
} path_kind;

SYSTEM_CALL char *system_get_error_message(void);
SYSTEM_CALL path_kind system_get_path_kind(const char *path);

// Each returns a descriptor, or -1.
SYSTEM_CALL int system_open(const char *path);
// For writing to a pipe or a device.
SYSTEM_CALL int system_append(const char *path);
// A new file, with the permissions of `original` if that exists, and its owner if permitted.
SYSTEM_CALL int system_create(const char *path, const char *original);
SYSTEM_CALL bool system_close(int descriptor);

// Sizes and offsets are doubles, which JavaScript takes as they are.
// The size of a regular file, or -1.
SYSTEM_CALL double system_get_file_size(int descriptor);
// Reads at `offset`, or at the file offset if that is -1. Returns the byte count, 0 at the end, or
// -1.
SYSTEM_CALL int system_read(int descriptor, void *bytes, int size, double offset);
SYSTEM_CALL bool system_write(int descriptor, const void *bytes, size_t size);
// Sends what is printed from now on to standard error.
SYSTEM_CALL void system_redirect_stdout(void);

// A signal that ends the program, such as Ctrl-C's, first removes the temporary paths, newest
// first. It waits while signals are held, as they must be for the other two calls.
SYSTEM_CALL void system_hold_signals(bool hold);
SYSTEM_CALL void system_add_temporary(const char *path);
SYSTEM_CALL void system_clear_temporaries(void);

SYSTEM_CALL bool system_rename(const char *from, const char *to);
// Removes a file or an empty directory.
SYSTEM_CALL void system_remove(const char *path);
SYSTEM_CALL bool system_make_directory(const char *path);
// The names in a directory, each followed by '/'; or NULL.
SYSTEM_CALL char *system_list(const char *path);
// The absolute path of something that exists, with forward slashes and no links; or NULL.
SYSTEM_CALL char *system_resolve(const char *path);
// What a symbolic link holds, or NULL.
SYSTEM_CALL char *system_read_link(const char *path);
SYSTEM_CALL int system_get_process_id(void);
// A monotonic clock.
SYSTEM_CALL double system_get_seconds(void);
SYSTEM_CALL bool system_stderr_is_terminal(void);

// Runs a task, and returns false if it called system_abort_task. Calls must not nest.
bool system_try_task(isobit_task task, void *argument, size_t index);
SYSTEM_CALL _Noreturn void system_abort_task(void);

// Starts threads that last until the program ends: `count` including the caller, or one per CPU if
// it is 0.
bool system_start_threads(size_t count, isobit_parallel *parallel, isobit_error *error);

#endif  // ISOBIT_CLI_IO_SYSTEM_H_
