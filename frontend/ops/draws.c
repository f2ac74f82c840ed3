#include "frontend/ops/draws.h"

#include <float.h>
#include <math.h>

#include "frontend/ops/indices.h"
#include "ir/build.h"

enum {
    GROUP_WORDS = 4,
    WORD_BITS = 32,
    // What TensorFlow pairs with an operation's seed when the graph has none.
    DEFAULT_GRAPH_SEED = 87654321,
};

// Streams ---------------------------------------------------------------------------------------

static const ir_node *scalar(wf_graph *graph, uint64_t value) {
    return ir_scalar(graph->ir, WF_UINT64, value);
}

// Two draws that differ in their run, their elements and their second seed meet only if a
// polynomial in this multiplier is 0 modulo 2^64. It is Steele and Vigna's choice for a linear
// congruential generator, which means that no such polynomial has small coefficients.
static const ir_node *mix(wf_graph *graph, const ir_node *so_far, const ir_node *next) {
    const uint64_t multiplier = 0xd1342543de82ef95;
    return ir_binary(IR_ADD, ir_binary(IR_MULTIPLY, so_far, scalar(graph, multiplier)), next);
}

// In run 0 and iteration 0 of each loop, the counter's high half is the second seed itself.
static random_stream stream_from(wf_graph *graph, const ir_node *key, const ir_node *run,
                                 uint64_t seed2) {
    const ir_node *occasion = run;
    for (const open_body *body = graph->body; body != NULL; body = body->outer) {
        if (body->iteration != NULL) {
            occasion = mix(graph, occasion, body->iteration);
        }
    }
    return (random_stream){graph, key, mix(graph, occasion, scalar(graph, seed2))};
}

random_stream stream_of_pair(wf_graph *graph, int64_t seed, int64_t seed2) {
    if (seed == 0 && seed2 == 0) {
        const ir_node *entropy = ir_call(graph->ir, IR_ROUTINE_ENTROPY, NULL, NULL, NULL);
        return stream_from(graph, entropy, scalar(graph, 0), graph->seeds.unseeded_count++);
    }
    const ir_node *run = ir_call(graph->ir, IR_ROUTINE_RUN_COUNT, NULL, NULL, NULL);
    return stream_from(graph, scalar(graph, (uint64_t)seed), run, (uint64_t)seed2);
}

static int64_t wrap_seed(int64_t seed) {
    return ((seed % INT32_MAX) + INT32_MAX) % INT32_MAX;
}

random_stream stream_for(wf_graph *graph, wf_seed seed) {
    graph_seeds *seeds = &graph->seeds;
    bool has_own = seed.is_set || seed.value != 0;
    if (!seeds->is_set && !has_own) {
        return stream_of_pair(graph, 0, 0);
    }
    int64_t first = seeds->is_set ? wrap_seed(seeds->seed) : DEFAULT_GRAPH_SEED;
    int64_t second = wrap_seed(has_own ? seed.value : seeds->numbered_count++);
    return stream_of_pair(graph, first, first == 0 && second == 0 ? INT32_MAX : second);
}

// Words -----------------------------------------------------------------------------------------

// A stream cut into samples of a few words, each of which gives a few neighbouring elements.
typedef struct sampling {
    random_stream stream;
    const ir_shape *shape;
    // Groups, the samples of a group, and the elements of a sample. The last group may be unused in
    // part.
    ir_shape grid;
    int sample_words;
} sampling;

static sampling cut_samples(random_stream stream, const ir_shape *shape, int words, int elements) {
    ir_context *context = stream.graph->ir->context;
    stream.key = require_valid_shape(stream.key, shape);
    int samples = GROUP_WORDS / words;
    const ir_size *groups = ir_size_ceil_divide(
        ir_shape_count(context, shape), ir_size_constant(context, (int64_t)samples * elements));
    ir_shape grid = {
        3, {groups, ir_size_constant(context, samples), ir_size_constant(context, elements)}};
    return (sampling){stream, shape, grid, words};
}

static const ir_node *positions_on(const sampling *cut, int axis) {
    return ir_iota(cut->stream.graph->ir, WF_UINT64, cut->grid.sizes[axis]);
}

// For each element, the item of a vector that lies along one axis of the grid.
static const ir_node *by_element(const sampling *cut, const ir_node *vector, int axis) {
    ir_context *context = vector->graph->context;
    const ir_node *flat = merge_axes(spread_along(vector, &cut->grid, axis), 0, cut->grid.rank);
    const ir_size *count = ir_shape_count(context, cut->shape);
    return ir_reshape(ir_slice_axis(flat, 0, ir_size_constant(context, 0), count, NULL),
                      cut->shape);
}

// One word of each element's sample.
static const ir_node *sample_word(const sampling *cut, int word) {
    ir_graph *graph = cut->stream.graph->ir;
    ir_context *context = graph->context;
    const ir_node *words = ir_iota(graph, WF_UINT64, ir_size_constant(context, GROUP_WORDS));
    words = ir_slice_axis(words, 0, ir_size_constant(context, word), cut->grid.sizes[1],
                          ir_size_constant(context, cut->sample_words));
    const ir_node *key = ir_broadcast(cut->stream.key, cut->shape);
    const ir_node *high = ir_broadcast(cut->stream.counter_high, cut->shape);
    const ir_node *low = by_element(cut, positions_on(cut, 0), 0);
    return ir_philox(low, high, key, by_element(cut, words, 1));
}

static const ir_node *join_words(const sampling *cut, int low_word, int high_word) {
    const ir_node *low = ir_cast(sample_word(cut, low_word), WF_UINT64);
    const ir_node *high = ir_cast(sample_word(cut, high_word), WF_UINT64);
    return ir_binary(IR_OR, low, ir_binary(IR_SHIFT_LEFT, high, ir_splat_like(high, WORD_BITS)));
}

