// The primitives of the graph. ir_node says which attributes each one reads.
#ifndef IR_OP_H
#define IR_OP_H

#include "ir/dtype.h"

typedef enum ir_op_kind {
    IR_SOURCE,      // has no operands
    IR_VIEW,        // only changes the index: see ir_view_index()
    IR_ELEMENTWISE, // operands and result have one shape
    IR_STRUCTURED,  // anything else
} ir_op_kind;

enum {
    IR_VARIADIC = -1,
    IR_MAX_ELEMENTWISE_OPERANDS = 4,
};

// X(enumerator, text, kind, operand count, dtypes of the operands that carry values)
#define IR_OPS(X)                                                                \
    X(IR_INPUT, "input", IR_SOURCE, 0, IR_ANY_DTYPE)                             \
    X(IR_CONSTANT, "constant", IR_SOURCE, 0, IR_ANY_DTYPE)                       \
    X(IR_SIZES, "sizes", IR_SOURCE, 0, IR_BITS)                                  \
    X(IR_IOTA, "iota", IR_SOURCE, 0, IR_INTEGER)                                 \
    X(IR_UNSET, "unset", IR_SOURCE, 0, IR_ONE_PART)                              \
    X(IR_RESHAPE, "reshape", IR_VIEW, 1, IR_ANY_DTYPE)                           \
    X(IR_TRANSPOSE, "transpose", IR_VIEW, 1, IR_ANY_DTYPE)                       \
    X(IR_SLICE, "slice", IR_VIEW, 1, IR_ANY_DTYPE)                               \
    X(IR_BROADCAST, "broadcast", IR_VIEW, 1, IR_ANY_DTYPE)                       \
    X(IR_WINDOWS, "windows", IR_VIEW, 1, IR_ANY_DTYPE)                           \
    X(IR_REQUIRE, "require", IR_VIEW, 1, IR_ANY_DTYPE)                           \
    X(IR_STOP_GRADIENT, "stop_gradient", IR_VIEW, 1, IR_ANY_DTYPE)               \
    X(IR_IDENTITY, "identity", IR_VIEW, 1, IR_ANY_DTYPE)                         \
    X(IR_CUSTOM_GRADIENT, "custom_gradient", IR_VIEW, IR_VARIADIC, IR_ANY_DTYPE) \
    X(IR_CUSTOM_RESULT, "custom_result", IR_VIEW, 2, IR_ANY_DTYPE)               \
    X(IR_CAST, "cast", IR_ELEMENTWISE, 1, IR_ORDERED)                            \
    X(IR_BITCAST, "bitcast", IR_ELEMENTWISE, 1, IR_REAL)                         \
    X(IR_SELECT, "select", IR_ELEMENTWISE, 3, IR_ANY_DTYPE)                      \
    X(IR_CHECK, "check", IR_ELEMENTWISE, 2, IR_INTEGER | IR_STRING)              \
    X(IR_MAKE_COMPLEX, "complex", IR_ELEMENTWISE, 2, IR_FLOAT)                   \
    X(IR_REAL_PART, "real", IR_ELEMENTWISE, 1, IR_COMPLEX)                       \
    X(IR_IMAGINARY_PART, "imag", IR_ELEMENTWISE, 1, IR_COMPLEX)                  \
    X(IR_NEGATE, "negate", IR_ELEMENTWISE, 1, IR_NUMBER)                         \
    X(IR_ABS, "abs", IR_ELEMENTWISE, 1, IR_REAL)                                 \
    X(IR_FLOOR, "floor", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_CEIL, "ceil", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_ROUND, "round", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_ADD, "add", IR_ELEMENTWISE, 2, IR_NUMBER)                               \
    X(IR_SUBTRACT, "subtract", IR_ELEMENTWISE, 2, IR_NUMBER)                     \
    X(IR_MULTIPLY, "multiply", IR_ELEMENTWISE, 2, IR_NUMBER)                     \
    X(IR_DIVIDE, "divide", IR_ELEMENTWISE, 2, IR_NUMBER)                         \
    X(IR_REMAINDER, "remainder", IR_ELEMENTWISE, 2, IR_REAL)                     \
    X(IR_FLOOR_DIVIDE, "floor_divide", IR_ELEMENTWISE, 2, IR_INTEGER)            \
    X(IR_FLOOR_MOD, "floor_mod", IR_ELEMENTWISE, 2, IR_REAL)                     \
    X(IR_POWER, "power", IR_ELEMENTWISE, 2, IR_REAL)                             \
    X(IR_MAXIMUM, "maximum", IR_ELEMENTWISE, 2, IR_REAL)                         \
    X(IR_MINIMUM, "minimum", IR_ELEMENTWISE, 2, IR_REAL)                         \
    X(IR_NOT, "not", IR_ELEMENTWISE, 1, IR_BITS)                                 \
    X(IR_AND, "and", IR_ELEMENTWISE, 2, IR_BITS)                                 \
    X(IR_OR, "or", IR_ELEMENTWISE, 2, IR_BITS)                                   \
    X(IR_XOR, "xor", IR_ELEMENTWISE, 2, IR_BITS)                                 \
    X(IR_SHIFT_LEFT, "shift_left", IR_ELEMENTWISE, 2, IR_INTEGER)                \
    X(IR_SHIFT_RIGHT, "shift_right", IR_ELEMENTWISE, 2, IR_INTEGER)              \
    X(IR_EQUAL, "equal", IR_ELEMENTWISE, 2, IR_BOOLEAN | IR_NUMBER)              \
    X(IR_NOT_EQUAL, "not_equal", IR_ELEMENTWISE, 2, IR_BOOLEAN | IR_NUMBER)      \
    X(IR_LESS, "less", IR_ELEMENTWISE, 2, IR_REAL)                               \
    X(IR_LESS_EQUAL, "less_equal", IR_ELEMENTWISE, 2, IR_REAL)                   \
    X(IR_SQRT, "sqrt", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_RSQRT, "rsqrt", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_HYPOT, "hypot", IR_ELEMENTWISE, 2, IR_FLOAT)                            \
    X(IR_EXP, "exp", IR_ELEMENTWISE, 1, IR_FLOAT)                                \
    X(IR_EXPM1, "expm1", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_LOG, "log", IR_ELEMENTWISE, 1, IR_FLOAT)                                \
    X(IR_LOG1P, "log1p", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_SIGMOID, "sigmoid", IR_ELEMENTWISE, 1, IR_FLOAT)                        \
    X(IR_SIN, "sin", IR_ELEMENTWISE, 1, IR_FLOAT)                                \
    X(IR_COS, "cos", IR_ELEMENTWISE, 1, IR_FLOAT)                                \
    X(IR_TAN, "tan", IR_ELEMENTWISE, 1, IR_FLOAT)                                \
    X(IR_ASIN, "asin", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_ACOS, "acos", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_ATAN, "atan", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_ATAN2, "atan2", IR_ELEMENTWISE, 2, IR_FLOAT)                            \
    X(IR_SINH, "sinh", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_COSH, "cosh", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_TANH, "tanh", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_ASINH, "asinh", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_ACOSH, "acosh", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_ATANH, "atanh", IR_ELEMENTWISE, 1, IR_FLOAT)                            \
    X(IR_ERF, "erf", IR_ELEMENTWISE, 1, IR_FLOAT)                                \
    X(IR_ERFC, "erfc", IR_ELEMENTWISE, 1, IR_FLOAT)                              \
    X(IR_PHILOX, "philox", IR_ELEMENTWISE, 4, IR_UNSIGNED)                       \
    X(IR_GATHER, "gather", IR_STRUCTURED, 2, IR_ANY_DTYPE)                       \
    X(IR_SCATTER, "scatter", IR_STRUCTURED, 3, IR_ANY_DTYPE)                     \
    X(IR_SEGMENT, "segment", IR_STRUCTURED, IR_VARIADIC, IR_ANY_DTYPE)           \
    X(IR_CALL, "call", IR_STRUCTURED, IR_VARIADIC, IR_ONE_PART)                  \
    X(IR_DOT, "dot", IR_STRUCTURED, 2, IR_NUMBER)                                \
    X(IR_PACK, "pack", IR_STRUCTURED, 1, IR_REAL)                                \
    X(IR_CONCAT, "concat", IR_STRUCTURED, IR_VARIADIC, IR_ANY_DTYPE)             \
    X(IR_REDUCE, "reduce", IR_STRUCTURED, IR_VARIADIC, IR_ANY_DTYPE)             \
    X(IR_SCAN, "scan", IR_STRUCTURED, IR_VARIADIC, IR_NUMBER)                    \
    X(IR_LOOP, "loop", IR_STRUCTURED, 1, IR_BOOLEAN)                             \
    X(IR_ELEMENT, "element", IR_STRUCTURED, 1, IR_ANY_DTYPE)                     \
    X(IR_CARRIED, "carried", IR_STRUCTURED, 1, IR_ONE_PART)                      \
    X(IR_NEXT, "next", IR_STRUCTURED, 2, IR_ONE_PART)                            \
    X(IR_STACK, "stack", IR_STRUCTURED, 1, IR_ONE_PART)                          \
    X(IR_APPEND, "append", IR_STRUCTURED, 1, IR_ONE_PART)                        \
    X(IR_END, "end", IR_STRUCTURED, IR_VARIADIC, IR_BOOLEAN)                     \
    X(IR_RESULT, "result", IR_STRUCTURED, 2, IR_BOOLEAN)                         \
    X(IR_CALLBACK, "callback", IR_STRUCTURED, IR_VARIADIC, IR_BOOLEAN)           \
    X(IR_RETURNED, "returned", IR_STRUCTURED, 1, IR_SIGNED)                      \
    X(IR_DEFINE_SIZE, "define_size", IR_STRUCTURED, 1, IR_SIGNED)                \
    X(IR_VARIABLE, "variable", IR_STRUCTURED, 1, IR_ANY_DTYPE)                   \
    X(IR_ASSIGNED, "assigned", IR_STRUCTURED, 2, IR_ANY_DTYPE)                   \
    X(IR_UNPACK_COMPLEX, "unpack_complex", IR_STRUCTURED, 1, IR_COMPLEX)         \
    X(IR_PACK_COMPLEX, "pack_complex", IR_STRUCTURED, 1, IR_FLOAT)

