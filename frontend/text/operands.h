// Parses a node's operands. Beyond the names that dumps use, a person may nest one primitive in
// another, write a number in place, and leave out broadcasts. Each of those becomes primitives.
#ifndef FRONTEND_TEXT_OPERANDS_H
#define FRONTEND_TEXT_OPERANDS_H

#include "frontend/text/literals.h"

// Fills in the operands of a draft that has its primitive, and moves past their commas.
void parse_operands(text_parser *parser, ir_node *draft);

// A %name that is in scope, or a nested primitive.
const ir_node *parse_value(text_parser *parser);

// Broadcasts an elementwise draft's operands where they lack leading axes or have a size of 1. The
// shape rule judges the rest.
void broadcast_operands(ir_context *context, ir_node *draft);

#endif
