// The product of tensors whose axes have labels, summed over the labels that the result lacks.
#ifndef FRONTEND_OPS_CONTRACTION_H
#define FRONTEND_OPS_CONTRACTION_H

#include "ir/graph.h"

enum {
    // So that a set of labels is one word.
    LABEL_COUNT = 64
};

typedef struct label_list {
    int count;
    uint8_t items[IR_MAX_RANK];
} label_list;

typedef struct labelled {
    const ir_node *node;
    label_list labels; // one for each axis
} labelled;

// The label's first position in the list, or -1.
int label_position(const label_list *labels, int label);

// The term's node with its axes in this order. Axes that share a label keep their order.
const ir_node *in_label_order(const labelled *term, const label_list *order);

// No label repeats in a term or in the result, and all axes with one label have the same size,
// pointer for pointer. The terms are used up.
const ir_node *contract(labelled *terms, size_t count, const label_list *result);

#endif
