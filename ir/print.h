// Writes graphs in the text form that docs/text-format.md describes. Only the text's context is
// allocated from: the graph is only read.
#ifndef IR_PRINT_H
#define IR_PRINT_H

#include "ir/graph.h"
#include "ir/number.h"

enum {
    IR_TEXT_VERSION = 1
};

// Appends the whole graph: its inputs, and the nodes that its outputs need, or every node if it
// has no outputs, effects or assignments.
void ir_print_graph(ir_text *text, const ir_graph *graph);

#define IR_NOT_PRINTED SIZE_MAX

// By id, the numbers that it gives the nodes. Twins are printed once, and the first has the number.
size_t *ir_number_nodes(ir_context *context, const ir_graph *graph);

// Appends the graph for a person to read: with these numbers, and with large constants cut short.
void ir_print_numbered_graph(ir_text *text, const ir_graph *graph, const size_t *numbers);

// Append parts of a node's statement: its type, a list of sizes, and what follows its operands.
void ir_print_type(ir_text *text, wf_dtype dtype, const ir_shape *shape);
void ir_print_sizes(ir_text *text, const ir_size *const *sizes, size_t count);
void ir_print_attributes(ir_text *text, const ir_node *node);

// As ir_size_text(), with quotes around any symbol that needs them. A size that has loop variables
// must belong to `context`.
const char *ir_spell_size(ir_context *context, const ir_size *size);

// Appends one node for a person to read, with no newline and with a large constant cut short:
// `%4: float32[n] = add(%2, %3)`. The numbers are the nodes' ids. They match those of
// ir_print_graph() if the graph has no loops, and no dead nodes, as after pass_run().
void ir_print_node(ir_text *text, const ir_node *node);

// Appends a string in quotes, with escapes that keep it on one line of visible UTF-8.
void ir_print_string(ir_text *text, const char *string);
void ir_print_bytes(ir_text *text, const char *bytes, size_t count);

// The name itself if it is a word, and otherwise that in quotes.
const char *ir_spell_name(ir_context *context, const char *name);

// The bytes that have an escape of their own, and in the same order what follows the backslash.
extern const char ir_escaped_bytes[];
extern const char ir_escape_letters[];

// Whether the character may appear in a name that has no quotes.
bool ir_is_word_character(char character);

// The key of a primitive's one optional size, and the word that sets its `exclusive`.
const char *ir_size_key(ir_op op);
const char *ir_flag_word(ir_op op);

extern const char *const ir_input_role_words[IR_INPUT_ROLE_COUNT]; // none for IR_GIVEN

// The keys of a windows node's sizes.
extern const char *const ir_window_keys[IR_WINDOW_SIZES];

#endif
