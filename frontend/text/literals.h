// Parses what appears inside the text form's statements: sizes, types and the elements of
// constants.
#ifndef FRONTEND_TEXT_LITERALS_H
#define FRONTEND_TEXT_LITERALS_H

#include "frontend/text/lexer.h"
#include "ir/graph.h"

typedef struct named_value {
    const char *name;
    const ir_node *node;
    const ir_scope *scope; // where it is written, which its node may have left
    bool is_used;
    bool may_be_output;
} named_value;

typedef struct text_parser {
    text_lexer lexer;
    ir_graph *graph;
    IR_ARRAY(const named_value *) values;
    ir_map values_by_name;
    ir_map computed_symbols; // by the text's name, which the graph may have had a use for already
    int depth;               // of nesting in the size being parsed
    int nesting;             // of primitives
    const char *value_name;  // "%y" while its statement is parsed, unless it is only a number
    ir_map named_origins;
    ir_origin *open_origin; // the last node's, if it gave an operation and no name
} text_parser;

typedef IR_ARRAY(const ir_size *) parsed_sizes;

// A word, or a string for a name that isn't one.
const char *parse_name(text_parser *parser, const char *wanted);

// The text of a number with its sign, and then its bits in a dtype.
const char *parse_number(text_parser *parser);
uint64_t scalar_bits(const text_parser *parser, const char *number, wf_dtype dtype);

// An axis of a tensor, which counts from the end if it is negative.
int parse_axis(text_parser *parser, int rank);

// An integer from 0 to `most`.
int parse_small_integer(text_parser *parser, int most);

const ir_size *parse_size(text_parser *parser);
parsed_sizes parse_size_list(text_parser *parser);

typedef enum declared_type {
    NO_TYPE,
    ONLY_DTYPE,
    WHOLE_TYPE
} declared_type;

// Sets the draft's dtype, and its shape if that follows.
declared_type parse_type(text_parser *parser, ir_node *draft);

// The data of a constant with the draft's type, from a list of elements or a string of base64.
// A string may stand for a list of uint8. A lone element leaves the draft a scalar.
const void *parse_elements(text_parser *parser, ir_node *draft);
const void *parse_base64(text_parser *parser, const ir_node *draft);

#endif
