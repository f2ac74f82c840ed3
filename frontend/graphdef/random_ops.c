// Random ops. A node holds its two seeds as they go into the generator, so these skip the step in
// which the public builders pair them.
#include "frontend/graphdef/ops.h"
#include "frontend/ops/draws.h"

static random_stream stream_of(graphdef_node *node) {
    int64_t seed = attribute_int64(node, "seed", 0);
    return stream_of_pair(node->graph, seed, attribute_int64(node, "seed2", 0));
}

static ir_shape shape_of(const graphdef_node *node) {
    return resolve_shape(node->graph, &WF_SIZES(operand_of_rank(node, 0, 1, "the shape")),
                         "the shape");
}

static wf_tensor *import_uniform(graphdef_node *node) {
    ir_shape shape = shape_of(node);
    return draw_uniform(stream_of(node), attribute_dtype(node, "dtype", WF_NO_DTYPE), &shape);
}

static wf_tensor *import_normal(graphdef_node *node) {
    ir_shape shape = shape_of(node);
    return draw_normal(stream_of(node), attribute_dtype(node, "dtype", WF_NO_DTYPE), &shape);
}

static wf_tensor *import_integers(graphdef_node *node) {
    ir_shape shape = shape_of(node);
    return draw_integers(stream_of(node), node->in[1], node->in[2], &shape);
}

const graphdef_op graphdef_random_ops[] = {
    {"RandomStandardNormal", "T", .adapter = import_normal},
    {"RandomUniform", "T", .adapter = import_uniform},
    {"RandomUniformInt", "T Tout Tout", .adapter = import_integers},
    {0},
};
