#include "ir/dtype.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const ir_dtype_class classes_of[] = {
    [WF_BOOL] = IR_BOOLEAN,       [WF_INT8] = IR_SIGNED,     [WF_INT16] = IR_SIGNED,
    [WF_INT32] = IR_SIGNED,       [WF_INT64] = IR_SIGNED,    [WF_UINT8] = IR_UNSIGNED,
    [WF_UINT16] = IR_UNSIGNED,    [WF_UINT32] = IR_UNSIGNED, [WF_UINT64] = IR_UNSIGNED,
    [WF_FLOAT32] = IR_FLOAT,      [WF_FLOAT64] = IR_FLOAT,   [WF_COMPLEX64] = IR_COMPLEX,
    [WF_COMPLEX128] = IR_COMPLEX, [WF_STRING] = IR_STRING,
};

bool ir_dtype_is(wf_dtype dtype, unsigned classes) {
    return (size_t)dtype < sizeof(classes_of) / sizeof(classes_of[0]) &&
           (classes_of[dtype] & classes) != 0;
}

wf_dtype ir_dtype_of(ir_dtype_class class, size_t bytes) {
    for (wf_dtype dtype = WF_BOOL; wf_dtype_name(dtype) != NULL; dtype++) {
        if (ir_dtype_is(dtype, class) && wf_dtype_size(dtype) == bytes) {
            return dtype;
        }
    }
    return WF_NO_DTYPE;
}

wf_dtype ir_dtype_part(wf_dtype dtype) {
    return ir_dtype_is(dtype, IR_COMPLEX) ? ir_dtype_of(IR_FLOAT, wf_dtype_size(dtype) / 2) : dtype;
}

static uint64_t all_ones(wf_dtype dtype) {
    return dtype == WF_BOOL ? 1 : UINT64_MAX >> (64 - CHAR_BIT * wf_dtype_size(dtype));
}

static uint64_t sign_bit(wf_dtype dtype) {
    return all_ones(dtype) ^ (all_ones(dtype) >> 1);
}

uint64_t ir_bits_from_integer(wf_dtype dtype, int64_t value) {
    if (dtype == WF_FLOAT32) {
        return ir_bits_load(dtype, &(float){(float)value}, 0);
    }
    if (dtype == WF_FLOAT64) {
        return ir_bits_load(dtype, &(double){(double)value}, 0);
    }
    return dtype == WF_BOOL ? value != 0 : (uint64_t)value & all_ones(dtype);
}

uint64_t ir_bits_from_double(wf_dtype dtype, double value) {
    switch (dtype) {
    case WF_FLOAT32:
        return ir_bits_load(dtype, &(float){(float)value}, 0);
    case WF_FLOAT64:
        return ir_bits_load(dtype, &value, 0);
    case WF_UINT64:
        return (uint64_t)value;
    case WF_BOOL:
        return value != 0;
    default:
        return ir_bits_from_integer(dtype, (int64_t)value);
    }
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a scalar's bytes are the low bytes");

uint64_t ir_bits_load(wf_dtype dtype, const void *elements, int64_t index) {
    size_t size = wf_dtype_size(dtype);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)elements + ((size_t)index * size), size);
    return dtype == WF_BOOL ? bits != 0 : bits;
}

void ir_bits_store(wf_dtype dtype, void *elements, int64_t index, uint64_t bits) {
    size_t size = wf_dtype_size(dtype);
    memcpy((char *)elements + ((size_t)index * size), &bits, size);
}

int64_t ir_bits_to_integer(wf_dtype dtype, uint64_t bits) {
    bool is_negative = ir_dtype_is(dtype, IR_SIGNED) && (bits & sign_bit(dtype)) != 0;
    return (int64_t)(is_negative ? bits | ~all_ones(dtype) : bits);
}

double ir_bits_to_double(wf_dtype dtype, uint64_t bits) {
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } scalar = {bits};
    switch (dtype) {
    case WF_FLOAT32:
        return scalar.as_float;
    case WF_FLOAT64:
        return scalar.as_double;
    case WF_UINT64:
        return (double)bits;
    default:
        return (double)ir_bits_to_integer(dtype, bits);
    }
}

uint64_t ir_bits_lowest(wf_dtype dtype) {
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return ir_bits_from_double(dtype, -INFINITY);
    }
    return ir_dtype_is(dtype, IR_SIGNED) ? sign_bit(dtype) : 0;
}

uint64_t ir_bits_highest(wf_dtype dtype) {
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return ir_bits_from_double(dtype, INFINITY);
    }
    return ir_dtype_is(dtype, IR_SIGNED) ? all_ones(dtype) >> 1 : all_ones(dtype);
}
