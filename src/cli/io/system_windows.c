// Files on Windows. A descriptor above 2 is a handle, of which Windows uses only 32 bits.
#include <errno.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "cli/io/console.h"
#include "cli/io/paths_windows.h"
#include "cli/io/system.h"

// Windows removes no directory while a file in it is open, so signals wait until this is closed.
static int open_temporary = -1;

static HANDLE get_handle(int descriptor) {
  return descriptor <= 2 ? (HANDLE)_get_osfhandle(descriptor) : LongToHandle(descriptor);
}

// Frees memory without changing GetLastError().
static void free_preserving_error(void *memory) {
  const DWORD error_code = GetLastError();
  free(memory);
  SetLastError(error_code);
}

static int open_path(const char *path, DWORD access, DWORD creation, DWORD flags, void *security) {
  wchar_t *wide = path_to_windows(path);
  if (!wide) return -1;
  SECURITY_ATTRIBUTES attributes = {sizeof attributes, security, FALSE};
  HANDLE handle = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              &attributes, creation, flags, NULL);
  free_preserving_error(wide);
  return HandleToLong(handle);
}

static int open_for_attributes(const char *path, DWORD flags) {
  return open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags,
                   NULL);
}

char *system_get_error_message(void) {
  const DWORD error_code = GetLastError();
  if (error_code == ERROR_FILE_NOT_FOUND || error_code == ERROR_PATH_NOT_FOUND)
    return _strdup(strerror(ENOENT));
  wchar_t message[512];
  DWORD length = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      NULL, error_code, 0, message, ISB_COUNT_OF(message), NULL);
  if (length == 0) return _strdup(format_string("Windows error %lu", error_code));
  while (length > 0 && wcschr(L". \r\n", message[length - 1])) message[--length] = L'\0';
  return path_from_windows(message);  // Only to make it UTF-8.
}

path_kind system_get_path_kind(const char *path) {
  wchar_t *wide = path_to_windows(path);
  const bool is_device = wide && is_device_path(wide);
  free(wide);
  // Opening a pipe would use up its one connection.
  if (is_device) return PATH_STREAM;
  const int descriptor = open_for_attributes(path, 0);
  if (descriptor < 0) return PATH_MISSING;
  BY_HANDLE_FILE_INFORMATION status = {0};
  GetFileInformationByHandle(get_handle(descriptor), &status);
  system_close(descriptor);
  return status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? PATH_DIRECTORY : PATH_FILE;
}

int system_open(const char *path) { return open_path(path, GENERIC_READ, OPEN_EXISTING, 0, NULL); }

// Only used for devices and pipes, which cannot seek.
int system_append(const char *path) {
  return open_path(path, GENERIC_WRITE, OPEN_EXISTING, 0, NULL);
}

// Returns the file's DACL, or NULL if the file does not exist or its file system has none.
static void *read_security_descriptor(const char *path) {
  wchar_t *wide = path_to_windows(path);
  DWORD size = 0;
  if (wide) GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, NULL, 0, &size);
  void *permissions = size > 0 ? malloc(size) : NULL;
  if (permissions && !GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, permissions, size, &size)) {
    free(permissions);
    permissions = NULL;
  }
  free(wide);
  return permissions;
}

int system_create(const char *path, const char *original) {
  void *permissions = read_security_descriptor(original);
  open_temporary = open_path(path, GENERIC_WRITE, CREATE_NEW, 0, permissions);
  free_preserving_error(permissions);
  if (open_temporary >= 0) system_hold_signals(true);
  return open_temporary;
}

bool system_close(int descriptor) {
  const bool closed = CloseHandle(get_handle(descriptor));
  if (descriptor == open_temporary) {
    open_temporary = -1;
    system_hold_signals(false);
  }
  return closed;
}

double system_get_file_size(int descriptor) {
  HANDLE handle = get_handle(descriptor);
  LARGE_INTEGER size;
  const bool is_known = GetFileType(handle) == FILE_TYPE_DISK && GetFileSizeEx(handle, &size);
  return is_known ? (double)size.QuadPart : -1;
}

