#ifndef RUNTIME_ROUTINES_STRINGS_FINGERPRINT_H
#define RUNTIME_ROUTINES_STRINGS_FINGERPRINT_H

#include "runtime/abi.h"
#include "runtime/strings.h"

// The function that Google's FarmHash defines as Fingerprint64, and TensorFlow makes buckets with.
// Models are trained on its values, so they must never change. The run may abandon a huge text, and
// may be NULL.
uint64_t rt_fingerprint(rt_run *run, rt_bytes text);

#endif
