// Classes of dtypes, and scalars held as bits.
#ifndef IR_DTYPE_H
#define IR_DTYPE_H

#include <weft/runtime.h>

// A set of dtypes, by class.
typedef enum ir_dtype_class {
    IR_BOOLEAN = 1,
    IR_SIGNED = 2,
    IR_UNSIGNED = 4,
    IR_FLOAT = 8,
    IR_COMPLEX = 16,
    IR_STRING = 32,
    IR_INTEGER = IR_SIGNED | IR_UNSIGNED,
    IR_BITS = IR_BOOLEAN | IR_INTEGER,
    IR_REAL = IR_INTEGER | IR_FLOAT,
    IR_ORDERED = IR_BOOLEAN | IR_REAL,
    IR_NUMBER = IR_REAL | IR_COMPLEX,
    IR_ONE_PART = IR_ORDERED | IR_STRING,
    IR_ANY_DTYPE = IR_ONE_PART | IR_COMPLEX,
} ir_dtype_class;

bool ir_dtype_is(wf_dtype dtype, unsigned classes);

// The dtype of one class with elements of `bytes` bytes, or WF_NO_DTYPE.
wf_dtype ir_dtype_of(ir_dtype_class class, size_t bytes);

// The dtype of a complex number's parts. Any other dtype is its own.
wf_dtype ir_dtype_part(wf_dtype dtype);

// A scalar of any dtype but a complex one is held as its bytes in memory, zero-extended.
// Integers wrap to the dtype; a double must be in an integer dtype's range.
uint64_t ir_bits_from_integer(wf_dtype dtype, int64_t value);
uint64_t ir_bits_from_double(wf_dtype dtype, double value);
uint64_t ir_bits_load(wf_dtype dtype, const void *elements, int64_t index);
void ir_bits_store(wf_dtype dtype, void *elements, int64_t index, uint64_t bits);
int64_t ir_bits_to_integer(wf_dtype dtype, uint64_t bits); // for IR_BITS dtypes
double ir_bits_to_double(wf_dtype dtype, uint64_t bits);

// The least and the greatest value. For floats they are the infinities.
uint64_t ir_bits_lowest(wf_dtype dtype);
uint64_t ir_bits_highest(wf_dtype dtype);

#endif
