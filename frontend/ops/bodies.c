#include "frontend/ops/bodies.h"

#include "ir/build.h"
#include "ir/loops.h"

const ir_node *iteration_number(open_body *body) {
    const ir_node *loop = body->loop;
    const ir_node *positions = ir_iota(loop->graph, WF_UINT64, ir_loop_limit(loop));
    return ir_remove_axis(ir_element(loop, positions, 0), 0);
}
