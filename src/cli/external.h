// The files in which an ONNX model keeps its weights.
#ifndef ISOBIT_CLI_EXTERNAL_H_
#define ISOBIT_CLI_EXTERNAL_H_

#include "isobit/model.h"

// An `open_external` for the model at `model_path`. An untrusted model must not read other
// files, so `name` must resolve to a file in or below the model's directory, or beside the file
// that `model_path` links to.
bool open_external_data(void *model_path, const char *name, isobit_source *source);
// Like require_ok, but reports the reason if the load failed because an external file was rejected.
void require_loaded(isobit_status status, const char *model_path);

#endif  // ISOBIT_CLI_EXTERNAL_H_
