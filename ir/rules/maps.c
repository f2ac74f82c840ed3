// The rules that keep each value inside the maps that it depends on.
#include "ir/rules/rule.h"

static void join_level(const rule_state *rule, ir_maps *maps, int level, const ir_size *length) {
    const ir_size *known = maps->lengths[level];
    EXPECT(rule, known == NULL || known == length,
           "a value is used outside its map: the maps' lengths are %s and %s", ir_size_text(known),
           ir_size_text(length));
    maps->lengths[level] = length;
}

void rule_inherit_maps(const rule_state *rule) {
    ir_node *node = rule->node;
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_maps *other = node->operands[i]->maps;
        if (node->maps == NULL || other == NULL || other == node->maps) {
            node->maps = node->maps == NULL ? other : node->maps;
            continue;
        }
        ir_maps *joined = ir_copy(rule->context, node->maps, sizeof(ir_maps));
        for (int level = 0; level < IR_MAX_MAP_DEPTH; level++) {
            if (other->lengths[level] != NULL) {
                join_level(rule, joined, level, other->lengths[level]);
            }
        }
        node->maps = joined;
    }
}

// A copy of the node's maps, which must all lie outside `depth`.
static ir_maps *enclosing_maps(const rule_state *rule, int depth) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->level >= 0, "a map's level cannot be %d", node->level);
    if (node->level >= IR_MAX_MAP_DEPTH) {
        ir_fail(rule->context, WF_UNIMPLEMENTED, "maps nest at most %d deep", IR_MAX_MAP_DEPTH);
    }
    ir_maps *maps = IR_NEW(rule->context, ir_maps);
    for (int level = 0; level < IR_MAX_MAP_DEPTH && node->maps != NULL; level++) {
        maps->lengths[level] = node->maps->lengths[level];
        EXPECT(rule, level < depth || maps->lengths[level] == NULL,
               "a value is used outside its map: %s at level %d reads one from level %d",
               rule->name, node->level, level);
    }
    return maps;
}

void element_rule(rule_state *rule) {
    ir_node *node = rule->node;
    EXPECT(rule, node->shape.rank > 0, "cannot map over %s: it has no axes", type_of(node));
    ir_maps *maps = enclosing_maps(rule, node->level);
    maps->lengths[node->level] = node->shape.sizes[0];
    node->maps = maps;
    node->shape = ir_shape_remove(&node->shape, 0);
}

void map_rule(rule_state *rule) {
    ir_node *node = rule->node;
    rule_expect_size_count(rule, 1);
    ir_maps *maps = enclosing_maps(rule, node->level < IR_MAX_MAP_DEPTH ? node->level + 1 : 0);
    join_level(rule, maps, node->level, node->sizes[0]);
    maps->lengths[node->level] = NULL;
    node->maps = NULL;
    for (int level = 0; level < node->level; level++) {
        node->maps = maps->lengths[level] != NULL ? maps : node->maps;
    }
    node->shape = ir_shape_insert(&node->shape, 0, node->sizes[0]);
    rule_demand_valid_shape(rule);
}
