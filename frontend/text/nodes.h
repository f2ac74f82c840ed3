// Parses one use of a primitive, and adds it to the graph. Every node goes through ir_add_node(),
// so text that was edited by hand meets the same rules as any other graph.
#ifndef FRONTEND_TEXT_NODES_H
#define FRONTEND_TEXT_NODES_H

#include "frontend/text/literals.h"

ir_op parse_primitive(text_parser *parser);

// Goes on from the primitive's name. The draft has its primitive, and as much of its type as
// `declared` says. A broken rule is reported at `start`.
const ir_node *parse_node(text_parser *parser, ir_node *draft, declared_type declared,
                          const char *start);

// `from operation "name"`, if that is next, and otherwise the statement itself.
ir_origin *parse_origin(text_parser *parser, const char *statement);

void expect_type(const ir_node *node, wf_dtype dtype, const ir_shape *shape);

#endif
