#include "tests/support/bodies.h"

wf_tensor *plus(wf_tensor *x, double addend) {
    return wf_add(x, SCALAR(addend));
}

wf_tensor *multiple_of(wf_tensor *x, double factor) {
    return wf_multiply(x, SCALAR(factor));
}

wf_tensor *has_steps_left(wf_list variables, UNUSED void *context) {
    return wf_greater(wf_item(variables, 0), SCALAR(0));
}

typedef struct repetition {
    wf_map_body *step;
    void *context;
} repetition;

static wf_list take_step(wf_list variables, void *context) {
    const repetition *loop = context;
    return WF_LIST(plus(wf_item(variables, 0), -1),
                   loop->step(wf_item(variables, 1), loop->context));
}

wf_tensor *repeated(wf_map_body *step, wf_tensor *steps, wf_tensor *x, void *context) {
    wf_while_options options = {&(repetition){step, context}};
    return wf_item(wf_while_loop(has_steps_left, take_step, WF_LIST(steps, x), &options), 1);
}
