// The public headers and their macros compile as C++.
#include <weft/weft.h>

wf_tensor *use_every_macro(wf_tensor *x) {
    // Here 0 is a number, and not a null tensor.
    wf_sizes paddings = WF_SIZES(0, wf_dim(x, 1), size_t{0}, 0);
    wf_tensor *padded = wf_pad(wf_concat(WF_LIST(x, x), 0), paddings, nullptr);
    wf_tensor *sums = wf_reduce_sum(wf_reverse(padded, WF_ALL_AXES), WF_AXES(-1), WF_KEEPDIMS);
    wf_tensor *zero = wf_reverse(wf_zeros(wf_graph_of(x), WF_INT32, WF_NO_SIZES), WF_NO_AXES);
    wf_tensor *row = wf_constant(wf_graph_of(x), WF_FLOAT32, WF_SHAPE(1, 5), nullptr, 0);
    wf_random_options seeded = {WF_SEED(size_t{1})};
    return wf_add(wf_random_shuffle(row, &seeded),
                  wf_multiply(sums, wf_one_hot(zero, WF_SIZE(5), nullptr)));
}
