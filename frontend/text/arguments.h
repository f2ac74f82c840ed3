// Parses the arguments of a node or of a condition, from the opening parenthesis to the closing
// one.
#ifndef FRONTEND_TEXT_ARGUMENTS_H
#define FRONTEND_TEXT_ARGUMENTS_H

#include "frontend/text/literals.h"

// Fills in the operands and the attributes of a draft that has its primitive, and its type if that
// is an attribute.
void parse_arguments(text_parser *parser, ir_node *draft);

// Leaves the origin unset.
ir_condition parse_condition(text_parser *parser);

#endif
