#include "tests/misuse/choices.h"

#include <dlpack/dlpack.h>
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdalign.h>
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define IS(verdict, cause, type, ...) \
    {verdict, #__VA_ARGS__, (const void *)(type[]){__VA_ARGS__}, cause}
#define MADE(verdict, cause, make, text) {verdict, #make " " text, text, cause, make}
#define POINTS(verdict, cause, ...) IS(verdict, cause, const void *, __VA_ARGS__)
#define TEXT(verdict, text) POINTS(verdict, NULL, text)
#define NO_POINTER(verdict) POINTS(verdict, "NULL|needs a", NULL)
#define PLACE(field) {USUAL, #field, (size_t[]){offsetof(world, field)}, NULL, make_place}
#define CHOICES(...) ((const choice[]){__VA_ARGS__, {0}})
#define MAKER(name, type, ...)                                                \
    static void name(__attribute__((unused)) world *here,                     \
                     __attribute__((unused)) const void *value, void *slot) { \
        *(type *)slot = __VA_ARGS__;                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define HUGE_SIZE ((int64_t)1 << 40)
// The GraphDef of "y Neg x", after a Placeholder "x" of one float32.
#define SMALL_GRAPHDEF                                                    \
    "\n*\n\1x\22\13Placeholder*\13\n\5dtype\22\0020\1*\13\n\5shape\22\2:" \
    "\0\n\13\n\1y\22\3Neg\32\1x"
#define TOO_LARGE "overflow|too large|too many|more than"

// Values that belong to a world -------------------------------------------------------------------

static wf_graph *other_graph(world *here) {
    here->other_graph = here->other_graph != NULL ? here->other_graph : wf_graph_new();
    return here->other_graph;
}

static wf_tensor *own(world *here, const char *type) {
    return tensor_of_type(here, here->graph, type);
}

static wf_tensor *foreign(world *here, const char *type) {
    return tensor_of_type(here, other_graph(here), type);
}

static wf_graph *graph_with_output(world *here) {
    wf_output("y", wf_negative(wf_input(here->graph, "x", WF_FLOAT32, "2")));
    return here->graph;
}

static alignas(16) const float floats[8];

static wf_store *store_with_variable(world *here) {
    here->store = wf_store_new();
    wf_array value = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), floats);
    wf_store_set(here->store, "x", &value, NULL);
    return here->store;
}

// "*" is a buffer that is too small, "+" one that is not aligned, and "=" an array with values.
static wf_array *array_in_world(world *here, const char *kind) {
    here->arrays[0] = kind[0] == '=' ? wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), here->memory)
                                     : wf_array_buffer((char *)here->memory + (kind[0] == '+'),
                                                       kind[0] == '*' ? 1 : sizeof(double) * 2);
    return here->arrays;
}

static void release_nothing(struct ArrowArray *column) {
    column->release = NULL;
}

static struct ArrowArray *column_in_world(world *here) {
    static const void *buffers[] = {NULL, floats};
    here->column =
        (struct ArrowArray){2, .n_buffers = 2, .buffers = buffers, .release = release_nothing};
    return &here->column;
}

static const struct ArrowSchema *float_schema(world *here) {
    struct ArrowArray column;
    wf_array part = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), floats);
    wf_arrow_export(&part, 1, &here->schema, &column, NULL, NULL);
    column.release(&column);
    return &here->schema;
}

// With no deleter, these can be imported any number of times.
static DLManagedTensor *legacy_tensor(void) {
    static float elements[2];
    static int64_t size = 2;
    static DLManagedTensor tensor = {{elements, {kDLCPU}, 1, {kDLFloat, 32, 1}, &size}};
    return &tensor;
}

static struct DLManagedTensorVersioned *versioned_tensor(void) {
    // The installed dlpack.h may be older than this struct.
    static struct {
        uint32_t version[2];
        void *context_and_deleter[2];
        uint64_t flags;
        DLTensor tensor;
    } versioned = {{1}};
    versioned.tensor = legacy_tensor()->dl_tensor;
    return (struct DLManagedTensorVersioned *)&versioned;
}

