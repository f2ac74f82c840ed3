// An operation has a node in each stage that computes some of it. A value that one store passes to
// others in its kernel is only an edge, and any other home is a node.
#include <string.h>

#include "frontend/inspect/dot.h"
#include "frontend/inspect/pictures.h"
#include "frontend/inspect/plan_words.h"
#include "frontend/inspect/size_legend.h"

enum {
    DETAIL_COLUMNS = 36
};

typedef struct plan_drawing {
    ir_context *context;
    const plan_reader *reader;
    dot_picture *picture;
    ir_map clusters;   // by stage
    dot_item **bodies; // by scope id
    ir_map operations; // by stage and operation
    ir_map homes;
    size_legend legend;
} plan_drawing;

static const char *edge_words(plan_drawing *state, const ir_node *value) {
    ir_shape shape = shape_for_user(state->reader, value);
    return short_type_words(&state->legend, value->dtype, &shape);
}

static dot_item *cluster_of(const plan_drawing *state, const fusion_stage *stage) {
    return ir_map_get(&state->clusters, (const void *)&stage, sizeof(stage));
}

static void add_wrapped(const plan_drawing *state, dot_item *item, const char *words) {
    ir_text text = {state->context};
    write_wrapped(&text, words, 0, DETAIL_COLUMNS);
    dot_add_detail(state->picture, item, ir_text_string(&text));
}

static const dot_item *find_operation(const plan_drawing *state, const fusion_stage *stage,
                                      const ir_node *node) {
    const void *key[] = {stage, operation_of(node)};
    return ir_map_get(&state->operations, (const void *)key, sizeof(key));
}

static void add_operations(plan_drawing *state, const fusion_stage *stage, dot_item *cluster) {
    part_list parts = parts_of(state->reader, stage);
    for (size_t i = 0; i < parts.count; i++) {
        const ir_node *node = parts.items[i]->node;
        const void *key[] = {stage, operation_of(node)};
        dot_item *item =
            dot_add(state->picture, cluster, DOT_OPERATION, operation_words(state->context, node));
        ir_map_put(state->context, &state->operations, (const void *)key, sizeof(key), item);
        const char *primitives = join_words(&parts.items[i]->primitives, false);
        if (node->origin != NULL && strcmp(primitives, node->origin->op) != 0) {
            add_wrapped(state, item, primitives);
        }
    }
}

static void add_scope(plan_drawing *state, const fusion_scope *scope, dot_item *cluster);

static void add_stages(plan_drawing *state, const fusion_kernel *kernel, dot_item *cluster) {
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        const fusion_scope *body = stage->stores.items[0]->body;
        ir_map_put(state->context, &state->clusters, (const void *)&stage, sizeof(stage), cluster);
        if (body != NULL) {
            add_scope(state, body,
                      dot_add(state->picture, cluster, DOT_LOOP_CLUSTER,
                              loop_words(state->context, body->loop)));
        } else {
            add_operations(state, stage, cluster);
        }
    }
}

static dot_item *add_kernel(plan_drawing *state, const fusion_kernel *kernel, dot_item *cluster) {
    return dot_add(state->picture, cluster, DOT_KERNEL_CLUSTER,
                   ir_format(state->context, "kernel%zu", kernel->number));
}

static void add_scope(plan_drawing *state, const fusion_scope *scope, dot_item *cluster) {
    state->bodies[scope->id] = cluster;
    for (size_t k = 0; k < scope->kernels.count; k++) {
        const fusion_kernel *kernel = scope->kernels.items[k];
        bool has_frame = !scope->runs_in_tiles && fusion_outer_loop(kernel) == NULL;
        add_stages(state, kernel, has_frame ? add_kernel(state, kernel, cluster) : cluster);
    }
}

static const dot_item *last_item(const plan_drawing *state, const fusion_store *store) {
    node_list steps = steps_of(state->reader, store);
    return find_operation(state, store->stage, steps.items[steps.count - 1]);
}

static bool is_in_kernel(const fusion_home *home) {
    return home->place == FUSION_SCRATCH || home->place == FUSION_REGISTERS;
}

static bool is_only_an_edge(const fusion_home *home) {
    return is_in_kernel(home) && home->writers.count == 1 &&
           home->writers.items[0]->scope == home->scope;
}

static dot_item *new_home(plan_drawing *state, const fusion_home *home) {
    const char *name = home_words(state->reader, home);
    dot_item *top = &state->picture->top;
    if (home->place == FUSION_INPUT || home->place == FUSION_OUTPUT) {
        dot_item *item = dot_add(state->picture, top, DOT_PORT, name);
        if (home->readers.count > 0 && home->writers.count > (home->place == FUSION_OUTPUT) &&
            home->node->op != IR_CONCAT) {
            dot_add_detail(state->picture, item, "updated in place");
        }
        return item;
    }
    if (home->place == FUSION_CONSTANT) {
        dot_item *item = dot_add(state->picture, top, DOT_CONSTANT, "weights");
        add_wrapped(state, item, operation_words(state->context, home->node));
        return item;
    }
    bool is_near = is_in_kernel(home);
    dot_item *cluster =
        is_near ? cluster_of(state, fusion_store_in(home->writers.items[0], home->scope)->stage)
                : state->bodies[home->scope->id];
    dot_item *item =
        dot_add(state->picture, cluster, is_near ? DOT_SCRATCH : DOT_MEMORY,
                ir_format(state->context, "%s in %s", name, fusion_place_name(home->place)));
    const char *reason = fusion_reasons[fusion_cause_of(home)->reason].brief;
    add_wrapped(state, item, home->node->op == IR_LOOP ? "whether to go on" : reason);
    return item;
}

