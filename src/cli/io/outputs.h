// Atomic file output. Each function fails the command with a message that names the
// file.
#ifndef ISOBIT_CLI_IO_OUTPUTS_H_
#define ISOBIT_CLI_IO_OUTPUTS_H_

#include <stddef.h>

// Writes `head` and `body` under a temporary name. commit_outputs renames each such file to its
// `path`, following symbolic links and keeping the permissions of the file that it replaces. If the
// CLI fails or is interrupted before that, they are removed, with the directories made for them.
//
// A stream, such as "-", is written at once. If it is standard output, whatever the CLI prints
// after commit_outputs goes to standard error.
void stage_output(const char *path, const void *head, size_t head_size, const void *body,
                  size_t body_size);
// Makes a directory and its parents, where they are missing.
void stage_directory(const char *path);
// Has commit_outputs remove a file.
void stage_removal(const char *path);
void commit_outputs(void);

#endif  // ISOBIT_CLI_IO_OUTPUTS_H_