static int words_in(wf_dtype dtype) {
    return wf_dtype_size(dtype) > sizeof(uint32_t) ? 2 : 1;
}

// Fills the fraction of a float from 1 up to 2 with the words from `first` on, and takes 1 away.
static wf_tensor *sample_fraction(const sampling *cut, wf_dtype dtype, int first) {
    bool is_double = dtype == WF_FLOAT64;
    const ir_node *bits = is_double ? join_words(cut, first + 1, first) : sample_word(cut, first);
    double epsilon = is_double ? DBL_EPSILON : FLT_EPSILON;
    bits = ir_binary(IR_AND, bits, ir_splat_like(bits, (1 / epsilon) - 1));
    bits = ir_binary(IR_OR, bits,
                     ir_splat(bits->graph, bits->dtype, cut->shape, ir_bits_from_double(dtype, 1)));
    wf_tensor *above_one = tensor_new(cut->stream.graph, ir_bitcast(bits, dtype));
    return wf_subtract(above_one, number(above_one, 1));
}

// Distributions ---------------------------------------------------------------------------------

static void expect_floats(random_stream stream, wf_dtype dtype) {
    ir_context *context = stream.graph->ir->context;
    expect_known_dtype(context, dtype);
    if (!ir_dtype_is(dtype, IR_FLOAT)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "cannot draw values of %s", wf_dtype_name(dtype));
    }
}

wf_tensor *draw_bits(random_stream stream, wf_dtype dtype, const ir_shape *shape) {
    sampling cut = cut_samples(stream, shape, words_in(dtype), 1);
    return tensor_new(stream.graph,
                      dtype == WF_UINT64 ? join_words(&cut, 0, 1) : sample_word(&cut, 0));
}

wf_tensor *draw_uniform(random_stream stream, wf_dtype dtype, const ir_shape *shape) {
    expect_floats(stream, dtype);
    sampling cut = cut_samples(stream, shape, words_in(dtype), 1);
    return sample_fraction(&cut, dtype, 0);
}

// `maxval` in the shape of the draw. An empty draw accepts any bounds.
static const ir_node *checked_maxval(const ir_node *minval, const ir_node *maxval,
                                     const ir_shape *shape) {
    ir_context *context = minval->graph->context;
    const ir_node *is_above = ir_binary(IR_LESS, minval, maxval);
    const ir_node *spread = ir_broadcast(maxval, shape);
    const ir_size *const *low = ir_known_elements(minval);
    const ir_size *const *high = ir_known_elements(maxval);
    const ir_size *const *holds = ir_known_elements(is_above);
    if (low != NULL && high != NULL && holds != NULL) {
        const ir_size *count = ir_shape_count(context, shape);
        return require_equal(spread, ir_size_multiply(count, *holds), count,
                             "maxval is %Z, which is not above minval, %Z", *high, *low);
    }
    const char *cause =
        ir_format(context, "cannot draw element {}: maxval is {}, which is not above minval%s",
                  low != NULL ? ", {}" : "");
    return ir_check(ir_broadcast(is_above, shape), spread, cause, low != NULL ? *low : NULL);
}

wf_tensor *draw_integers(random_stream stream, wf_tensor *minval, wf_tensor *maxval,
                         const ir_shape *shape) {
    wf_dtype dtype = common_dtype(OPERANDS(minval, maxval));
    if (dtype != WF_INT32 && dtype != WF_INT64) {
        FAIL_INVALID(minval, "cannot draw values of %s", wf_dtype_name(dtype));
    }
    expect_rank(minval, 0, "an integer minval");
    expect_rank(maxval, 0, "an integer maxval");
    const ir_node *bits =
        draw_bits(stream, ir_dtype_of(IR_UNSIGNED, wf_dtype_size(dtype)), shape)->node;
    const ir_node *low = ir_broadcast(minval->node, shape);
    const ir_node *high = checked_maxval(minval->node, maxval->node, shape);
    const ir_node *range = ir_cast(ir_binary(IR_SUBTRACT, high, low), bits->dtype);
    const ir_node *offset = ir_cast(ir_binary(IR_REMAINDER, bits, range), dtype);
    return tensor_new(stream.graph, ir_binary(IR_ADD, low, offset));
}

// The Box-Muller transform: a sample is two fractions, and gives both coordinates of a point.
wf_tensor *draw_normal(random_stream stream, wf_dtype dtype, const ir_shape *shape) {
    // Keeps the logarithm finite.
    const double least_fraction = 1e-7;
    expect_floats(stream, dtype);
    sampling cut = cut_samples(stream, shape, 2 * words_in(dtype), 2);
    wf_tensor *fraction = sample_fraction(&cut, dtype, 0);
    fraction = wf_maximum(fraction, number(fraction, least_fraction));
    wf_tensor *radius = wf_sqrt(wf_multiply(wf_log(fraction), number(fraction, -2)));
    // In float32, the rounding of pi would show in the values near 0.
    wf_tensor *turns = wf_cast(sample_fraction(&cut, dtype, words_in(dtype)), WF_FLOAT64);
    wf_tensor *angle = wf_cast(wf_multiply(turns, number(turns, 2 * M_PI)), dtype);
    const ir_node *coordinate = by_element(&cut, positions_on(&cut, 2), 2);
    const ir_node *is_first = ir_binary(IR_EQUAL, coordinate, ir_splat_like(coordinate, 0));
    const ir_node *sine = wf_sin(angle)->node;
    const ir_node *direction = ir_select(is_first, sine, wf_cos(angle)->node);
    return wf_multiply(tensor_new(stream.graph, direction), radius);
}