MAKER(make_place, void *, (char *)here + *(const size_t *)value)
MAKER(make_graph, wf_graph *, here->graph)
MAKER(make_whole_graph, wf_graph *, graph_with_output(here))
MAKER(make_tensor, wf_tensor *, own(here, value))
MAKER(make_foreign, wf_tensor *, foreign(here, value))
MAKER(make_single, wf_list, WF_LIST(own(here, value)))
MAKER(make_pair, wf_list, WF_LIST(own(here, value), own(here, value)))
MAKER(make_mixed_list, wf_list,
      (here->tensors[0] = own(here, value), here->tensors[1] = foreign(here, value),
       (wf_list){2, here->tensors}))
MAKER(make_holed_list, wf_list,
      (here->tensors[2] = own(here, value), (wf_list){2, here->tensors + 2}))
MAKER(make_tensors, wf_tensor *const *, WF_LIST(own(here, value), own(here, value)).items)
MAKER(make_size, wf_size, WF_SIZE(own(here, value)))
MAKER(make_foreign_size, wf_size, WF_SIZE(foreign(here, value)))
MAKER(make_sizes, wf_sizes, WF_SIZES(own(here, value)))
MAKER(make_foreign_sizes, wf_sizes, WF_SIZES(foreign(here, value)))
MAKER(make_store, wf_store *, store_with_variable(here))
MAKER(make_program, const wf_program *, negating_program())
MAKER(make_model, const wf_model *, wf_program_model(negating_program()))
MAKER(make_array, wf_array *, array_in_world(here, value))
MAKER(make_stream, FILE *, stdout)
MAKER(make_column, struct ArrowArray *, column_in_world(here))
MAKER(make_schema, const struct ArrowSchema *, float_schema(here))
MAKER(make_legacy, DLManagedTensor *, legacy_tensor())
MAKER(make_versioned, struct DLManagedTensorVersioned *, versioned_tensor())

// Functions that are passed to others -------------------------------------------------------------

// The context stands for what a body returns: NULL for its argument, or else a name here.
static wf_tensor *result_of(wf_tensor *argument, const char *context) {
    static wf_graph *elsewhere;
    if (context == NULL || context[0] == 'n') {
        return context == NULL ? argument : NULL;
    }
    elsewhere = elsewhere != NULL ? elsewhere : wf_graph_new();
    return wf_scalar(elsewhere, 1);
}

static wf_tensor *map_body(wf_tensor *element, void *context) {
    return result_of(element, context);
}

static wf_list list_body(wf_list arguments, void *context) {
    static wf_tensor *result;
    result = result_of(wf_item(arguments, 0), context);
    return context == NULL ? arguments : (wf_list){1, &result};
}

static wf_tensor *fold_body(wf_tensor *total, __attribute__((unused)) wf_tensor *element,
                            void *context) {
    return result_of(total, context);
}

static wf_list list_fold_body(wf_list totals, __attribute__((unused)) wf_list elements,
                              void *context) {
    return list_body(totals, context);
}

static wf_tensor *branch(wf_graph *graph, void *context) {
    return result_of(wf_scalar(graph, 1), context);
}

static wf_list list_branch(wf_graph *graph, void *context) {
    return list_body(WF_LIST(wf_scalar(graph, 1)), context);
}

static wf_tensor *condition(wf_list values, __attribute__((unused)) void *context) {
    return wf_ones(wf_graph_of(wf_item(values, 0)), WF_BOOL, WF_NO_SIZES);
}

static wf_list gradient(const wf_gradient_arguments *arguments) {
    return arguments->xs;
}

typedef void any_function(void);
#define CALLS(function) \
    CHOICES(IS(USUAL, NULL, any_function *, (any_function *)(function)), NO_POINTER(WRONG))

// The table ---------------------------------------------------------------------------------------

