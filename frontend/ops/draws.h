// Streams of random bits, and the standard distributions that are drawn from them. The layout of a
// stream and the conversions are TensorFlow's. A draw is elementwise arithmetic on views of iotas,
// so it fuses into whatever uses it.
#ifndef FRONTEND_OPS_DRAWS_H
#define FRONTEND_OPS_DRAWS_H

#include "frontend/builder.h"

// Philox's key and the high half of its counter, as uint64 scalars. The low half counts groups of
// four 32-bit words.
typedef struct random_stream {
    wf_graph *graph;
    const ir_node *key;
    const ir_node *counter_high;
} random_stream;

// The stream of a new operation with this seed, under the graph's.
random_stream stream_for(wf_graph *graph, wf_seed seed);

// The same from the attributes "seed" and "seed2" of a GraphDef node. Two zeros are no seed.
random_stream stream_of_pair(wf_graph *graph, int64_t seed, int64_t seed2);

// Each of these reads the stream from its start.

// uint32 or uint64 values with every bit random.
wf_tensor *draw_bits(random_stream stream, wf_dtype dtype, const ir_shape *shape);

// Floats from 0 up to 1, in steps of the dtype's epsilon.
wf_tensor *draw_uniform(random_stream stream, wf_dtype dtype, const ir_shape *shape);

// Integers from the scalar `minval` up to the scalar `maxval`, which is checked to be greater.
wf_tensor *draw_integers(random_stream stream, wf_tensor *minval, wf_tensor *maxval,
                         const ir_shape *shape);

// Floats with a mean of 0 and a deviation of 1.
wf_tensor *draw_normal(random_stream stream, wf_dtype dtype, const ir_shape *shape);

#endif
