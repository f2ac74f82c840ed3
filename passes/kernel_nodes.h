// The nodes that a kernel of the plan computes, and the user's operations that they came from.
#ifndef PASSES_KERNEL_NODES_H
#define PASSES_KERNEL_NODES_H

#include "ir/loop_program.h"
#include "passes/fusion/plan.h"

// Comes before an operation in the origin of its gradient, which has the same name.
#define IR_GRADIENT_OF "gradient of "

typedef struct kernel_node_list {
    // The values of the stores and whatever is inlined into them, each before its operands.
    IR_ARRAY(const ir_node *) computed;
    IR_ARRAY(const ir_node *) read; // from their homes
} kernel_node_list;

// Those of the loops in the kernel are left out.
kernel_node_list kernel_nodes(const fusion_plan *plan, const fusion_kernel *kernel);

// Each operation once, in the graph's order, with those of the loops in the kernel. Views and
// constants count only if there is nothing else.
loop_origins kernel_origins(ir_context *context, const fusion_plan *plan,
                            const fusion_kernel *kernel);

// A C identifier for debuggers and profilers: "kernel3", and then as many of the operations as fit,
// first those that the user has named.
//
//     matmul "layer/1", add, relu  ->  kernel3_layer_1_add_relu
const char *kernel_symbol(ir_context *context, const char *name, const loop_origins *origins);

#endif