#define TENSOR(verdict, type) MADE(verdict, NULL, make_tensor, type)
#define WRONG_TENSORS                                                               \
    MADE(WRONG_BESIDE_OTHERS, "another graph", make_foreign, "constant float32 1"), \
        MADE(WRONG, "body", make_tensor, "escaped float32 2, 2")
#define TENSORS                                                                               \
    TENSOR(USUAL, "float32 2, 2"), TENSOR(USUAL, "int32 2"), TENSOR(USUAL, "float32 2"),      \
        TENSOR(USUAL, "float32 "), TENSOR(USUAL, "bool "), TENSOR(USUAL, "string 2"),         \
        TENSOR(USUAL, "string "), TENSOR(USUAL, "int64 2, 1"), TENSOR(USUAL, "int32 "),       \
        TENSOR(USUAL, "bool 2"), TENSOR(USUAL, "complex64 2"),                                \
        TENSOR(USUAL, "float32 2, 2, 2, 2"), TENSOR(USUAL, "ragged int32 2, None"),           \
        TENSOR(USUAL, "sparse int32 2, 2"), TENSOR(USUAL, "sparse float32 2, 2"),             \
        TENSOR(USUAL, "variable float32 2"), TENSOR(USUAL, "constant int32 [1, 1]"),          \
        TENSOR(ODD, "constant float32 1"), TENSOR(ODD, "constant int64 9223372036854775807"), \
        TENSOR(ODD, "constant int32 -2147483648"), TENSOR(ODD, "uint8 0"),                    \
        TENSOR(ODD, "float32 0, 0"), TENSOR(ODD, "float64 n, ?"), TENSOR(ODD, "int32 n"),     \
        TENSOR(ODD, "float32 1, 1, 1, 1, 1, 1, 1, 2"),                                        \
        TENSOR(ODD, "int32 1, 1, 1, 1, 1, 1, 1, 1"), TENSOR(ODD, "float32 1099511627776, 1"), \
        TENSOR(ODD, "int32 1099511627776"), TENSOR(ODD, "ragged float32 2, None, None"),      \
        TENSOR(ODD, "ragged string n, None"), WRONG_TENSORS
#define LISTS                                                                                  \
    MADE(USUAL, NULL, make_single, "float32 2, 2"), MADE(USUAL, NULL, make_pair, "int32 2"),   \
        MADE(USUAL, NULL, make_pair, "string 2"), MADE(USUAL, NULL, make_single, "float32 2"), \
        MADE(ODD, NULL, make_pair, "ragged int32 2, None"),                                    \
        MADE(ODD, NULL, make_single, "sparse float32 2, 2"), IS(ODD, NULL, wf_list, {0})
#define ARRAY(...)        \
    (const wf_array[2]) { \
        {__VA_ARGS__}, {  \
            __VA_ARGS__   \
        }                 \
    }
#define FLOATS WF_FLOAT32, {1, {2}}, (void *)floats, 8
#define ARRAYS(row)                                                                                \
    row(USUAL, NULL, FLOATS), row(WRONG, "dtype", (wf_dtype)99, {1, {2}}, (void *)floats, 8),      \
        row(WRONG, "rank", WF_FLOAT32, {99}, (void *)floats, 8),                                   \
        row(WRONG, "rank", WF_FLOAT32, {-1}, (void *)floats, 8),                                   \
        row(WRONG, "negative|-2", WF_FLOAT32, {1, {-2}}, (void *)floats, 8),                       \
        row(WRONG, TOO_LARGE "|expected", WF_FLOAT32, {2, {HUGE_SIZE, HUGE_SIZE}}, (void *)floats, \
            8),                                                                                    \
        row(WRONG, "NULL", WF_FLOAT32, {1, {2}}, NULL, 8),                                         \
        row(WRONG, "capacity", WF_FLOAT32, {1, {2}}, (void *)floats, 4),                           \
        row(WRONG, "aligned", WF_FLOAT32, {1, {2}}, (char *)floats + 1, 8),                        \
        row(WRONG, "offsets|string", WF_STRING, {1, {2}}, (void *)floats, 8)
