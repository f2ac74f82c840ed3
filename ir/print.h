// Writes graphs in the text form that docs/text-format.md describes.
#ifndef IR_PRINT_H
#define IR_PRINT_H

#include "ir/graph.h"

enum {
    IR_TEXT_VERSION = 1
};

// Appends the whole graph: its inputs, and the nodes that its outputs need, or every node if it
// has no outputs. Only the text's context is allocated from.
void ir_print_graph(ir_text *text, const ir_graph *graph);

// Appends one node for a person to read, with no newline and with a large constant cut short:
// `%4: float32[n] = add(%2, %3)`. The numbers are the nodes' ids. They match those of
// ir_print_graph() if the graph has no dead nodes, as after pass_run().
void ir_print_node(ir_text *text, const ir_node *node);

// Appends a string in quotes, with escapes that keep it on one line of ASCII.
void ir_print_string(ir_text *text, const char *string);

// Appends a scalar of any dtype but a complex one, exactly and whatever the locale.
void ir_print_scalar(ir_text *text, wf_dtype dtype, uint64_t bits);

#endif