// Homes with the same input or block are one node.
static const dot_item *item_of_home(plan_drawing *state, const fusion_home *home) {
    if (is_only_an_edge(home)) {
        return last_item(state, home->writers.items[0]);
    }
    bool has_port = home->place == FUSION_INPUT || home->place == FUSION_BLOCK;
    size_t key[] = {home->place, has_port ? home->port : home->id};
    dot_item *item = ir_map_get(&state->homes, key, sizeof(key));
    if (item == NULL) {
        item = new_home(state, home);
        ir_map_put(state->context, &state->homes, key, sizeof(key), item);
    }
    return item;
}

static dot_style edge_style(const fusion_home *home) {
    if (home->place == FUSION_SCRATCH) {
        return DOT_SCRATCH_EDGE;
    }
    return home->place == FUSION_MEMORY || home->place == FUSION_BLOCK ? DOT_MEMORY_EDGE
                                                                       : DOT_PLAIN_EDGE;
}

// The earlier store of the same stage whose result this one takes from a register, or NULL.
static const fusion_store *writer_in_stage(const fusion_store *store, const fusion_home *home) {
    const fusion_stage *stage = store->stage;
    for (size_t i = 0; stage->stores.items[i] != store; i++) {
        if (stage->stores.items[i]->home == home) {
            return stage->stores.items[i];
        }
    }
    return NULL;
}

static void add_read(plan_drawing *state, const fusion_store *store, const fusion_home *home,
                     const dot_item *user) {
    if (is_literal(home)) {
        return;
    }
    const fusion_store *writer = writer_in_stage(store, home);
    const dot_item *source = writer != NULL ? last_item(state, writer) : item_of_home(state, home);
    dot_style style = writer != NULL ? DOT_PLAIN_EDGE : edge_style(home);
    bool says_place = style == DOT_SCRATCH_EDGE && is_only_an_edge(home);
    if (source != user) {
        dot_connect(state->picture, source, user, style,
                    ir_format(state->context, "%s%s", edge_words(state, home->node),
                              says_place ? "\nin scratch" : ""));
    }
}

// Whether the store writes a value for a later iteration or run, and so points back up the picture.
static bool writes_back(const fusion_store *store, const fusion_home *home) {
    return home->place == FUSION_INPUT ||
           (home->writers.items[0]->scope != store->scope && home->readers.count > 0);
}

// `reached` gets each home that this finds.
static void add_operand(plan_drawing *state, const fusion_store *store, const ir_node *operand,
                        const dot_item *user, ir_map *reached) {
    const ir_node *source = past_hidden(state->reader, operand);
    const fusion_home *home = state->reader->plan->home_of[source->id];
    const dot_item *drawn = find_operation(state, store->stage, source);
    if (home != NULL) {
        ir_map_put(state->context, reached, &home->id, sizeof(home->id), user);
        for (size_t i = 0; i < store->reads.count; i++) {
            if (store->reads.items[i].home == home) {
                add_read(state, store, home, user);
            }
        }
    } else if (drawn != NULL && drawn != user) {
        dot_connect(state->picture, drawn, user, DOT_PLAIN_EDGE, edge_words(state, source));
    }
}

static void add_reads(plan_drawing *state, const fusion_store *store) {
    node_list steps = steps_of(state->reader, store);
    const dot_item *last = last_item(state, store);
    ir_map reached = {0};
    for (size_t i = 0; i < steps.count; i++) {
        const ir_node *step = steps.items[i];
        if (step == store->whole && step != store->value) {
            add_operand(state, store, store->value, last, &reached);
            continue;
        }
        for (size_t j = 0; j < step->operand_count; j++) {
            add_operand(state, store, step->operands[j], find_operation(state, store->stage, step),
                        &reached);
        }
    }
    for (size_t i = 0; i < store->reads.count; i++) {
        const fusion_home *home = store->reads.items[i].home;
        if (ir_map_get(&reached, &home->id, sizeof(home->id)) == NULL) {
            add_read(state, store, home, last);
        }
    }
}

static void add_writes(plan_drawing *state, const fusion_store *store) {
    for (size_t i = 0; i < store->writes.count; i++) {
        const fusion_home *home = store->writes.items[i].home;
        const ir_node *value = home == store->home ? store->value : home->node;
        if (home->place == FUSION_OUTPUT && value == home->node) {
            value = state->reader->plan->graph->outputs.items[home->port].node;
        }
        if (!is_only_an_edge(home)) {
            dot_connect(state->picture, last_item(state, store), item_of_home(state, home),
                        writes_back(store, home) ? DOT_BACK_EDGE : edge_style(home),
                        edge_words(state, value));
        }
    }
}

void draw_kernels(ir_text *text, const fusion_plan *plan) {
    ir_context *context = text->context;
    plan_drawing state = {context, read_plan(context, plan), dot_new(context),
                          .bodies = IR_NEW_ARRAY(context, dot_item *, plan->scopes.count)};
    state.legend.picture = state.picture;
    add_scope(&state, plan->scopes.items[0], &state.picture->top);
    for (size_t s = 0; s < plan->scopes.count; s++) {
        const fusion_scope *scope = plan->scopes.items[s];
        for (size_t i = 0; i < scope->stores.count; i++) {
            if (scope->stores.items[i]->body == NULL) {
                add_reads(&state, scope->stores.items[i]);
                add_writes(&state, scope->stores.items[i]);
            }
        }
        if (scope->go != NULL) {
            dot_connect(state.picture, item_of_home(&state, scope->go), state.bodies[scope->id],
                        edge_style(scope->go), "");
        }
    }
    dot_write(text, state.picture);
}
