// All of isobit. Each of these headers is the manual for its part, and may be included alone.
#ifndef ISOBIT_ISOBIT_H_
#define ISOBIT_ISOBIT_H_

#include "isobit/audio.h"
#include "isobit/base.h"
#include "isobit/functions.h"
#include "isobit/generator.h"
#include "isobit/image.h"
#include "isobit/model.h"
#include "isobit/operators.h"
#include "isobit/parity.h"
#include "isobit/session.h"
#include "isobit/threads.h"
#include "isobit/vectors.h"

#endif  // ISOBIT_ISOBIT_H_
