// Reads the whole of a text as one number, whatever the locale and the rounding mode.
//
// White space may surround it, and a sign may lead. An integer is decimal digits. A float is
// decimal or hexadecimal with an optional point and exponent, "inf", "infinity", "nan" or
// "nan(...)", in either case. It is rounded to the nearest, and overflows to infinity.
#ifndef RUNTIME_ROUTINES_STRINGS_NUMBER_TEXT_H
#define RUNTIME_ROUTINES_STRINGS_NUMBER_TEXT_H

#include <weft/runtime.h>

#include "runtime/abi.h"
#include "runtime/strings.h"

// The dtype has 32 or 64 bits. Gives the number's bits, or returns false if the text is not a
// number of that dtype. A NaN has no payload. The run may abandon a huge text, and may be NULL.
bool rt_read_number(rt_run *run, rt_bytes text, wf_dtype dtype, uint64_t *bits);

#endif
