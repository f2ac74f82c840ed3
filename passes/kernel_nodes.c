#include "passes/kernel_nodes.h"

#include <stdlib.h>
#include <string.h>

#include "ir/print.h"

// Room for three of Keras's long names, and it still fits a line of perf's report.
enum {
    MOST_SYMBOL_LENGTH = 96
};

typedef struct node_search {
    ir_context *context;
    const fusion_plan *plan;
    bool enters_loops;
    ir_map seen;
    kernel_node_list nodes;
} node_search;

static void add_node(node_search *search, const ir_node *node, bool is_computed) {
    ir_context *context = search->context;
    size_t key[] = {node->id, is_computed};
    if (ir_map_get(&search->seen, key, sizeof(key)) != NULL) {
        return;
    }
    ir_map_put(context, &search->seen, key, sizeof(key), node);
    if (is_computed) {
        IR_PUSH(context, &search->nodes.computed, node);
    } else {
        IR_PUSH(context, &search->nodes.read, node);
    }
}

static void add_if_read(node_search *search, const ir_node *node) {
    if (search->plan->home_of[node->id] != NULL) {
        add_node(search, node, false);
    }
}

static void add_store(node_search *search, const fusion_store *store) {
    for (size_t i = 0; i < store->computed.count; i++) {
        add_node(search, store->computed.items[i], true);
    }
    if (!store->computes) {
        add_if_read(search, store->value);
    }
    if (fusion_is_ragged(store)) {
        add_if_read(search, store->home->splits);
    }
}

static void add_stores(node_search *search, const fusion_kernel *kernel) {
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        for (size_t i = 0; i < stage->stores.count; i++) {
            const fusion_store *store = stage->stores.items[i];
            if (store->body == NULL) {
                add_store(search, store);
            } else if (search->enters_loops) {
                add_stores(search, store->body->kernels.items[0]);
            }
        }
    }
}

static int compare_latest_first(const void *left, const void *right) {
    size_t a = (*(const ir_node *const *)left)->id;
    size_t b = (*(const ir_node *const *)right)->id;
    return (a < b) - (a > b);
}

static kernel_node_list find_nodes(node_search search, const fusion_kernel *kernel) {
    add_stores(&search, kernel);
    for (size_t next = 0; next < search.nodes.computed.count; next++) {
        const ir_node *node = search.nodes.computed.items[next];
        // A scatter's initial values have a store of their own.
        for (size_t i = node->op == IR_SCATTER; i < node->operand_count; i++) {
            add_if_read(&search, node->operands[i]);
        }
    }
    if (search.nodes.computed.count > 1) {
        qsort((void *)search.nodes.computed.items, search.nodes.computed.count,
              sizeof(const ir_node *), compare_latest_first);
    }
    return search.nodes;
}

kernel_node_list kernel_nodes(const fusion_plan *plan, const fusion_kernel *kernel) {
    return find_nodes((node_search){plan->graph->context, plan}, kernel);
}

static bool is_named(const ir_origin *origin) {
    return origin->name != NULL && origin->name[0] != '\0';
}

static const char *title_of(const ir_origin *origin) {
    return is_named(origin) ? origin->name : origin->op;
}

// A list shows only the name, which must then tell a gradient from its operation.
static const ir_origin *as_listed(ir_context *context, const ir_origin *origin) {
    if (origin == NULL || !is_named(origin) ||
        strncmp(origin->op, IR_GRADIENT_OF, strlen(IR_GRADIENT_OF)) != 0) {
        return origin;
    }
    ir_origin listed = *origin;
    listed.name = ir_format(context, "%s (gradient)", origin->name);
    return ir_copy(context, &listed, sizeof(listed));
}

// Unnamed operations of one kind cannot be told apart, so they count as one.
static void add_origin(ir_context *context, loop_origins *origins, ir_map *seen,
                       const ir_origin *origin) {
    origin = as_listed(context, origin);
    const char *title = origin == NULL ? NULL : title_of(origin);
    if (title != NULL && ir_map_get(seen, title, strlen(title)) == NULL) {
        ir_map_put(context, seen, title, strlen(title), origin);
        IR_PUSH(context, origins, origin);
    }
}

static bool does_work(const ir_node *node) {
    return ir_ops[node->op].kind != IR_SOURCE && !fusion_is_view(node);
}

loop_origins kernel_origins(ir_context *context, const fusion_plan *plan,
                            const fusion_kernel *kernel) {
    kernel_node_list nodes = find_nodes((node_search){context, plan, .enters_loops = true}, kernel);
    loop_origins origins = {0};
    ir_map seen = {0};
    for (size_t i = nodes.computed.count; i-- > 0;) {
        if (does_work(nodes.computed.items[i])) {
            add_origin(context, &origins, &seen, nodes.computed.items[i]->origin);
        }
    }
    if (origins.count > 0) {
        return origins;
    }
    for (size_t i = nodes.computed.count; i-- > 0;) {
        add_origin(context, &origins, &seen, nodes.computed.items[i]->origin);
    }
    // What the copies make, such as a concat.
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        for (size_t i = 0; i < stage->stores.count; i++) {
            const fusion_store *store = stage->stores.items[i];
            add_origin(context, &origins, &seen,
                       (store->whole != NULL ? store->whole : store->value)->origin);
        }
    }
    return origins;
}

// Appends each run of letters and digits after an underscore. Returns false if they don't all fit.
static bool append_words(char *symbol, size_t *length, const char *text) {
    bool is_in_word = false;
    for (; *text != '\0'; text++) {
        bool continues = is_in_word;
        is_in_word = *text != '_' && ir_is_word_character(*text);
        if (is_in_word && *length + 2 > MOST_SYMBOL_LENGTH) {
            return false;
        }
        if (is_in_word && !continues) {
            symbol[(*length)++] = '_';
        }
        if (is_in_word) {
            symbol[(*length)++] = *text;
        }
    }
    return true;
}

// Without the leading scopes, such as "model/dense/", that the previous name has too.
static const char *after_shared_scopes(const char *name, const char *previous) {
    const char *rest = name;
    for (size_t i = 0; name[i] != '\0' && name[i] == previous[i]; i++) {
        rest = name[i] == '/' ? name + i + 1 : rest;
    }
    return rest;
}

const char *kernel_symbol(ir_context *context, const char *name, const loop_origins *origins) {
    char symbol[MOST_SYMBOL_LENGTH];
    size_t start = strlen(name);
    size_t length = start;
    memcpy(symbol, name, start + 1);
    const char *previous = "";
    for (size_t turn = 0; turn < 2 * origins->count; turn++) {
        const ir_origin *origin = origins->items[turn % origins->count];
        if (is_named(origin) != (turn < origins->count)) {
            continue;
        }
        size_t before = length;
        if (!append_words(symbol, &length, after_shared_scopes(title_of(origin), previous))) {
            length = before > start ? before : length; // only the first is ever cut short
            break;
        }
        previous = title_of(origin);
    }
    return ir_format(context, "%.*s", (int)length, symbol);
}
