#include "cli/io/paths_windows.h"

#include <stdlib.h>
#include <string.h>
#include <windows.h>

static const wchar_t long_drive[] = L"\\\\?\\", long_share[] = L"\\\\?\\UNC\\";

static bool starts_with(const wchar_t *text, const wchar_t *prefix) {
  return wcsncmp(text, prefix, wcslen(prefix)) == 0;
}

bool is_device_path(const wchar_t *path) { return starts_with(path, L"\\\\.\\"); }

char *path_from_windows(const wchar_t *path) {
  const bool is_share = starts_with(path, long_share);
  if (is_share) {
    path += wcslen(long_share) - strlen("//");
  } else if (starts_with(path, long_drive) && wcschr(path, L':')) {
    path += wcslen(long_drive);
  }
  const int size = WideCharToMultiByte(CP_UTF8, 0, path, -1, NULL, 0, NULL, NULL);
  char *text = malloc((size_t)size);
  if (!text) return NULL;
  WideCharToMultiByte(CP_UTF8, 0, path, -1, text, size, NULL, NULL);
  if (is_share) text[0] = '/';
  for (char *cursor = text; (cursor = strchr(cursor, '\\'));) *cursor = '/';
  return text;
}

wchar_t *path_to_windows(const char *path) {
  wchar_t wide_path[MAX_PATH_LENGTH], full[MAX_PATH_LENGTH];
  if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide_path, MAX_PATH_LENGTH))
    return NULL;
  const DWORD length = GetFullPathNameW(wide_path, MAX_PATH_LENGTH, full, NULL);
  if (length >= MAX_PATH_LENGTH) SetLastError(ERROR_FILENAME_EXCED_RANGE);
  if (length == 0 || length >= MAX_PATH_LENGTH) return NULL;

  if (is_device_path(full) || starts_with(full, long_drive)) return _wcsdup(full);
  const bool is_share = starts_with(full, L"\\\\");
  wchar_t *result = malloc(sizeof long_share + length * sizeof *result);
  if (!result) return NULL;
  wcscpy(result, is_share ? long_share : long_drive);
  return wcscat(result, is_share ? full + strlen("//") : full);
}
