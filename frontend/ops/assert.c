// wf_assert(): a condition on a size that the data decides, so it is checked once, between kernels.
#include "frontend/builder.h"
#include "ir/build.h"

wf_tensor *wf_assert(wf_tensor *condition, const char *message, wf_tensor *x) {
    BEGIN_OP(condition, x);
    const ir_node *all = wf_reduce_all(condition, WF_ALL_AXES, NULL)->node;
    const ir_size *holds = ir_as_size(ir_cast(all, WF_INT32));
    bool has_message = message != NULL && message[0] != '\0';
    // The cause has no values, so a "{}" in the message stays as it is.
    return tensor_new(x->graph,
                      require_at_least(x->node, holds, 1, "assertion failed%s%s",
                                       has_message ? ": " : "", has_message ? message : ""));
}