int system_read(int descriptor, void *bytes, int size, double offset) {
  HANDLE handle = get_handle(descriptor);
  DWORD count;
  if (offset < 0) {
    if (ReadFile(handle, bytes, (DWORD)size, &count, NULL)) return (int)count;
    return GetLastError() == ERROR_BROKEN_PIPE ? 0 : -1;
  }
  // A read at an offset must leave the file pointer unchanged.
  const LARGE_INTEGER start = {.QuadPart = (LONGLONG)offset};
  LARGE_INTEGER saved_offset;
  const bool has_read = SetFilePointerEx(handle, (LARGE_INTEGER){0}, &saved_offset, FILE_CURRENT) &&
                        SetFilePointerEx(handle, start, NULL, FILE_BEGIN) &&
                        ReadFile(handle, bytes, (DWORD)size, &count, NULL) &&
                        SetFilePointerEx(handle, saved_offset, NULL, FILE_BEGIN);
  return has_read ? (int)count : -1;
}

bool system_write(int descriptor, const void *bytes, size_t size) {
  enum { MAX_WRITE_SIZE = 1 << 24 };
  DWORD written;
  for (size_t done = 0; done < size; done += written) {
    const DWORD chunk_size = size - done < MAX_WRITE_SIZE ? (DWORD)(size - done) : MAX_WRITE_SIZE;
    if (!WriteFile(get_handle(descriptor), (const char *)bytes + done, chunk_size, &written, NULL))
      return false;
  }
  return true;
}

bool system_rename(const char *from, const char *to) {
  wchar_t *source = path_to_windows(from), *target = path_to_windows(to);
  const bool moved = source && target && MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING);
  free_preserving_error(source);
  free_preserving_error(target);
  return moved;
}

void system_remove(const char *path) {
  wchar_t *wide = path_to_windows(path);
  if (wide && !DeleteFileW(wide)) RemoveDirectoryW(wide);
  free(wide);
}

bool system_make_directory(const char *path) {
  wchar_t *wide = path_to_windows(path);
  const bool made = wide && CreateDirectoryW(wide, NULL);
  free_preserving_error(wide);
  return made;
}

// Adds a name and a slash to a list. If allocation fails, frees the list and returns NULL.
static char *append_name(char *list, size_t *length, const wchar_t *wide) {
  char *name = path_from_windows(wide);
  char *grown = name ? realloc(list, *length + strlen(name) + sizeof "/") : NULL;
  if (grown) {
    *length += (size_t)sprintf(grown + *length, "%s/", name);
  } else {
    free_preserving_error(list);
  }
  free_preserving_error(name);
  return grown;
}

char *system_list(const char *path) {
  wchar_t *pattern = path_to_windows(format_string("%s/*", path));
  if (!pattern) return NULL;
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(pattern, &entry);
  free_preserving_error(pattern);
  // Only an empty drive has no entry at all, not even ".".
  if (search == INVALID_HANDLE_VALUE)
    return GetLastError() == ERROR_FILE_NOT_FOUND ? _strdup("") : NULL;
  char *names = NULL;
  size_t length = 0;
  do {
    names = append_name(names, &length, entry.cFileName);
  } while (names && FindNextFileW(search, &entry));
  if (GetLastError() != ERROR_NO_MORE_FILES) {
    free_preserving_error(names);
    names = NULL;
  }
  FindClose(search);
  return names;
}

char *system_resolve(const char *path) {
  const int descriptor = open_for_attributes(path, 0);
  if (descriptor < 0) return NULL;
  wchar_t resolved[MAX_PATH_LENGTH];
  const DWORD length =
      GetFinalPathNameByHandleW(get_handle(descriptor), resolved, MAX_PATH_LENGTH, 0);
  system_close(descriptor);
  return length > 0 && length < MAX_PATH_LENGTH ? path_from_windows(resolved) : NULL;
}

// Returns the link's final target, so a dangling link is treated as a regular path.
char *system_read_link(const char *path) {
  if (system_get_path_kind(path) == PATH_STREAM) return NULL;
  const int descriptor = open_for_attributes(path, FILE_FLAG_OPEN_REPARSE_POINT);
  if (descriptor < 0) return NULL;
  FILE_ATTRIBUTE_TAG_INFO status = {0};
  GetFileInformationByHandleEx(get_handle(descriptor), FileAttributeTagInfo, &status,
                               sizeof status);
  system_close(descriptor);
  const bool is_link = (status.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
                       status.ReparseTag == IO_REPARSE_TAG_SYMLINK;
  return is_link ? system_resolve(path) : NULL;
}

int system_get_process_id(void) { return (int)GetCurrentProcessId(); }

double system_get_seconds(void) {
  LARGE_INTEGER ticks, frequency;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  return (double)ticks.QuadPart / (double)frequency.QuadPart;
}
