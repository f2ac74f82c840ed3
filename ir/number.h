// Scalars and bytes as text, exactly and whatever the locale.
#ifndef IR_NUMBER_H
#define IR_NUMBER_H

#include "ir/containers.h"
#include "ir/dtype.h"

// Appends a scalar of any dtype but a complex one: `true`, `-3`, `0.1`, `-inf`, `nan`, or for any
// other NaN its bits in hexadecimal, as in `nan_7fc00001`.
void ir_print_scalar(ir_text *text, wf_dtype dtype, uint64_t bits);

// Reads such a scalar. Returns false unless the whole string is a value that the dtype can hold.
bool ir_parse_scalar(ir_context *context, const char *string, wf_dtype dtype, uint64_t *bits);

void ir_print_base64(ir_text *text, const void *bytes, size_t size);

// Returns false unless the string encodes exactly `size` bytes.
bool ir_parse_base64(ir_context *context, const char *string, size_t size, void **bytes);

#endif
