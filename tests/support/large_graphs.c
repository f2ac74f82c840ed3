#include "tests/support/large_graphs.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/support/graphdef_writer.h"

enum {
    SIDE = LARGE_GRAPH_SIDE,
    WORDS_BYTES = 96
};

static wf_tensor *source_of(large_graph *large, wf_dtype dtype, const char *sizes) {
    char name[WORDS_BYTES];
    snprintf(name, sizeof(name), "x%d", large->source_count++);
    wf_tensor *x = NULL;
    if (large->has_constants) {
        const char *ones = "[[1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1]]";
        x = wf_cast(wf_nested_constant(large->graph, WF_FLOAT32, ones), dtype);
    } else {
        x = wf_input(large->graph, name, dtype, sizes);
    }
    large->first_source = large->first_source == NULL ? x : large->first_source;
    return x;
}

static wf_tensor *source(large_graph *large, const char *sizes) {
    return source_of(large, WF_FLOAT32, sizes);
}

static void result(large_graph *large, wf_tensor *y) {
    char name[WORDS_BYTES];
    snprintf(name, sizeof(name), "y%d", large->result_count++);
    wf_output(name, y);
    large->last_result = y;
}

static wf_tensor *number(wf_tensor *x, double value) {
    return wf_scalar(wf_graph_of(x), value);
}

static wf_tensor *flipped(wf_tensor *x) {
    return wf_transpose(x, WF_AXES(1, 0));
}

// Chains ----------------------------------------------------------------------------------------

typedef wf_tensor *link_fn(wf_tensor *y, wf_tensor *x, int position);

// Each link has about `nodes` nodes.
static void chain(large_graph *large, const char *sizes, link_fn *link, int nodes) {
    wf_tensor *x = source(large, sizes);
    wf_tensor *y = x;
    for (int i = 0; i < large->count / nodes; i++) {
        y = link(y, x, i);
    }
    result(large, y);
}