typedef enum ir_op {
#define X(enumerator, ...) enumerator,
    IR_OPS(X)
#undef X
    IR_OP_COUNT
} ir_op;

typedef struct ir_op_info {
    const char *name;
    ir_op_kind kind;
    int operand_count;
    unsigned dtypes;
} ir_op_info;

extern const ir_op_info ir_ops[IR_OP_COUNT];

// Whether the primitive only tells gradients where to go. Its value is its first operand's.
bool ir_op_steers_gradients(ir_op op);

// How a reduction or a scan folds its elements. A combiner with two parts takes two operands.
// X(enumerator, text, parts, dtypes of the first operand)
#define IR_COMBINERS(X)                                                                          \
    X(IR_COMBINE_SUM, "sum", 1, IR_NUMBER)                                                       \
    X(IR_COMBINE_PRODUCT, "product", 1, IR_NUMBER)                                               \
    X(IR_COMBINE_MAXIMUM, "maximum", 1, IR_ORDERED) /* propagates NaN; on bools, "any" */        \
    X(IR_COMBINE_MINIMUM, "minimum", 1, IR_ORDERED)                                              \
    X(IR_COMBINE_LAST, "last", 1, IR_ANY_DTYPE)                   /* for scatters only */        \
    X(IR_COMBINE_COMPLEX_PRODUCT, "complex_product", 2, IR_FLOAT) /* real, imaginary */          \
    /* A value, and an integer position that rises along the axis. NaN never wins, a tie goes */ \
    /* to the lowest position, and when nothing wins the position is 0. */                       \
    X(IR_COMBINE_ARGMAX, "argmax", 2, IR_REAL)                                                   \
    X(IR_COMBINE_ARGMIN, "argmin", 2, IR_REAL)

