// The public headers and their macros, as C++ sees them.
#include <weft/weft.h>

int main() {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "2, 3");
    // Lists outlive the expressions that made them, and 0 is a number and not a null tensor.
    wf_list twice = WF_LIST(x, x);
    wf_sizes paddings = WF_SIZES(0, wf_dim(x, 1), size_t{0}, 0);
    wf_tensor *padded = wf_pad(wf_concat(twice, 0), paddings, nullptr);
    wf_tensor *sums = wf_reduce_sum(wf_reverse(padded, WF_ALL_AXES), WF_AXES(-1), WF_KEEPDIMS);
    wf_tensor *zero = wf_reverse(wf_zeros(graph, WF_INT32, WF_NO_SIZES), WF_NO_AXES);
    wf_shape shape = wf_tensor_shape(wf_multiply(sums, wf_one_hot(zero, WF_SIZE(5), nullptr)));
    wf_graph_free(graph);
    return shape.rank == 2 && shape.sizes[0] == 7 && shape.sizes[1] == 5 ? 0 : 1;
}