#define CHAIN(name, sizes, nodes, expression)                                         \
    static wf_tensor *name##_link(wf_tensor *y, __attribute__((unused)) wf_tensor *x, \
                                  __attribute__((unused)) int i) {                    \
        return expression;                                                            \
    }                                                                                 \
    static void name(large_graph *large) {                                            \
        chain(large, sizes, name##_link, nodes);                                      \
    }

static wf_tensor *row_maxima(wf_tensor *x, int axis) {
    return wf_reduce_max(x, WF_AXES(axis), &wf_keepdims_options);
}

static wf_tensor *rolled(wf_tensor *x) {
    return wf_concat(WF_LIST(wf_index(x, "1:"), wf_index(x, ":1")), 0);
}

static wf_tensor *indices_from(wf_tensor *x) {
    return wf_cast(wf_index(x, "0"), WF_INT32);
}

static wf_tensor *positive_rows(wf_tensor *x) {
    return wf_boolean_mask(x, wf_greater(wf_index(x, ":, 0"), number(x, 0)), 0);
}

static wf_tensor *squared(__attribute__((unused)) wf_graph *graph, void *x) {
    return wf_square(x);
}

static wf_tensor *negated(__attribute__((unused)) wf_graph *graph, void *x) {
    return wf_negative(x);
}

static wf_tensor *is_positive(wf_tensor *x) {
    return wf_greater(wf_index(x, "0, 0"), number(x, 0));
}

static wf_tensor *averaged(wf_tensor *a, wf_tensor *b) {
    return wf_multiply(wf_add(a, b), number(a, 0.5));
}

CHAIN(elementwise, "n, 4", 2, wf_maximum(wf_multiply(y, x), number(y, -i)))
CHAIN(views, "4, 4", 4,
      wf_reverse(flipped(wf_reshape(wf_reshape(y, WF_SIZES(2, 8)), WF_SIZES(4, 4))),
                 WF_AXES(i % 2)))
CHAIN(shuffles, "4, 4", 3, wf_reshape(flipped(wf_reshape(y, WF_SIZES(2, 8))), WF_SIZES(4, 4)))
CHAIN(reductions, "n, 4", 4, wf_multiply(y, row_maxima(y, i % 2)))
CHAIN(row_reductions, "n, 4", 4, wf_multiply(y, row_maxima(y, 1)))
CHAIN(dots, "n, n", 3, wf_multiply(wf_matmul(y, x, NULL), number(y, 1.0 / SIDE)))
CHAIN(concats, "4, 4", 3, rolled(y))
CHAIN(gathers, "n, 4", 4, wf_gather(y, indices_from(y), 0, NULL))
CHAIN(scatters, "4, 4", 4,
      wf_tensor_scatter_nd_update(y, wf_expand_dims(indices_from(x), 1), y, NULL))
CHAIN(masks, "n, 4", 10, positive_rows(y))
CHAIN(branches, "n, 4", 10, wf_cond(is_positive(y), squared, negated, y))

// Each level uses the one before twice.
CHAIN(reuse, "n, 4", 1, averaged(wf_square(y), y))
CHAIN(reuse_transposed, "n, n", 1, averaged(y, flipped(y)))
CHAIN(reuse_reversed, "n, m", 1, averaged(y, wf_reverse(y, WF_AXES(i % 2))))
CHAIN(reuse_sliced, "n, 4", 1,
      wf_pad(averaged(wf_index(y, "1:"), wf_index(y, ":-1")), WF_SIZES(0, 1, 0, 0),
             &(wf_pad_options){number(y, 1)}))
CHAIN(reuse_rolled, "n, 4", 1, averaged(y, rolled(y)))
CHAIN(reuse_strided, "n, 4", 1, wf_concat(WF_LIST(wf_index(y, "::2"), wf_index(y, "1::2")), 0))
CHAIN(reuse_in_dots, "n, n", 1, wf_multiply(wf_matmul(y, flipped(y), NULL), number(y, 1.0 / SIDE)))

// Wide graphs -----------------------------------------------------------------------------------

// Tensors of the given sizes. The list belongs to the graph.
static wf_list sources(large_graph *large, wf_dtype dtype, const char *sizes) {
    wf_tensor **items = (wf_tensor **)calloc((size_t)large->count, sizeof(wf_tensor *));
    for (int i = 0; items != NULL && i < large->count; i++) {
        items[i] = source_of(large, dtype, sizes);
    }
    wf_list list = wf_list_of((size_t)large->count, items);
    free((void *)items);
    return list;
}

static wf_tensor *product(wf_list list) {
    wf_tensor *y = wf_item(list, 0);
    for (size_t i = 1; i < list.count; i++) {
        y = wf_multiply(y, wf_item(list, i));
    }
    return y;
}

static void results(large_graph *large, wf_list list) {
    for (size_t i = 0; i < list.count; i++) {
        result(large, wf_item(list, i));
    }
}

static void inputs(large_graph *large) {
    result(large, product(sources(large, WF_FLOAT32, "n, 4")));
}

static void broadcasts(large_graph *large) {
    result(large, product(sources(large, WF_FLOAT32, "?, ?")));
}

static void outputs(large_graph *large) {
    wf_tensor *x = source(large, "n, 4");
    for (int i = 0; i < large->count; i++) {
        result(large, wf_maximum(x, number(x, -i)));
    }
}

static void ports(large_graph *large) {
    for (int i = 0; i < large->count; i++) {
        result(large, wf_square(source(large, "?, 4")));
    }
}

static void concat(large_graph *large) {
    result(large, wf_concat(sources(large, WF_FLOAT32, "n, 4"), 1));
}

static void concat_unknown(large_graph *large) {
    result(large, wf_square(wf_concat(sources(large, WF_FLOAT32, "?, 4"), 0)));
}

// The entry adds up all the sizes at once.
static void long_sum(large_graph *large) {
    wf_tensor *joined = wf_concat(sources(large, WF_FLOAT32, "?, 4"), 0);
    result(large, wf_ones(large->graph, WF_FLOAT32, WF_SIZES(wf_dim(joined, 0))));
}

static void concat_growing(large_graph *large) {
    wf_tensor *y = source(large, "n, 4");
    for (int i = 1; i < large->count; i++) {
        y = wf_concat(WF_LIST(y, source(large, "n, 4")), 0);
    }
    result(large, y);
}

static void stack(large_graph *large) {
    result(large, wf_reduce_max(wf_stack(sources(large, WF_FLOAT32, "n, 4"), 2), WF_AXES(1), NULL));
}

static void add_n(large_graph *large) {
    wf_tensor *sum = wf_add_n(sources(large, WF_FLOAT32, "?, 4"));
    result(large, wf_divide(sum, number(sum, large->count)));
}

static void split(large_graph *large) {
    wf_tensor *x = wf_tile(source(large, "n, 4"), WF_SIZES(large->count, 1));
    results(large, wf_split(wf_cumprod(x, 0, NULL), large->count, 0));
}

static void unstack(large_graph *large) {
    wf_tensor *x = wf_tile(source(large, "n, 4"), WF_SIZES(1, large->count / SIDE));
    result(large, product(wf_unstack(wf_cumprod(x, 1, NULL), 1, NULL)));
}

static void second_gradient(large_graph *large) {
    wf_list xs = sources(large, WF_COMPLEX64, "?, ?");
    wf_list first = wf_gradients(WF_LIST(wf_real(product(xs))), xs, NULL);
    wf_tensor *second = wf_real(wf_gradient(wf_real(wf_add_n(first)), wf_item(xs, 0)));
    result(large, wf_divide(second, number(second, large->count - 1)));
}

// GraphDefs -------------------------------------------------------------------------------------

static void import(large_graph *large, graphdef *def, const char *output) {
    wf_tensor *y = NULL;
    wf_feed feed = {"v0", source(large, "n, 4")};
    wf_import_graphdef(large->graph, def->bytes, def->size,
                       &(wf_import_options){&output, 1, &y, &feed, 1}, NULL);
    free(def->bytes);
    result(large, y);
}

static void graphdef_chain(large_graph *large) {
    graphdef def = {0};
    add_placeholder(&def, "v0", WF_SHAPE(-1, SIDE));
    char words[WORDS_BYTES];
    for (int i = 1; i <= large->count; i++) {
        snprintf(words, sizeof(words), "v%d %s v%d v0 ^v%d", i, i % 2 ? "Mul" : "Maximum", i - 1,
                 i / 2);
        add_node(&def, words, type_attribute("T", DT_FLOAT));
    }
    snprintf(words, sizeof(words), "v%d", large->count);
    import(large, &def, words);
}

// Each function calls the next.
static void graphdef_calls(large_graph *large) {
    graphdef def = {0};
    add_placeholder(&def, "v0", WF_SHAPE(-1, SIDE));
    char signature[WORDS_BYTES];
    char callee[WORDS_BYTES];
    for (int i = 0; i < large->count; i++) {
        snprintf(signature, sizeof(signature), "f%d a -> inner:output:0", i);
        snprintf(callee, sizeof(callee), "f%d", i + 1);
        add_function(&def, signature,
                     body_node("inner PartitionedCall a", function_attribute(callee)));
    }
    snprintf(signature, sizeof(signature), "f%d a -> inner:y:0", large->count);
    add_function(&def, signature, body_node("inner Square a", NO_FIELDS));
    add_node(&def, "y PartitionedCall v0", function_attribute("f0"));
    import(large, &def, "y");
}

// Only the branch that is taken gives ones.
static void graphdef_case(large_graph *large) {
    graphdef def = {0};
    int taken = (large->count * 2) / 3;
    add_placeholder(&def, "v0", WF_SHAPE(-1, SIDE));
    add_int(&def, "taken", taken);
    add_node(&def, "ones Cast v0", type_attribute("DstT", DT_INT32));
    add_node(&def, "all Const",
             tensor_attribute(DT_INT32, WF_SHAPE(2),
                              bytes_field(TENSOR_CONTENT, (int32_t[]){0, 1}, 2 * sizeof(int32_t))));
    add_node(&def, "one Max ones all", NO_FIELDS);
    add_node(&def, "index Mul one taken", NO_FIELDS);
    char signature[WORDS_BYTES];
    for (int i = 0; i < large->count; i++) {
        snprintf(signature, sizeof(signature), "b%d a -> inner:y:0", i);
        add_function(&def, signature,
                     body_node(i == taken ? "inner Square a" : "inner Neg a", NO_FIELDS));
    }
    add_case(&def, "y Case index v0", large->count);
    import(large, &def, "y");
}

const graph_family graph_families[] = {
#define FAMILY(name, quick_count, full_count) {#name, name, quick_count, full_count}
    FAMILY(elementwise, 1000, 100000),
    FAMILY(views, 1000, 100000),
    FAMILY(shuffles, 300, 100000),
    FAMILY(reductions, 200, 100000),
    FAMILY(row_reductions, 200, 100000),
    FAMILY(dots, 1500, 100000),
    FAMILY(concats, 400, 100000),
    FAMILY(gathers, 100, 100000),
    FAMILY(scatters, 100, 100000),
    FAMILY(masks, 120, 100000),
    FAMILY(branches, 400, 100000),
    FAMILY(graphdef_chain, 1000, 100000),
    FAMILY(graphdef_calls, 4000, 100000),
    FAMILY(graphdef_case, 40, 1000),
    FAMILY(reuse, 60, 30000),
    FAMILY(reuse_transposed, 60, 30000),
    FAMILY(reuse_reversed, 60, 30000),
    FAMILY(reuse_sliced, 60, 15000),
    FAMILY(reuse_rolled, 40, 60),
    FAMILY(reuse_strided, 30, 60),
    FAMILY(reuse_in_dots, 30, 15000),
    FAMILY(inputs, 200, 2000),
    FAMILY(broadcasts, 20, 400),
    FAMILY(outputs, 40, 2000),
    FAMILY(ports, 100, 2000),
    FAMILY(concat, 100, 1000),
    FAMILY(concat_unknown, 60, 1000),
    FAMILY(long_sum, 1200, 1200),
    FAMILY(concat_growing, 30, 1000),
    FAMILY(stack, 100, 1000),
    FAMILY(add_n, 100, 1000),
    FAMILY(split, 30, 1000),
    FAMILY(unstack, 100, 1000),
    FAMILY(second_gradient, 3, 20),
    {0},
};
