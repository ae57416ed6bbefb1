// What `record` and `verify` share: running a recorder, and describing its record.
#ifndef ISOBIT_CLI_RECORDS_H_
#define ISOBIT_CLI_RECORDS_H_

#include "cli/models.h"
#include "cli/streams.h"
#include "isobit/parity.h"

// Loads the model with its external data. The caller destroys the recorder.
isobit_recorder *start_recorder(const isobit_context *context, const model_file *source,
                                isobit_record_options options, isobit_model_options model_options);

// Converts an input's path to the form that the record stores.
typedef const char *(*path_formatter)(const char *record_path, const char *path);
// Records every step of the stream, with progress on a terminal. `format_path` may be NULL. The
// caller destroys the record.
isobit_record *record_stream(isobit_recorder *recorder, const stream *inputs,
                             const char *model_path, path_formatter format_path,
                             const char *record_path);

// "100 steps of 1 input, 16 operator outputs and 1 output".
const char *describe_record(const isobit_record *record);
void write_record_json(const char *key, const isobit_record *record);

#endif  // ISOBIT_CLI_RECORDS_H_
