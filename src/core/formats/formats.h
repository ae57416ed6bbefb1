// Importing a model file into a graph. No code outside this directory depends on a file format.
#ifndef ISB_CORE_FORMATS_FORMATS_H_
#define ISB_CORE_FORMATS_FORMATS_H_

#include "core/graph/loader.h"

// Imports the loader's file into its empty graph, with the arithmetic of `options->reference`. The
// data of constants is not read yet.
isobit_status isb_read_model(isb_loader *loader, const isobit_model_options *options);

// The same, for a file that is known to be of one format.
isobit_status isb_read_tflite(isb_loader *loader, const isobit_model_options *options);
isobit_status isb_read_onnx(isb_loader *loader, const isobit_model_options *options);
bool isb_is_onnx(isb_file *file);

#endif  // ISB_CORE_FORMATS_FORMATS_H_
