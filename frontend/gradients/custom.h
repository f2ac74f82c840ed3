// Gives a composition a gradient of its own, where that of its primitives would be wrong at a kink,
// unstable or slow. The sweep then doesn't enter it. The mark is a custom_gradient node, which
// holds all that the rule reads, so a body can be copied with it. Shape inference removes it.
#ifndef FRONTEND_GRADIENTS_CUSTOM_H
#define FRONTEND_GRADIENTS_CUSTOM_H

#include "frontend/gradients/sweep.h"

typedef struct custom_rule custom_rule;

typedef struct custom_step {
    const custom_rule *rule;
    const ir_node *const *arguments;
    size_t argument_count;
    const ir_size *const *parameters;
    // The marked results, so what the rule builds from them is differentiated by the rule again.
    const ir_node *const *results;
    const ir_node *const *gradients; // one for each result: NULL if none has reached it
} custom_step;

// It must outlive the graph, and no other rule may have its name.
struct custom_rule {
    const char *name;
    // Adds to the gradients of the active arguments.
    void (*build)(gradient_sweep *sweep, const custom_step *step);
    size_t result_count;
    // Whether to refuse results that depend on a source other than through the arguments.
    bool checks_arguments;
};

// A marked composition: its arguments, of any dtype, and any sizes that its rule needs.
typedef struct custom_call {
    const custom_rule *rule;
    const ir_node *const *arguments;
    size_t argument_count;
    const ir_size *const *parameters;
    size_t parameter_count;
} custom_call;

// Replaces each of the rule's results, which are float or complex, with a marked one.
void mark_results(wf_graph *graph, const custom_call *call, const ir_node **results);

// The same for a rule with one result and no parameters, of a dense tensor or of flat values. A
// result that is neither float nor complex is returned as it is.
wf_tensor *with_gradient(wf_tensor *result, const custom_rule *rule, wf_list arguments);

// The rule of a custom_gradient node.
const custom_rule *custom_rule_of(const wf_graph *graph, const ir_node *node);

#endif