typedef enum ir_combiner {
#define X(enumerator, ...) enumerator,
    IR_COMBINERS(X)
#undef X
    IR_COMBINER_COUNT
} ir_combiner;

enum {
    IR_MAX_PARTS = 2
};

typedef struct ir_combiner_info {
    const char *name;
    int parts;
    unsigned dtypes;
} ir_combiner_info;

extern const ir_combiner_info ir_combiners[IR_COMBINER_COUNT];

// The first part of the result for no elements. The second is 0.
uint64_t ir_identity_bits(ir_combiner combiner, wf_dtype dtype);

// What a program that calls a routine must link, beside libweft_runtime, libm and pthreads.
// X(enumerator, the linker's flags)
#define IR_LIBRARIES(X)          \
    X(IR_LIBRARY_NONE, "")       \
    X(IR_LIBRARY_ICU, "-licuuc") \
    X(IR_LIBRARY_FFTW, "-lfftw3f_threads -lfftw3_threads -lfftw3f -lfftw3")

typedef enum ir_library {
#define X(enumerator, flags) enumerator,
    IR_LIBRARIES(X)
#undef X
    IR_LIBRARY_COUNT
} ir_library;

// Work that the runtime does on whole arrays: routine "sort" is wf_rt_sort(). Each treats the last
// axis as a row, and takes any leading axes, the same for every operand. Keys are uint32 or uint64.
// A routine on floats gives floats, in rows as long as its size, or else as its last operand's.
//
//   sort         keys[..., n] -> the keys of each row in rising order
//   order        keys[..., n], sizes: k, from 0 to n -> int64[..., k]: the positions of the k least
//                keys, in rising order of key and then of position
//   count_below  rising keys[..., n], keys[..., m] -> int64[..., m]: how many of the first are less
//                than each of the second. count_up_to also counts those that are equal.
//   unique       any 32-bit or 64-bit integers[..., n] -> int64[..., 2*n + 1]: the number of each
//                element's value, in order of first appearance; then, for each value, the position
//                where it first appears, and after those anything; then how many values there are
//   nonzero      bool[..., n], sizes: k -> int64[..., k]: the first k positions that are true,
//                followed by zeros if there are fewer
//   determinant  a[..., n*n], sizes: 1 -> [..., 1]. This and the next three take matrices column by
//                column. If they are complex, each length is twice what is shown.
//   solve        a[..., n*n], b[..., n*k], sizes: (n + 1)*k -> each column of x in a x = b,
//                followed by 0, or by 1 if a pivot is 0 or a's first column has a NaN
//   solve_lower  a[..., n*n], b[..., n*k] -> x, for the lower triangle of a
//   cholesky     a[..., n*n] -> the lower factor, or NaN if there is none, with zeros above it
//   fft, ifft    float[..., 2*n], the parts of n complex numbers -> their Fourier transform, or n
//                times its inverse
//   rfft         float[..., n] -> the parts of the first ir_spectrum_length(n) of the transform
//   irfft        those parts, sizes: n -> float[..., n]: n times the inverse of rfft
//   row_splits   rising ids[..., n], sizes: r + 1 -> int64[..., r + 1]: where each of r rows
//                starts, and where the last ends. Ids that don't rise, or are not below r, give
//                some splits that rise from 0 to n.
//   row_ids      splits[..., r + 1], sizes: n -> int64[..., n]: the row that each position is in.
//                Splits that don't rise from 0 to n give any numbers.
//   strings      uint8[..., n], offsets[..., m + 1], sizes: m -> string[..., m]: the bytes from
//                each offset up to the next, both clamped
//   equal_strings
//                string[..., n or 1] twice, sizes: n -> bool[..., n]
//   first_equal  string[..., n] -> int64[..., n]: the first position of each string in its row
//   count_tokens string[..., 1], int64[..., 2], string[..., n] -> int64[..., n]: how many tokens
//                each string has, given a separator, an rt_split_kind and the most splits or -1
//   tokens       those three, splits[..., n + 1] from the counts, sizes: m -> string[..., m]: the
//                tokens, as views. Other splits give some tokens and empty strings.
//   parse_numbers
//                fallbacks[..., 1 or n], string[..., n] -> each string as a number of the
//                fallbacks' dtype, or its fallback if it is not one
//   unpack_strings
//                flag[..., 1], splits[..., n + 1], string[..., n], sizes: m -> [..., m] of the
//                flag's dtype. The bytes between two splits are a string's, cut or padded with
//                zeros. Elements are big-endian unless the flag's bits are 0.
//   fingerprint  string[..., n] -> uint64[..., n]: FarmHash's Fingerprint64
//   vocabulary_table
//                the operands of strings, sizes: m -> uint64[..., m]: a hash table of the words
//   look_up      the same two, their table, string[..., n] -> int64[..., n]: each string's first
//                position among the words, or -1
//   join         strings[..., n], splits[..., r + 1], separator[..., 1], sizes: r -> the strings
//                from each split up to the next, joined
//   count_bytes  strings[..., n] -> int64[..., n]. count_characters leaves out the trailing bytes
//                of UTF-8.
//   find_character
//                strings, positions, sizes: n -> int64[..., n]: the byte where that character of
//                each starts, from the end if it is negative, or -1 if there are too few. Here and
//                in the next, a row that is too short repeats its last element.
//   substring    strings, starts, lengths, sizes: n -> views of those bytes, clamped. A negative
//                start counts from the end, and a negative length takes the rest.
//   strip        strings[..., n] -> views without the white space at their ends
//   lower_ascii  strings[..., n] -> the same in lower case. Likewise upper_ascii, and for all of
//                Unicode lower_utf8 and upper_utf8.
//   format       the bits of numbers[..., n], options, sizes: n -> the numbers as text. Here and
//                below, runtime/routines/strings/options.h lays out the options.
//   count_decoded
//                options, strings[..., n] -> int64[..., n]: how many code points each decodes to.
//                count_broken gives how many broken sequences each has.
//   decode       options, strings[..., n], splits[..., n + 1], sizes: k -> int32[..., k]: each
//                string's code points, cut or padded with zeros to go from its split to the next.
//                decode_offsets gives the byte where each starts. decode_views gives views of
//                them, and takes the replacement character as a fourth operand.
//   encode       code points[..., n], splits[..., r + 1], options, sizes: r -> a string of the
//                code points from each split up to the next
//   run_count    -> uint64[]: how many runs of the same wf_state came before this one
//   entropy      -> uint64[]: from the system, afresh in each run
//
// A signature has a letter for each operand's dtype, a colon, and one for the result's:
//
//   b bool   y uint8   4 int32   i int64   u uint64   s string   = the first operand's
//   k uint32 or uint64   n any 32-bit or 64-bit integer   x int32 or int64   f a float
//   r a float or n   a any but a complex one or a string
//
// X(enumerator, text, signature, whether it takes a size, library)
#define IR_ROUTINES(X)                                                                \
    X(IR_ROUTINE_SORT, "sort", "k:=", false, IR_LIBRARY_NONE)                         \
    X(IR_ROUTINE_ORDER, "order", "k:i", true, IR_LIBRARY_NONE)                        \
    X(IR_ROUTINE_COUNT_BELOW, "count_below", "k=:i", false, IR_LIBRARY_NONE)          \
    X(IR_ROUTINE_COUNT_UP_TO, "count_up_to", "k=:i", false, IR_LIBRARY_NONE)          \
    X(IR_ROUTINE_UNIQUE, "unique", "n:i", false, IR_LIBRARY_NONE)                     \
    X(IR_ROUTINE_NONZERO, "nonzero", "b:i", true, IR_LIBRARY_NONE)                    \
    X(IR_ROUTINE_ROW_SPLITS, "row_splits", "x:i", true, IR_LIBRARY_NONE)              \
    X(IR_ROUTINE_ROW_IDS, "row_ids", "i:i", true, IR_LIBRARY_NONE)                    \
    X(IR_ROUTINE_STRINGS, "strings", "yi:s", true, IR_LIBRARY_NONE)                   \
    X(IR_ROUTINE_EQUAL_STRINGS, "equal_strings", "ss:b", true, IR_LIBRARY_NONE)       \
    X(IR_ROUTINE_FIRST_EQUAL, "first_equal", "s:i", false, IR_LIBRARY_NONE)           \
    X(IR_ROUTINE_COUNT_TOKENS, "count_tokens", "sis:i", false, IR_LIBRARY_NONE)       \
    X(IR_ROUTINE_TOKENS, "tokens", "sisi:s", true, IR_LIBRARY_NONE)                   \
    X(IR_ROUTINE_PARSE_NUMBERS, "parse_numbers", "rs:=", false, IR_LIBRARY_NONE)      \
    X(IR_ROUTINE_UNPACK_STRINGS, "unpack_strings", "ais:=", true, IR_LIBRARY_NONE)    \
    X(IR_ROUTINE_FINGERPRINT, "fingerprint", "s:u", false, IR_LIBRARY_NONE)           \
    X(IR_ROUTINE_VOCABULARY_TABLE, "vocabulary_table", "yi:u", true, IR_LIBRARY_NONE) \
    X(IR_ROUTINE_LOOK_UP, "look_up", "yius:i", false, IR_LIBRARY_NONE)                \
    X(IR_ROUTINE_JOIN, "join", "sis:s", true, IR_LIBRARY_NONE)                        \
    X(IR_ROUTINE_COUNT_BYTES, "count_bytes", "s:i", false, IR_LIBRARY_NONE)           \
    X(IR_ROUTINE_COUNT_CHARACTERS, "count_characters", "s:i", false, IR_LIBRARY_NONE) \
    X(IR_ROUTINE_FIND_CHARACTER, "find_character", "si:i", true, IR_LIBRARY_NONE)     \
    X(IR_ROUTINE_SUBSTRING, "substring", "sii:s", true, IR_LIBRARY_NONE)              \
    X(IR_ROUTINE_STRIP, "strip", "s:s", false, IR_LIBRARY_NONE)                       \
    X(IR_ROUTINE_LOWER_ASCII, "lower_ascii", "s:s", false, IR_LIBRARY_NONE)           \
    X(IR_ROUTINE_UPPER_ASCII, "upper_ascii", "s:s", false, IR_LIBRARY_NONE)           \
    X(IR_ROUTINE_LOWER_UTF8, "lower_utf8", "s:s", false, IR_LIBRARY_ICU)              \
    X(IR_ROUTINE_UPPER_UTF8, "upper_utf8", "s:s", false, IR_LIBRARY_ICU)              \
    X(IR_ROUTINE_FORMAT, "format", "ui:s", true, IR_LIBRARY_NONE)                     \
    X(IR_ROUTINE_COUNT_DECODED, "count_decoded", "is:i", false, IR_LIBRARY_NONE)      \
    X(IR_ROUTINE_COUNT_BROKEN, "count_broken", "is:i", false, IR_LIBRARY_NONE)        \
    X(IR_ROUTINE_DECODE, "decode", "isi:4", true, IR_LIBRARY_NONE)                    \
    X(IR_ROUTINE_DECODE_OFFSETS, "decode_offsets", "isi:i", true, IR_LIBRARY_NONE)    \
    X(IR_ROUTINE_DECODE_VIEWS, "decode_views", "isis:s", true, IR_LIBRARY_NONE)       \
    X(IR_ROUTINE_ENCODE, "encode", "4ii:s", true, IR_LIBRARY_NONE)                    \
    X(IR_ROUTINE_DETERMINANT, "determinant", "f:=", true, IR_LIBRARY_NONE)            \
    X(IR_ROUTINE_SOLVE, "solve", "f=:=", true, IR_LIBRARY_NONE)                       \
    X(IR_ROUTINE_SOLVE_LOWER, "solve_lower", "f=:=", false, IR_LIBRARY_NONE)          \
    X(IR_ROUTINE_CHOLESKY, "cholesky", "f:=", false, IR_LIBRARY_NONE)                 \
    X(IR_ROUTINE_FFT, "fft", "f:=", false, IR_LIBRARY_FFTW)                           \
    X(IR_ROUTINE_IFFT, "ifft", "f:=", false, IR_LIBRARY_FFTW)                         \
    X(IR_ROUTINE_RFFT, "rfft", "f:=", false, IR_LIBRARY_FFTW)                         \
    X(IR_ROUTINE_IRFFT, "irfft", "f:=", true, IR_LIBRARY_FFTW)                        \
    X(IR_ROUTINE_RUN_COUNT, "run_count", ":u", false, IR_LIBRARY_NONE)                \
    X(IR_ROUTINE_ENTROPY, "entropy", ":u", false, IR_LIBRARY_NONE)

typedef enum ir_routine {
#define X(enumerator, ...) enumerator,
    IR_ROUTINES(X)
#undef X
    IR_ROUTINE_COUNT
} ir_routine;

typedef struct ir_routine_info {
    const char *name;
    const char *signature;
    bool takes_size;
    ir_library library;
} ir_routine_info;

extern const ir_routine_info ir_routines[IR_ROUTINE_COUNT];

// One with none differs from run to run, and is never folded.
int ir_routine_operand_count(ir_routine routine);

// Whether each element of the result follows from that of the last operand, and all of the others.
bool ir_routine_searches(ir_routine routine);

// Whether a kernel calls the routine for each tile's rows, as one of its stages. Any other is
// called once for the whole arrays, between kernels.
bool ir_routine_runs_in_tiles(ir_routine routine);

#endif
