// Checks on operations. Each test builds into `graph`, from inputs that carry their own values.
#ifndef TESTS_SUPPORT_OPS_H
#define TESTS_SUPPORT_OPS_H

#include <math.h>
#include <weft/weft.h>

#include "tests/support/test.h"

// A fresh graph for each test, and after each assert_fails().
extern wf_graph *graph;

// Entries of a list of tests: with inputs of fixed sizes, and also with every size symbolic.
#define WITH_FIXED_SIZES(test) cmocka_unit_test_setup_teardown(test, use_fixed_sizes, free_graph)
#define WITH_ANY_SIZES(test)                                      \
    WITH_FIXED_SIZES(test), {                                     \
        #test " (symbolic)", test, use_symbolic_sizes, free_graph \
    }
// Those two, and a third with symbolic sizes and no optimisation.
#define WITH_ANY_CODE(test)                                            \
    WITH_ANY_SIZES(test), {                                            \
        #test " (unoptimised)", test, use_unoptimized_code, free_graph \
    }
// The first and the third, where optimising for symbolic sizes would take long.
#define WITH_QUICK_CODE(test)                                          \
    WITH_FIXED_SIZES(test), {                                          \
        #test " (unoptimised)", test, use_unoptimized_code, free_graph \
    }
int use_fixed_sizes(void **state);
int use_symbolic_sizes(void **state);
int use_unoptimized_code(void **state);
int free_graph(void **state);

// Elements in row-major order. A complex one takes two. A long double holds every 64-bit integer.
typedef struct numbers {
    const long double *items;
    size_t count;
} numbers;
#define NUMBERS(...)                         \
    ((numbers){(long double[]){__VA_ARGS__}, \
               sizeof((long double[]){__VA_ARGS__}) / sizeof(long double)})

// An input that each run is given these elements for. The shape is a list such as "2, 3". If there
// are too few numbers, the rest count upwards from the last.
#define INPUT(dtype, shape, ...) fed_input(dtype, shape, NUMBERS(__VA_ARGS__))
#define FLOATS(shape, ...) INPUT(WF_FLOAT32, shape, __VA_ARGS__)
#define INTS(shape, ...) INPUT(WF_INT32, shape, __VA_ARGS__)
#define BOOLS(shape, ...) INPUT(WF_BOOL, shape, __VA_ARGS__)
wf_tensor *fed_input(wf_dtype dtype, const char *shape, numbers elements);

// Strings in row-major order, as one literal with a '|' after each but the last.
typedef struct joined_strings {
    const char *bytes;
    size_t size;
} joined_strings;
#define JOINED(literal) ((joined_strings){"" literal, sizeof(literal) - 1})

// The caller releases it.
wf_array array_of_joined(wf_shape shape, joined_strings elements);

#define STRING_INPUT(shape, literal) fed_strings(shape, JOINED(literal))
wf_tensor *fed_strings(const char *shape, joined_strings elements);

// Inputs with the parts of a dense or a ragged constant, such as the nested lists in a text.
#define RAGGED(dtype, text) fed_like(wf_ragged_constant(graph, dtype, text, NULL))
// The same, where the axes after the first `rank` + 1 are dense.
#define RAGGED_OF_RANK(dtype, rank, text) \
    fed_like(wf_ragged_constant(graph, dtype, text, &(wf_ragged_constant_options){rank}))
#define RAGGED_INTS(rank, text) RAGGED_OF_RANK(WF_INT32, rank, text)
#define RAGGED_FLOATS(rank, text) RAGGED_OF_RANK(WF_FLOAT32, rank, text)
wf_tensor *fed_like(wf_tensor *constant);

// What each run is given, in the order of the graph's inputs, and how it is compiled.
typedef struct fed_arrays {
    wf_array *items;
    size_t count;
    bool is_unoptimized;
} fed_arrays;
fed_arrays fed_inputs(void);

#define SCALAR(value) wf_scalar(graph, value)

// Compiles and runs the tensor, and compares it with a type such as "float32[2, 3]" and elements.
// Floats may be off by a few roundings.
#define assert_tensor(tensor, type, ...) \
    check_tensor(tensor, type, NUMBERS(__VA_ARGS__), __FILE__, __LINE__)
#define assert_empty(tensor, type) check_tensor(tensor, type, (numbers){0}, __FILE__, __LINE__)
void check_tensor(wf_tensor *tensor, const char *type, numbers expected, const char *file,
                  int line);

// The same for strings, and for an array of them.
#define assert_joined(tensor, type, literal) \
    check_joined(tensor, type, JOINED(literal), __FILE__, __LINE__)
#define assert_array_joined(array, type, literal) \
    check_array_joined(array, type, JOINED(literal), __FILE__, __LINE__)
void check_joined(wf_tensor *tensor, const char *type, joined_strings expected, const char *file,
                  int line);
void check_array_joined(const wf_array *array, const char *type, joined_strings expected,
                        const char *file, int line);

// Compares a tensor of any kind with what it prints, as one line with no padding, such as
// "int32[2, None] [[1, 2], []]".
#define assert_printed(tensor, text) check_printed(tensor, text, __FILE__, __LINE__)
void check_printed(wf_tensor *tensor, const char *expected, const char *file, int line);

// The same with no type, and with the numbers compared as by assert_tensor().
#define assert_nested(tensor, text) check_nested(tensor, text, __FILE__, __LINE__)
void check_nested(wf_tensor *tensor, const char *expected, const char *file, int line);

// Asserts that building or running the tensor fails with a message that contains `part`.
#define assert_fails(tensor, part) check_failure(tensor, part, __FILE__, __LINE__)
void check_failure(wf_tensor *tensor, const char *part, const char *file, int line);

#endif
