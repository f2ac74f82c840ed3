// How pictures and the report name things for users. Each result is UTF-8 on one line, whatever
// bytes the user's names have.
#ifndef FRONTEND_INSPECT_WORDS_H
#define FRONTEND_INSPECT_WORDS_H

#include "ir/graph.h"

// As in `input "x"`.
const char *named(ir_context *context, const char *kind, const char *name);

// The user's operation that the node came from, as in `matmul "dense_1"`.
const char *operation_words(ir_context *context, const ir_node *node);

// The same for nodes of one operation, and different for any others.
const void *operation_of(const ir_node *node);

// As in `input "x"` or `variable "w"`.
const char *input_words(ir_context *context, const ir_node *input);

// As in `loop of while_loop`, `loop of scan (n times)` or `branch of cond`.
const char *loop_words(ir_context *context, const ir_node *loop);

const char *type_words(ir_context *context, wf_dtype dtype, const ir_shape *shape);

// As in "1 kernel" and "2 kernels".
const char *counted(ir_context *context, size_t count, const char *noun);

// As in "512 bytes", "4194304 bytes (4.0 MiB)" or "512*n bytes".
const char *bytes_words(ir_context *context, const ir_size *bytes);

// Words to be joined by commas. One that is added again is counted instead: `add (3 of them), exp`.
typedef struct word_list {
    ir_context *context;
    IR_ARRAY(struct counted_word *) words;
    ir_map known;
} word_list;

void add_word(word_list *list, const char *word);
const char *join_words(const word_list *list, bool shows_counts);

// Breaks the words into lines of at most `width` columns if it can, but never inside quotes or
// brackets. The first line goes on from column `indent`, and later ones are indented to it.
void write_wrapped(ir_text *text, const char *words, int indent, int width);

#endif
