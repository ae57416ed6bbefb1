#define _XOPEN_SOURCE 700

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/io/signals.h"
#include "cli/io/system.h"

char *system_get_error_message(void) { return strdup(strerror(errno)); }

path_kind system_get_path_kind(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return PATH_MISSING;
  if (S_ISDIR(status.st_mode)) return PATH_DIRECTORY;
  return S_ISREG(status.st_mode) ? PATH_FILE : PATH_STREAM;
}

int system_open(const char *path) { return open(path, O_RDONLY); }
int system_append(const char *path) { return open(path, O_WRONLY | O_APPEND); }

int system_create(const char *path, const char *original) {
  struct stat status;
  const bool replaces = stat(original, &status) == 0;
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, replaces ? 0600 : 0666);
  if (descriptor < 0 || !replaces) return descriptor;
  // Only root may change a file's owner, and some file systems have no owners or modes.
  if (fchown(descriptor, status.st_uid, status.st_gid) != 0) errno = 0;
  fchmod(descriptor, status.st_mode & 0777);
  return descriptor;
}

bool system_close(int descriptor) { return close(descriptor) == 0; }

double system_get_file_size(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? (double)status.st_size : -1;
}

int system_read(int descriptor, void *bytes, int size, double offset) {
  return (int)(offset < 0 ? read(descriptor, bytes, (size_t)size)
                          : pread(descriptor, bytes, (size_t)size, (off_t)offset));
}

bool system_write(int descriptor, const void *bytes, size_t size) {
  enum { MAX_WRITE_SIZE = 1 << 24 };
  for (size_t done = 0; done < size;) {
    const size_t chunk_size = size - done < MAX_WRITE_SIZE ? size - done : MAX_WRITE_SIZE;
    const ssize_t written = write(descriptor, (const char *)bytes + done, chunk_size);
    if (written < 0) return false;
    done += (size_t)written;
  }
  return true;
}

void system_redirect_stdout(void) { dup2(STDERR_FILENO, STDOUT_FILENO); }

bool system_rename(const char *from, const char *to) { return rename(from, to) == 0; }

// A signal's handler calls this, and may not call remove().
void system_remove(const char *path) {
  if (unlink(path) != 0) rmdir(path);
}

bool system_make_directory(const char *path) { return mkdir(path, 0777) == 0; }

char *system_list(const char *path) {
  DIR *directory = opendir(path);
  if (!directory) return NULL;
  char *names = NULL;
  size_t size;
  FILE *list = open_memstream(&names, &size);
  if (list) {
    for (const struct dirent *entry; (entry = readdir(directory));) {
      fprintf(list, "%s/", entry->d_name);
    }
    fclose(list);
  }
  closedir(directory);
  return names;
}

char *system_resolve(const char *path) { return realpath(path, NULL); }

char *system_read_link(const char *path) {
  char target[PATH_MAX];
  const ssize_t length = readlink(path, target, sizeof target);
  return length < 0 ? NULL : strndup(target, (size_t)length);
}

int system_get_process_id(void) { return (int)getpid(); }

double system_get_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool system_stderr_is_terminal(void) { return isatty(STDERR_FILENO); }

void catch_signals(void) {
  static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
    struct sigaction action;
    if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = handle_fatal_signal;
    action.sa_flags = SA_RESTART;
    sigaction(fatal[i], &action, NULL);
  }
}

void raise_default_signal(int number) {
  signal(number, SIG_DFL);
  raise(number);
}
