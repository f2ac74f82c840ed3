// wf_assert(): a condition on a size that the data decides, so it is checked once, between kernels.
#include "frontend/builder.h"
#include "ir/build.h"

// Whether every bool is true, for every element of the maps that they depend on.
static const ir_node *holds_everywhere(wf_tensor *condition) {
    const ir_node *holds = wf_reduce_all(condition, WF_ALL_AXES, NULL)->node;
    for (int level = IR_MAX_MAP_DEPTH - 1; holds->maps != NULL; level--) {
        const ir_size *length = holds->maps->lengths[level];
        if (length != NULL) {
            holds = ir_reduce(ir_finish_map(holds, level, length), IR_COMBINE_MINIMUM, 0);
            holds = ir_remove_axis(holds, 0);
        }
    }
    return holds;
}

wf_tensor *wf_assert(wf_tensor *condition, const char *message, wf_tensor *x) {
    BEGIN_OP(condition, x);
    const ir_size *holds = ir_as_size(ir_cast(holds_everywhere(condition), WF_INT32));
    bool has_message = message != NULL && message[0] != '\0';
    // The cause has no values, so a "{}" in the message stays as it is.
    return tensor_new(x->graph,
                      require_at_least(x->node, holds, 1, "assertion failed%s%s",
                                       has_message ? ": " : "", has_message ? message : ""));
}
