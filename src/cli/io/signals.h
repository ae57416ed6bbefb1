// The interface between signals_native.c and the platform-specific files.
#ifndef ISOBIT_CLI_IO_SIGNALS_H_
#define ISOBIT_CLI_IO_SIGNALS_H_

// Removes the temporary paths and ends the program. While signals are held it returns, and runs
// again when they are released. It may be called on any thread, and from a signal's handler.
void handle_fatal_signal(int number);

// Has each signal that would end the program call handle_fatal_signal.
void catch_signals(void);
// Ends the program as that signal would have.
void raise_default_signal(int number);

#endif  // ISOBIT_CLI_IO_SIGNALS_H_
