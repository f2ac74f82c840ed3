// What every optimiser needs: variables paired with their gradients, and their slots.
#ifndef FRONTEND_TRAINING_TARGETS_H
#define FRONTEND_TRAINING_TARGETS_H

#include "frontend/gradients/sum.h"

typedef struct target_list {
    wf_list variables;
    const gradient_sum *gradients; // one with no terms leaves its variable alone
} target_list;

// In both, an empty list of variables stands for the trainable ones.
target_list targets_of_loss(wf_list variables, wf_tensor *loss);
target_list targets_of_gradients(wf_graph *graph, wf_list variables, wf_list gradients);

// The part of a variable, and of its slots, that a step changes.
typedef struct target_part {
    wf_tensor *gradient; // of that part
    const ir_node *rows; // distinct, and dropped if out of range; or NULL for the whole
} target_part;

target_part part_to_update(wf_graph *graph, const gradient_sum *gradient, bool lazy);
wf_tensor *read_part(const target_part *part, wf_tensor *variable);
wf_tensor *assign_part(const target_part *part, wf_tensor *variable, wf_tensor *value);

// variable += factor * gradient, which touches only the elements that the terms do.
void add_scaled_gradient(wf_tensor *variable, wf_tensor *factor, const gradient_sum *gradient);

// The variable "OWNER/OPTIMIZER/ROLE", which is declared with `zeros` if it is new.
wf_tensor *slot_of(wf_tensor *owner, const char *optimizer, const char *role, wf_tensor *zeros);

#endif
