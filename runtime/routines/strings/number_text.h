// Reads the whole of a text as one number, whatever the locale and the rounding mode.
//
// White space may surround it, and a sign may lead. An integer is decimal digits. A float is
// decimal or hexadecimal with an optional point and exponent, "inf", "infinity", "nan" or
// "nan(...)", in either case. It is rounded to the nearest, and overflows to infinity.
#ifndef RUNTIME_ROUTINES_STRINGS_NUMBER_TEXT_H
#define RUNTIME_ROUTINES_STRINGS_NUMBER_TEXT_H

#include <weft/runtime.h>

#include "runtime/strings.h"

// The dtype has 32 or 64 bits. Gives the number's bits, or returns false if the text is not a
// number of that dtype. A NaN has no payload.
bool rt_read_number(rt_bytes text, wf_dtype dtype, uint64_t *bits);

// Whether an integer dtype of 32 or 64 bits holds the number. An unsigned one takes no minus sign.
static inline bool rt_integer_fits(wf_dtype dtype, bool is_negative, uint64_t magnitude) {
    switch (dtype) {
    case WF_INT32:
        return magnitude <= (uint64_t)INT32_MAX + is_negative;
    case WF_INT64:
        return magnitude <= (uint64_t)INT64_MAX + is_negative;
    case WF_UINT32:
        return !is_negative && magnitude <= UINT32_MAX;
    default:
        return !is_negative;
    }
}

#endif