#define ARRAY_POINTER(verdict, cause, ...) POINTS(verdict, cause, ARRAY(__VA_ARGS__))
#define ARRAY_VALUE(verdict, cause, ...) IS(verdict, cause, wf_array, {__VA_ARGS__})
#define INTEGERS(...) POINTS(USUAL, NULL, ARRAY(WF_INT64, __VA_ARGS__, 16))
#define SIZE(verdict, ...) IS(verdict, NULL, wf_size, {__VA_ARGS__})
#define SIZES(verdict, cause, ...) IS(verdict, cause, wf_sizes, {__VA_ARGS__})
#define AXES(verdict, ...) IS(verdict, "axes|axis|permutation", wf_axes, {__VA_ARGS__})
#define SHAPE(verdict, cause, ...) IS(verdict, cause, wf_shape, {__VA_ARGS__})
#define NUMBER(verdict, number) IS(verdict, NULL, int64_t, number)
#define NAMES(...) POINTS(USUAL, NULL, (const char *const[]){__VA_ARGS__})
#define ZEROED(type) POINTS(USUAL, NULL, (const type[2]){{0}, {0}})

// Both patterns may have alternatives, between bars. A slot takes the first row that it fits.
static const struct {
    const char *type;
    const char *name;
    const choice *choices;
} table[] = {
    {"*", "*_free:*", CHOICES(NO_POINTER(USUAL))},
    {"wf_error \\*", "*", CHOICES(PLACE(error), NO_POINTER(ODD))},
    {"wf_graph \\*", "*", CHOICES(MADE(USUAL, NULL, make_graph, ""), NO_POINTER(ODD))},
    {"const wf_graph \\*", "*",
     CHOICES(MADE(USUAL, NULL, make_whole_graph, ""), NO_POINTER(WRONG))},
    {"*wf_tensor \\*", "wf_eval*|wf_print*",
     CHOICES(TENSOR(USUAL, "constant float32 [1, 2]"),
             MADE(WRONG, "input|body", make_tensor, "escaped float32 2"),
             TENSOR(WRONG, "float32 2"), NO_POINTER(WRONG))},
    {"wf_tensor \\*",
     "*:initializer|wf_batch_normalization:@(offset|scale)|wf_range:delta|wf_strings_split:"
     "separator",
     CHOICES(TENSORS, NO_POINTER(ODD))},
    {"wf_tensor \\*", "wf_string_split:delimiter", CHOICES(TENSORS, NO_POINTER(ODD))},
    {"*wf_tensor \\*", "*", CHOICES(TENSORS, NO_POINTER(WRONG_BESIDE_OTHERS))},
    {"wf_tensor \\*const \\*", "*",
     CHOICES(MADE(USUAL, NULL, make_tensors, "int32 2"), NO_POINTER(ODD))},
    {"wf_tensor \\*\\*", "*", CHOICES(PLACE(tensors))},
    {"wf_list", "wf_item:*", CHOICES(LISTS, IS(ODD, NULL, wf_list, {2, NULL}))},
    {"wf_list", "*_apply:gradients",
     CHOICES(MADE(USUAL, NULL, make_single, "variable float32 2"),
             MADE(WRONG, NULL, make_pair, "variable int32 2"),
             MADE(WRONG, NULL, make_mixed_list, "variable float32 2"),
             IS(WRONG, NULL, wf_list, {2, NULL}), IS(WRONG, NULL, wf_list, {0}))},
    {"wf_list", "*",
     CHOICES(LISTS,
             MADE(WRONG, "another graph|2 grad_ys|not a variable|integer", make_mixed_list,
                  "float32 2"),
             MADE(WRONG, NULL, make_holed_list, "float32 2"),
             MADE(WRONG, "body|1 of data", make_single, "escaped float32 2, 2"),
             IS(WRONG_BESIDE_OTHERS, "NULL", wf_list, {2, NULL}))},
    {"wf_size", "*",
     CHOICES(SIZE(USUAL, 2), SIZE(ODD, 0), SIZE(ODD, -2), SIZE(ODD, INT64_MAX),
             SIZE(ODD, INT64_MIN), MADE(ODD, NULL, make_size, "int32 "),
             MADE(WRONG, NULL, make_size, "float32 "),
             MADE(WRONG, "body", make_size, "escaped int32 "), SIZE(WRONG, .is_tensor = true),
             MADE(WRONG, "another graph", make_foreign_size, "int32 "))},
    {"wf_sizes", "*",
     CHOICES(SIZES(USUAL, NULL, 1, {{2}}), SIZES(USUAL, NULL, 2, {{2}, {2}}),
             SIZES(USUAL, NULL, 1, {{0}}), SIZES(USUAL, NULL, 2, {{1}, {1}}), SIZES(ODD, NULL, 0),
             SIZES(ODD, NULL, WF_MAX_SIZES), SIZES(ODD, NULL, 2, {{INT64_MAX}, {INT64_MAX}}),
             SIZES(ODD, NULL, 1, {{INT64_MIN}}), SIZES(ODD, NULL, 2, {{HUGE_SIZE}, {HUGE_SIZE}}),
             SIZES(ODD, NULL, 1, {{INT64_MAX}}), MADE(ODD, NULL, make_sizes, "int32 2"),
             SIZES(WRONG, NULL, -1), SIZES(WRONG, NULL, WF_MAX_SIZES + 1),
             SIZES(WRONG, "NULL", 1, {{.is_tensor = true}}),
             MADE(WRONG, "body", make_sizes, "escaped int32 "),
             MADE(WRONG, "another graph", make_foreign_sizes, "int32 "))},
    {"wf_axes", "*",
     CHOICES(AXES(USUAL, 1, {0}), AXES(USUAL, 0), AXES(USUAL, .all = true), AXES(ODD, 2, {1, 0}),
             AXES(WRONG, 1, {99}), AXES(WRONG, 1, {INT_MIN}), AXES(WRONG, -1), AXES(WRONG, 99))},
    {"const wf_axes \\*", "*",
     CHOICES(ZEROED(wf_axes), POINTS(WRONG, "axis", (const wf_axes[2]){{1, {99}}}),
             POINTS(WRONG, "axes", (const wf_axes[2]){{99}}))},
    {"wf_shape", "*",
     CHOICES(SHAPE(USUAL, NULL, 1, {2}), SHAPE(ODD, NULL, 1, {0}), SHAPE(WRONG, "rank", -1),
             SHAPE(WRONG, "rank", 99), SHAPE(WRONG, "negative|-2", 1, {-2}),
             SHAPE(WRONG, NULL, 2, {HUGE_SIZE, HUGE_SIZE}))},
    {"wf_dtype", "*",
     CHOICES(NUMBER(USUAL, WF_FLOAT32), NUMBER(USUAL, WF_INT32), NUMBER(ODD, WF_STRING),
             NUMBER(ODD, WF_BOOL), NUMBER(ODD, WF_COMPLEX128), IS(WRONG, "dtype", int, WF_NO_DTYPE),
             IS(WRONG, "dtype|99", int, 99), IS(WRONG, "dtype|-1", int, -1))},
    {"const wf_dtype \\*", "*",
     CHOICES(POINTS(USUAL, NULL, (const wf_dtype[2]){0}),
             POINTS(ODD, NULL, (const wf_dtype[2]){99, 99}))},
    {"wf_status", "*", CHOICES(NUMBER(USUAL, WF_ABORTED), NUMBER(ODD, 99), NUMBER(ODD, -1))},
    {"wf_padding|wf_side|wf_encoding|wf_*_@(alignment|combiner|unit|errors)", "*",
     CHOICES(NUMBER(USUAL, 1), NUMBER(WRONG, 99), NUMBER(WRONG, -1))},
    {"int", "*axis",
     CHOICES(NUMBER(USUAL, 0), NUMBER(USUAL, 1), NUMBER(ODD, -1), IS(WRONG, "axis", int, INT_MAX),
             IS(WRONG, "axis", int, INT_MIN))},
    {"int|uint32_t|char", "*",
     CHOICES(NUMBER(USUAL, 1), NUMBER(ODD, 0), NUMBER(ODD, 2), NUMBER(ODD, -1), NUMBER(ODD, 99),
             NUMBER(ODD, INT_MAX), NUMBER(ODD, INT_MIN))},
    {"int64_t", "*",
     CHOICES(NUMBER(USUAL, 1), NUMBER(ODD, -2), NUMBER(ODD, INT64_MAX), NUMBER(ODD, INT64_MIN))},
    {"size_t", "*:@(in|out)put_count|wf_arrow_import:*",
     CHOICES(NUMBER(USUAL, 1), NUMBER(ODD, 0), NUMBER(ODD, 2))},
    {"size_t", "*:index|*:output", CHOICES(NUMBER(USUAL, 0), NUMBER(ODD, 2), NUMBER(ODD, -1))},
    {"size_t", "wf_import_graphdef:size",
     CHOICES(NUMBER(USUAL, sizeof(SMALL_GRAPHDEF) - 1), NUMBER(WRONG, 0), NUMBER(WRONG, 3))},
    {"size_t", "wf_parse:size", CHOICES(NUMBER(USUAL, 16), NUMBER(ODD, 0), NUMBER(ODD, 3))},
    {"size_t", "*", CHOICES(NUMBER(USUAL, 1), NUMBER(USUAL, 2), NUMBER(ODD, 0))},
    {"bool", "*", CHOICES(NUMBER(USUAL, 1))},
    {"double", "*",
     CHOICES(IS(USUAL, NULL, double, 0.5), IS(ODD, NULL, double, NAN),
             IS(ODD, NULL, double, -INFINITY))},
    {"wf_seed", "*", CHOICES(IS(USUAL, NULL, wf_seed, {INT64_MIN, true}))},

    {"const char \\*", "*_@(save|to_object):path",
     CHOICES(TEXT(USUAL, "out.o"), TEXT(WRONG, ""), TEXT(WRONG, "absent/out.o"),
             POINTS(WRONG, "path", NULL))},
    {"const char \\*", "*:path",
     CHOICES(TEXT(USUAL, "in.npy"), TEXT(USUAL, "in.safetensors"), TEXT(USUAL, "in.weft"),
             TEXT(USUAL, "in.pb"), TEXT(WRONG, ""), TEXT(WRONG, "."), POINTS(WRONG, "path", NULL))},
    {"const char \\*", "wf_parse:text",
     CHOICES(TEXT(USUAL, "weft 1 graph { }"), NO_POINTER(WRONG))},
    {"const char \\*", "*:@(stage|pass_name|options.cpu|options.target)",
     CHOICES(NO_POINTER(USUAL), TEXT(WRONG, "x"))},
    {"const char \\*", "wf_named:*|wf_find_variable:*|*:message",
     CHOICES(TEXT(USUAL, "x"), NO_POINTER(ODD))},
    {"const char \\*", "*",
     CHOICES(TEXT(USUAL, "x"), TEXT(USUAL, "[[1], [2]]"), TEXT(USUAL, "2, 2"),
             TEXT(USUAL, "2, None"), TEXT(USUAL, "ij->ji"), TEXT(USUAL, "0"), TEXT(ODD, ""),
             TEXT(ODD, "%s%n"), TEXT(ODD, "1099511627776, 1099511627776"), NO_POINTER(WRONG))},
    {"const char \\*const \\*", "*:options.*",
     CHOICES(NAMES("y", "y"), POINTS(ODD, NULL, (const char *const[2]){0}))},
    {"const char \\*const \\*", "*",
     CHOICES(NAMES("out.o", "other.npy"), POINTS(WRONG, "NULL|path", (const char *const[2]){0}),
             NO_POINTER(WRONG))},
    {"const void \\*", "wf_import_graphdef:*",
     CHOICES(TEXT(USUAL, SMALL_GRAPHDEF), NO_POINTER(WRONG))},
    {"const void \\*|const int64_t \\*", "*",
     CHOICES(POINTS(USUAL, NULL, floats), NO_POINTER(WRONG))},
    {"void \\*", "wf_@(map_fn|cond|fold|scan|while)*context",
     CHOICES(NO_POINTER(USUAL), POINTS(WRONG, "NULL", "null"),
             POINTS(WRONG, "another graph", "foreign"))},
    {"void \\*|size_t \\*", "*", CHOICES(PLACE(memory), NO_POINTER(ODD))},
    {"const size_t \\*", "*",
     CHOICES(NO_POINTER(USUAL), POINTS(ODD, NULL, (const size_t[2]){1, 1}),
             POINTS(WRONG, NULL, (const size_t[2]){SIZE_MAX, SIZE_MAX}))},
    {"const bool \\*", "*", CHOICES(POINTS(USUAL, NULL, (const bool[2]){0}))},

    {"wf_array", "*", CHOICES(ARRAYS(ARRAY_VALUE))},
    {"const wf_array \\*", "*:@(row_splits|dense_shape|indices)",
     CHOICES(INTEGERS({1, {2}}, (int64_t[]){0, 2}), INTEGERS({1, {1}}, (int64_t[]){2, 0}),
             INTEGERS({2, {2, 1}}, (int64_t[]){0, 1}), ARRAY_POINTER(WRONG, NULL, FLOATS),
             ARRAY_POINTER(WRONG, "NULL", WF_INT64, {1, {2}}, NULL, 16),
             POINTS(WRONG, NULL, NULL))},
    {"const wf_array \\*", "wf_model_scratch_bytes:*",
     CHOICES(ARRAY_POINTER(USUAL, NULL, FLOATS), NO_POINTER(WRONG))},
    {"const wf_array \\*", "*", CHOICES(ARRAYS(ARRAY_POINTER), NO_POINTER(WRONG))},
    {"wf_array \\*", "*_export*",
     CHOICES(MADE(USUAL, NULL, make_array, "="), MADE(WRONG, "dtype", make_array, ""),
             NO_POINTER(WRONG))},
    {"wf_array \\*", "*:outputs|wf_eval*|wf_store_get:*",
     CHOICES(PLACE(arrays), MADE(USUAL, NULL, make_array, ""),
             MADE(WRONG, "bytes", make_array, "*"), MADE(WRONG, "aligned", make_array, "+"),
             NO_POINTER(WRONG))},
    {"wf_array \\*", "*", CHOICES(PLACE(arrays), NO_POINTER(WRONG))},
    {"*wf_store \\*", "wf_@(eval|print)_with:*",
     CHOICES(MADE(USUAL, NULL, make_store, ""), NO_POINTER(ODD))},
    {"*wf_store \\*", "*", CHOICES(MADE(USUAL, NULL, make_store, ""), NO_POINTER(WRONG))},
    {"const wf_program \\*", "*", CHOICES(MADE(USUAL, NULL, make_program, ""), NO_POINTER(WRONG))},
    {"const wf_model \\*", "*", CHOICES(MADE(USUAL, NULL, make_model, ""), NO_POINTER(WRONG))},
    {"FILE \\*", "*", CHOICES(MADE(USUAL, NULL, make_stream, ""), NO_POINTER(WRONG))},
    {"wf_weights \\*", "*", CHOICES(PLACE(weights), NO_POINTER(WRONG))},
    {"wf_weights", "*", CHOICES(IS(USUAL, NULL, wf_weights, {NULL, 1}))},
    {"wf_profile_report", "*",
     CHOICES(IS(USUAL, NULL, wf_profile_report, {0}),
             IS(ODD, NULL, wf_profile_report, {.entry_count = 1}))},
    {"wf_call \\*", "*", CHOICES(PLACE(memory), POINTS(WRONG, NULL, NULL))},
    {"const wf_callback_output \\*", "*",
     CHOICES(POINTS(USUAL, NULL, (const wf_callback_output[2]){{WF_BOOL}, {WF_BOOL}}),
             POINTS(WRONG, "dtype", (const wf_callback_output[2]){{99}}),
             POINTS(WRONG, NULL, (const wf_callback_output[2]){{WF_BOOL, {99}}}),
             POINTS(WRONG, "rank", (const wf_callback_output[2]){{WF_BOOL, .decided_rank = 99}}),
             NO_POINTER(WRONG))},
    {"const wf_shape_binding \\*", "*", CHOICES(ZEROED(wf_shape_binding))},
    {"const wf_feed \\*", "*", CHOICES(ZEROED(wf_feed))},
    {"const wf_named_callback \\*", "*", CHOICES(ZEROED(wf_named_callback))},
    {"const wf_pool \\*", "*", CHOICES(ZEROED(wf_pool))},
    {"const wf_allocator \\*", "*", CHOICES(ZEROED(wf_allocator))},
    {"const volatile int \\*|wf_state \\*", "*", CHOICES(PLACE(memory))},
    {"wf_@(profile|progress_function|callback_function) \\*", "*", CHOICES(NO_POINTER(USUAL))},

    {"const struct ArrowSchema \\*", "*",
     CHOICES(MADE(USUAL, NULL, make_schema, ""), NO_POINTER(WRONG))},
    {"struct ArrowSchema \\*", "*", CHOICES(PLACE(schema), NO_POINTER(WRONG))},
    {"struct ArrowArray \\*", "*_import:*",
     CHOICES(MADE(USUAL, NULL, make_column, ""), NO_POINTER(WRONG))},
    {"struct ArrowArray \\*", "*", CHOICES(PLACE(column), NO_POINTER(WRONG))},
    {"*DLManagedTensor \\*", "*", CHOICES(MADE(USUAL, NULL, make_legacy, ""), NO_POINTER(WRONG))},
    {"*Versioned \\*", "*", CHOICES(MADE(USUAL, NULL, make_versioned, ""), NO_POINTER(WRONG))},
    {"*DLManagedTensor \\*\\*", "*", CHOICES(PLACE(exported_legacy), NO_POINTER(WRONG))},
    {"*Versioned \\*\\*", "*", CHOICES(PLACE(exported), NO_POINTER(WRONG))},

    {"wf_map_body \\*", "*", CALLS(map_body)},
    {"wf_list_body \\*", "*", CALLS(list_body)},
    {"wf_fold_body \\*", "*", CALLS(fold_body)},
    {"wf_list_fold_body \\*", "*", CALLS(list_fold_body)},
    {"wf_branch \\*", "*", CALLS(branch)},
    {"wf_list_branch \\*", "*", CALLS(list_branch)},
    {"wf_loop_condition \\*", "*", CALLS(condition)},
    {"wf_gradient_fn \\*", "*", CALLS(gradient)},
};

bool fits_pattern(const char *pattern, const char *text, bool is_whole) {
    char alternatives[BUFSIZ];
    snprintf(alternatives, sizeof(alternatives), is_whole ? "@(%s)" : "*@(%s)*", pattern);
    return fnmatch(alternatives, text, FNM_EXTMATCH) == 0;
}

const choice *choices_for(const api_slot *slot) {
    for (size_t i = 0; i < sizeof(table) / sizeof(table[0]); i++) {
        if (fits_pattern(table[i].type, slot->type, true) &&
            fits_pattern(table[i].name, slot->name, true)) {
            return table[i].choices;
        }
    }
    return NULL;
}
