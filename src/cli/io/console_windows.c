// Start-up and shutdown on Windows: its arguments, its console and Ctrl-C.
#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "cli/io/console.h"
#include "cli/io/paths_windows.h"
#include "cli/io/signals.h"
#include "cli/io/system.h"

// Windows' shells leave *.png to the program, and this asks MinGW's start-up code to expand it.
int _dowildcard = -1;

// The console keeps its code page after the program ends.
static UINT original_code_page;

static void restore_console(void) {
  fflush(NULL);
  SetConsoleOutputCP(original_code_page);
}

// Windows calls this on a thread of its own, and may end the program once it returns.
static BOOL WINAPI on_console_event(DWORD event) {
  (void)event;
  handle_fatal_signal(SIGINT);
  Sleep(INFINITE);
  return TRUE;
}

void catch_signals(void) {}  // wmain has already installed the handler.

void raise_default_signal(int number) {
  (void)number;
  SetConsoleOutputCP(original_code_page);
  TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

// _isatty would count NUL too.
bool system_stderr_is_terminal(void) {
  DWORD mode;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode);
}

void system_redirect_stdout(void) { _dup2(_fileno(stderr), _fileno(stdout)); }

static void prepare_console(void) {
  FILE *const streams[] = {stdout, stderr};
  for (size_t i = 0; i < ISB_COUNT_OF(streams); i++) {
    // Lines end as on other systems, so that a record or a report is the same bytes.
    _setmode(_fileno(streams[i]), _O_BINARY);
    // Without a buffer, a console would get each byte of a character alone.
    setvbuf(streams[i], NULL, _IOFBF, 1 << 16);
  }
  original_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  atexit(restore_console);
  SetConsoleCtrlHandler(on_console_event, TRUE);
}

// The build gives main.c's function this name. The usual arguments are in a legacy code page.
int portable_main(int argc, char **argv);

int wmain(int count, wchar_t **wide_argv);
int wmain(int count, wchar_t **wide_argv) {
  prepare_console();
  // Any argument may hold a path, as NAME=PATH does, so all get forward slashes.
  char **argv = allocate((size_t)count + 1, sizeof *argv);
  for (int i = 0; i < count; i++) {
    argv[i] = path_from_windows(wide_argv[i]);
    if (!argv[i]) fail("out of memory");
  }
  return portable_main(count, argv);
}
