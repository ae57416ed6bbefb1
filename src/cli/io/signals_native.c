// Removing temporary files when a signal ends the program.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/signals.h"
#include "cli/io/system.h"

typedef struct temporary {
  struct temporary *previous;
  char path[];
} temporary;

// A handler may run on any thread, so whoever touches the list holds `locked`.
static temporary *last_temporary;
static atomic_bool locked;
static atomic_int pending_signal;

void handle_fatal_signal(int number) {
  pending_signal = number;
  if (atomic_exchange(&locked, true)) return;
  for (const temporary *entry = last_temporary; entry; entry = entry->previous)
    system_remove(entry->path);
  raise_default_signal(number);
}

void system_hold_signals(bool hold) {
  static int hold_count;
  if (hold && hold_count++ == 0) {
    // Only a handler that is ending the program can have the lock.
    while (atomic_exchange(&locked, true)) continue;
    if (!last_temporary) catch_signals();
  } else if (!hold && --hold_count == 0) {
    locked = false;
    if (pending_signal) handle_fatal_signal(pending_signal);
  }
}

void system_add_temporary(const char *path) {
  const size_t size = strlen(path) + 1;
  temporary *added = malloc(sizeof *added + size);
  if (!added) return;
  memcpy(added->path, path, size);
  added->previous = last_temporary;
  last_temporary = added;
}

void system_clear_temporaries(void) {
  while (last_temporary) {
    temporary *previous = last_temporary->previous;
    free(last_temporary);
    last_temporary = previous;
  }
}
