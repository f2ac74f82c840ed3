// Goes forwards to find what is constant, and then backwards from the outputs to choose the last
// node on each path that is worth storing.
#include "passes/fold_constants.h"

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

enum {
    // Compiling takes milliseconds, which fewer operations than this would hardly ever repay.
    LEAST_OPERATIONS = 256,
    // A result may be this many times the size of the constants that it reads, plus a few elements.
    MOST_GROWTH = 2,
    SPARE_ELEMENTS = 16,
    // A larger node that outgrows its constants would stall the compiler, and is left to the run.
    MOST_SCRATCH_ELEMENTS = 1 << 24,
};

typedef struct node_facts {
    bool is_constant;
    bool is_wanted;       // by an output, or by a node that stays
    bool is_evaluated;    // for a node that folds
    double elements_read; // from stored constants
    void *value;          // if it folds
} node_facts;

// A pack is stored in full either way, in the program or else in each run.
static bool stays_small(const ir_node *node, const node_facts *facts) {
    double spare = node->op == IR_PACK ? MOST_SCRATCH_ELEMENTS : SPARE_ELEMENTS;
    return (double)ir_fixed_count(node) <= (MOST_GROWTH * facts->elements_read) + spare;
}

static void note_symbol(const ir_atom *symbol, void *is_constant) {
    (void)symbol;
    *(bool *)is_constant = false;
}

bool could_be_constant(const ir_node *node) {
    // A check in a body may be one that no run reaches.
    bool varies = node->op == IR_INPUT || node->op == IR_CALLBACK || node->op == IR_UNSET ||
                  ir_op_shapes_a_loop(node->op) || (node->op == IR_CHECK && node->scope != NULL) ||
                  (node->op == IR_CALL && node->operand_count == 0);
    return !varies;
}

// `stored` counts the elements of the constants so far.
static void classify(const ir_node *node, node_facts *all, double *stored) {
    node_facts *facts = &all[node->id];
    facts->is_constant = could_be_constant(node) && !ir_dtype_is(node->dtype, IR_COMPLEX);
    ir_visit_node_symbols(node, note_symbol, &facts->is_constant);
    for (size_t i = 0; i < node->operand_count; i++) {
        const node_facts *operand = &all[node->operands[i]->id];
        facts->is_constant &= operand->is_constant;
        if (node->op == IR_CONCAT || node->op == IR_DOT) {
            facts->elements_read += operand->elements_read;
        } else if (operand->elements_read > facts->elements_read) {
            facts->elements_read = operand->elements_read;
        }
    }
    if (node->op == IR_CONSTANT) {
        facts->elements_read = (double)ir_fixed_count(node);
        *stored += facts->elements_read;
    }
    // Joining a value to itself, again and again, reads nothing new.
    facts->elements_read = facts->elements_read < *stored ? facts->elements_read : *stored;
    facts->is_constant &= stays_small(node, facts) || ir_fixed_count(node) <= MOST_SCRATCH_ELEMENTS;
}

static bool does_work(const ir_node *node) {
    return ir_ops[node->op].kind != IR_SOURCE && ir_ops[node->op].kind != IR_VIEW;
}

static double operations_of(const ir_node *node) {
    if (!does_work(node)) {
        return 0;
    }
    int64_t most = ir_fixed_count(node);
    if (node->op == IR_DOT) {
        const ir_shape *left = &node->operands[0]->shape;
        return (double)most * (double)ir_size_constant_part(left->sizes[left->rank - 1]);
    }
    for (size_t i = 0; i < node->operand_count && node->op != IR_GATHER; i++) {
        int64_t count = ir_fixed_count(node->operands[i]);
        most = count > most ? count : most;
    }
    // However small, a pack would be a kernel of its own, and a table hashes every word.
    bool is_costly = node->op == IR_PACK ||
                     (node->op == IR_CALL && node->routine == IR_ROUTINE_VOCABULARY_TABLE);
    return (double)most + (is_costly ? LEAST_OPERATIONS : 0);
}

typedef IR_ARRAY(const ir_node *) node_list;

// Returns the operations that folding the chosen nodes saves in each run. Every node is live.
static double choose(const ir_graph *graph, node_facts *all, node_list *chosen) {
    double operations = 0;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        all[graph->outputs.items[i].node->id].is_wanted = true;
    }
    if (graph->effects != NULL) {
        all[graph->effects->id].is_wanted = true;
    }
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const ir_node *node = graph->nodes.items[id];
        node_facts *facts = &all[id];
        bool is_wanted = facts->is_wanted || !facts->is_constant;
        // A string is an address, but what is computed from one may fold.
        bool folds = is_wanted && facts->is_constant && does_work(node) &&
                     stays_small(node, facts) && node->dtype != WF_STRING;
        if (folds) {
            IR_PUSH(graph->context, chosen, node);
            facts->is_evaluated = true;
        }
        operations += facts->is_evaluated ? operations_of(node) : 0;
        for (size_t i = 0; i < node->operand_count; i++) {
            all[node->operands[i]->id].is_wanted |= is_wanted && !folds;
            all[node->operands[i]->id].is_evaluated |= facts->is_evaluated;
        }
    }
    return operations;
}

// The graph that computes the chosen nodes, each as a vector, since its rank may be too high for
// an output.
static const ir_graph *constant_part(const ir_graph *graph, const node_facts *all,
                                     const node_list *chosen) {
    ir_context *context = graph->context;
    ir_rewriter copier = {graph, ir_graph_new(context), context,
                          .results = IR_NEW_ARRAY(context, const ir_node *, graph->nodes.count)};
    for (size_t id = 0; id < graph->nodes.count; id++) {
        if (all[id].is_evaluated) {
            copier.results[id] = ir_rewrite_copy(&copier, graph->nodes.items[id]);
        }
    }
    for (size_t i = 0; i < chosen->count; i++) {
        const ir_node *node = ir_rewritten(&copier, chosen->items[i]);
        ir_shape vector = {1, {ir_shape_count(context, &node->shape)}};
        ir_add_output(copier.graph, ir_format(context, "%zu", i), ir_reshape(node, &vector));
    }
    return copier.graph;
}

static const ir_node *replace_folded(ir_rewriter *rewriter, const ir_node *old) {
    const void *value = ((const node_facts *)rewriter->state)[old->id].value;
    return value == NULL ? ir_rewrite_copy(rewriter, old)
                         : ir_constant(rewriter->graph, old->dtype, &old->shape, value);
}

const ir_graph *fold_constants(const ir_graph *graph, const pass_options *options) {
    if (options->evaluate == NULL) {
        return graph;
    }
    ir_context *context = graph->context;
    node_facts *all = IR_NEW_ARRAY(context, node_facts, graph->nodes.count);
    double stored = 0;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        classify(graph->nodes.items[id], all, &stored);
    }
    node_list chosen = {0};
    if (choose(graph, all, &chosen) < LEAST_OPERATIONS) {
        return graph;
    }
    void **results = IR_NEW_ARRAY(context, void *, chosen.count);
    for (size_t i = 0; i < chosen.count; i++) {
        const ir_node *node = chosen.items[i];
        results[i] = ir_allocate(context, (size_t)ir_fixed_count(node), wf_dtype_size(node->dtype));
        all[node->id].value = results[i];
    }
    return options->evaluate(constant_part(graph, all, &chosen), results)
               ? ir_rewrite(graph, replace_folded, all)
               : graph;
}
