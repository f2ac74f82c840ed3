#ifndef RUNTIME_ROUTINES_STRINGS_FINGERPRINT_H
#define RUNTIME_ROUTINES_STRINGS_FINGERPRINT_H

#include "runtime/strings.h"

// The function that Google's FarmHash defines as Fingerprint64, and TensorFlow makes buckets with.
// Models are trained on its values, so they must never change.
uint64_t rt_fingerprint(rt_bytes text);

#endif
