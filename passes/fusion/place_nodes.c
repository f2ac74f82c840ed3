// Walks the graph backwards, handing each node the indices at which its users need it. A node is
// inlined into those users unless that would repeat real work or make too much code.
#include "ir/rewrite.h"
#include "passes/elementwise.h"
#include "passes/fusion/fusion.h"
#include "passes/loops/cost.h"

enum {
    // Costs are in the units of loop_ops. About three additions are cheaper to repeat than to store
    // and load again.
    CHEAP_COST = 6,
    // These bound the code of one store, and the depth of lowering's recursion.
    MAX_STORE_COST = 1600,
    MAX_INLINE_DEPTH = 48,
    MAX_USES = 16,
    MAX_SHORT_REPEATS = 8,
};

// Slices that overlap a little still count as computing each element once.
static const double MAX_REPEATS = 1.25;

typedef struct enclosing_loop {
    const ir_size *variable;
    const struct enclosing_loop *outer;
} enclosing_loop;

typedef struct use {
    fusion_store *store;
    ir_shape index;
    const enclosing_loop *loops;
    int fold_depth;
    int inline_depth;
} use;

typedef struct node_facts {
    IR_ARRAY(use) uses;
    size_t epoch;
    bool is_routine_operand;
    int cost;
    int tree_cost; // with the operands that could be repeated along with it
} node_facts;

typedef struct placer {
    fusion_plan *plan;
    const pass_options *options;
    ir_context *context;
    node_facts *facts;
    const size_t *user_counts;
    IR_ARRAY(ir_shape) store_indices; // by store id
    ir_map fold_variables;
    int costs[IR_OP_COUNT][WF_COMPLEX128 + 1];
} placer;

static bool is_empty(const ir_node *node) {
    return ir_size_is(ir_shape_count(node->graph->context, &node->shape), 0);
}

static double estimate_count(const ir_node *node) {
    return ir_size_estimate(ir_shape_count(node->graph->context, &node->shape));
}

// The cost of an elementwise node is that of its expansion.
static int cost_of(placer *state, const ir_node *node) {
    if (ir_ops[node->op].kind != IR_ELEMENTWISE || node->op == IR_CHECK) {
        return ir_ops[node->op].kind == IR_VIEW || node->operand_count == 0 ? 0 : CHEAP_COST;
    }
    int *cost = &state->costs[node->op][node->operands[node->operand_count - 1]->dtype];
    if (*cost == 0) {
        loop_builder *builder = loop_builder_new(state->context, state->options->target);
        const loop_value *operands[LOOP_MAX_OPERANDS] = {0};
        for (size_t i = 0; i < node->operand_count; i++) {
            loop_instruction unknown = {LOOP_CARRIED, node->operands[i]->dtype, 1, .bits = i};
            operands[i] = loop_emit(builder, &unknown);
        }
        expand_elementwise(builder, node->op, node->dtype, operands);
        *cost = (int)estimate_cost(builder->target, builder->root).code;
    }
    return *cost;
}

// Why the node is stored whatever its users are, or NULL.
static const char *reason_of_its_own(const ir_node *node) {
    switch (node->op) {
    case IR_CONCAT:
        return "its pieces are written one by one";
    case IR_SCAN:
    case IR_SCATTER:
        return "it runs in order";
    case IR_CALL:
        return "a routine writes it";
    case IR_REDUCE:
        return node->size_count > 0 ? "its blocks are reduced in parallel" : NULL;
    default:
        return NULL;
    }
}

// The work that repeating a node would repeat in one of its operands. If that is more than a
// little, and the operand is shared or smaller, the operand is the better one to store.
static int repeated_cost(const placer *state, const ir_node *node, const ir_node *operand) {
    const node_facts *facts = &state->facts[operand->id];
    if (reason_of_its_own(operand) != NULL) {
        return 0;
    }
    if (facts->tree_cost <= CHEAP_COST) {
        return facts->tree_cost;
    }
    return state->user_counts[operand->id] == 1 && node->op != IR_BROADCAST ? CHEAP_COST + 1 : 0;
}

static void gather_facts(placer *state, const bool *live) {
    const ir_graph *graph = state->plan->graph;
    state->user_counts = ir_use_counts(graph, live);
    size_t epoch = 0;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        node_facts *facts = &state->facts[id];
        if (!live[id]) {
            continue;
        }
        facts->epoch = epoch;
        epoch += node->op == IR_DEFINE_SIZE;
        facts->cost = cost_of(state, node);
        facts->tree_cost =
            facts->cost + (node->op == IR_REDUCE || node->op == IR_SEGMENT ? CHEAP_COST : 0);
        for (size_t i = 0; i < node->operand_count; i++) {
            facts->tree_cost += repeated_cost(state, node, node->operands[i]);
        }
    }
}

static void add_use(placer *state, const ir_node *node, const use *added) {
    if (is_empty(node)) {
        return;
    }
    // A store's uses of a node arrive close together. Missing a match only overstates the cost.
    node_facts *facts = &state->facts[node->id];
    for (size_t i = facts->uses.count, looked = 0; i-- > 0 && looked <= MAX_USES; looked++) {
        use *known = &facts->uses.items[i];
        if (known->store == added->store && ir_shape_equal(&known->index, &added->index)) {
            if (added->inline_depth > known->inline_depth) {
                known->inline_depth = added->inline_depth;
            }
            return;
        }
    }
    IR_PUSH(state->context, &facts->uses, *added);
}

static const enclosing_loop *enter_loop(placer *state, const enclosing_loop *outer,
                                        const ir_size *variable) {
    return ir_copy(state->context, &(enclosing_loop){variable, outer}, sizeof(enclosing_loop));
}

static double extent_of(const enclosing_loop *loop) {
    return ir_size_estimate(loop_range_of(loop->variable).end);
}

// Moves a use of a node that has a loop into that node's loop.
static void enter_fold(placer *state, const ir_node *node, use *inner) {
    fusion_fold fold =
        fusion_fold_of(node, &inner->index, inner->fold_depth++, &state->fold_variables);
    inner->index = fold.operand_index;
    if (node->op == IR_SEGMENT) {
        const ir_size *whole = node->operands[0]->shape.sizes[node->axis];
        const ir_size *share =
            ir_size_maximum(ir_size_constant(state->context, 1),
                            ir_size_floor_divide(whole, node->shape.sizes[node->axis]));
        fold.variable = ir_size_variable("r", share);
        inner->index.sizes[node->axis] =
            ir_size_add(fold.variable, ir_size_variable("data", whole));
    }
    inner->loops = enter_loop(state, inner->loops, fold.variable);
    double elements = 1;
    for (const enclosing_loop *loop = inner->loops; loop != NULL; loop = loop->outer) {
        elements *= extent_of(loop);
    }
    inner->store->elements = elements > inner->store->elements ? elements : inner->store->elements;
}

static ir_shape zero_index(placer *state, int rank) {
    ir_shape index = {rank};
    for (int axis = 0; axis < rank; axis++) {
        index.sizes[axis] = ir_size_constant(state->context, 0);
    }
    return index;
}

// A routine reads the whole of each operand from memory.
static void add_routine_uses(placer *state, const ir_node *call, use whole) {
    for (size_t i = 0; i < call->operand_count; i++) {
        const ir_node *operand = without_reshapes(call->operands[i]);
        state->facts[operand->id].is_routine_operand = true;
        whole.index = zero_index(state, operand->shape.rank);
        add_use(state, operand, &whole);
    }
}

static void inline_node(placer *state, const ir_node *node, use outer) {
    outer.store->code_cost += state->facts[node->id].cost;
    outer.inline_depth++;
    if (node->op == IR_CALL) {
        add_routine_uses(state, node, outer);
        return;
    }
    // The operands before `inner_count` are needed at an index of the node's choosing.
    use inner = outer;
    size_t inner_count = node->operand_count;
    if (ir_ops[node->op].kind == IR_VIEW) {
        inner.index = ir_view_index(node, &inner.index);
    } else if (node->op == IR_GATHER) {
        const ir_size *extent = node->operands[0]->shape.sizes[node->axis];
        inner.index.sizes[node->axis] = ir_size_variable("data", extent);
        inner_count = 1;
    } else if (ir_op_has(node->op, IR_HAS_COMBINER)) {
        enter_fold(state, node, &inner);
        inner_count -= node->op == IR_SEGMENT ? 2 : 0;
    }
    // A scatter's initial values have a store of their own.
    for (size_t i = node->op == IR_SCATTER ? 1 : 0; i < node->operand_count; i++) {
        add_use(state, node->operands[i], i < inner_count ? &inner : &outer);
    }
}

static bool index_uses(const ir_shape *index, const ir_size *variable) {
    for (int axis = 0; axis < index->rank; axis++) {
        if (ir_size_uses(index->sizes[axis], variable)) {
            return true;
        }
    }
    return false;
}

// See fusion_access. If the position is row * length + rest, with `rest` the same for every row,
// then `rest` is less than the length, since the first and the last row are both in bounds.
static const ir_size *local_rows(placer *state, const fusion_store *store, const fusion_home *home,
                                 const ir_size *position) {
    const ir_size *count = ir_shape_count(state->context, &home->node->shape);
    ir_shape leading = store->domain;
    ir_shape index = state->store_indices.items[store->id];
    for (; leading.rank > 0; leading.rank--, index.rank--) {
        const ir_size *rows = ir_shape_count(state->context, &leading);
        const ir_size *length = ir_size_exact_divide(count, rows);
        if (length == NULL) {
            continue;
        }
        const ir_size *row = ir_shape_flatten(state->context, &leading, &index);
        const ir_size *rest = ir_size_subtract(position, ir_size_multiply(row, length));
        bool is_local = true;
        for (size_t i = 0; i < rest->leaf_count; i++) {
            is_local = is_local && !index_uses(&index, rest->leaves[i]->size);
        }
        if (is_local) {
            return rows;
        }
    }
    return ir_size_constant(state->context, 1);
}

static void add_read(placer *state, fusion_home *home, const use *reader) {
    fusion_store *store = reader->store;
    const ir_size *position = ir_shape_flatten(state->context, &home->node->shape, &reader->index);
    const ir_size *rows = local_rows(state, store, home, position);
    store->code_cost += loop_ops[LOOP_LOAD].cost;
    // All of a home's reads are added together, so an earlier one by this store is its last.
    fusion_access *last = store->reads.count ? &store->reads.items[store->reads.count - 1] : NULL;
    if (last != NULL && last->home == home) {
        last->rows = ir_size_common_divisor(last->rows, rows);
        return;
    }
    IR_PUSH(state->context, &store->reads, (fusion_access){home, rows});
    IR_PUSH(state->context, &home->readers, store);
}

static fusion_home *add_home(placer *state, const ir_node *node, fusion_place place,
                             const char *reason) {
    fusion_home *home = IR_NEW(state->context, fusion_home);
    *home = (fusion_home){state->plan->homes.count, node, place, .reason = reason};
    IR_PUSH(state->context, &state->plan->homes, home);
    return home;
}

static void add_store(placer *state, fusion_home *home, const ir_node *value,
                      const ir_shape *offset) {
    if (is_empty(value)) {
        return;
    }
    bool computes = state->plan->home_of[value->id] == home;
    bool is_sequential = computes && (value->op == IR_SCAN || value->op == IR_SCATTER);
    fusion_store *store = IR_NEW(state->context, fusion_store);
    *store = (fusion_store){state->plan->stores.count,
                            value,
                            *offset,
                            value->shape,
                            {home},
                            .epoch = state->facts[home->node->id].epoch,
                            .elements = estimate_count(value),
                            .code_cost = loop_ops[LOOP_STORE].cost};
    IR_PUSH(state->context, &state->plan->stores, store);
    IR_PUSH(state->context, &home->writers, store);
    store->computes = computes;
    if (is_sequential) {
        store->domain.sizes[value->axis] = ir_size_constant(state->context, 1);
    }

    use root = {store, zero_index(state, value->shape.rank)};
    for (int axis = 0; axis < store->domain.rank; axis++) {
        if (!ir_size_is(store->domain.sizes[axis], 1)) {
            root.index.sizes[axis] = ir_size_variable("i", store->domain.sizes[axis]);
            root.loops = enter_loop(state, root.loops, root.index.sizes[axis]);
        }
    }
    IR_PUSH(state->context, &state->store_indices, root.index);
    store->write.rows = local_rows(state, store, home, fusion_write_position(store, &root.index));
    if (computes && value->op == IR_SCATTER) {
        add_read(state, home, &root);
    }
    if (computes) {
        inline_node(state, value, root);
    } else {
        add_use(state, value, &root);
    }
}

// Each piece of a concat is written into its place. So is each piece of a concat that is such a
// piece and nothing else.
static void add_pieces(placer *state, fusion_home *home) {
    typedef struct {
        const ir_node *node;
        ir_shape offset;
    } piece;
    IR_ARRAY(piece) pending = {0};
    IR_PUSH(state->context, &pending,
            (piece){home->node, zero_index(state, home->node->shape.rank)});
    while (pending.count > 0) {
        piece whole = pending.items[--pending.count];
        bool is_nested = state->user_counts[whole.node->id] == 1;
        if (whole.node->op != IR_CONCAT || (whole.node != home->node && !is_nested)) {
            add_store(state, home, whole.node, &whole.offset);
            continue;
        }
        const ir_size **start = &whole.offset.sizes[whole.node->axis];
        for (size_t i = 0; i < whole.node->operand_count; i++) {
            const ir_node *operand = whole.node->operands[i];
            IR_PUSH(state->context, &pending, (piece){operand, whole.offset});
            *start = ir_size_add(*start, operand->shape.sizes[whole.node->axis]);
        }
    }
}

static void add_writers(placer *state, fusion_home *home) {
    const ir_node *node = home->node;
    if (node->op == IR_CONCAT && state->plan->home_of[node->id] == home) {
        add_pieces(state, home);
    } else {
        ir_shape origin = zero_index(state, node->shape.rank);
        add_store(state, home, node, &origin);
        if (node->op == IR_SCATTER && state->plan->home_of[node->id] == home) {
            add_store(state, home, node->operands[0], &origin);
        }
    }
}

// How many times a use computes its node.
static double evaluations(const use *user) {
    double count = 1;
    double unrolled = 1;
    for (const enclosing_loop *loop = user->loops; loop != NULL; loop = loop->outer) {
        double extent = extent_of(loop);
        bool is_free = extent <= FUSION_SHORT_AXIS && unrolled * extent <= MAX_SHORT_REPEATS &&
                       !index_uses(&user->index, loop->variable);
        *(is_free ? &unrolled : &count) *= extent;
    }
    return count;
}

static const char *reason_to_store(const placer *state, const ir_node *node) {
    const node_facts *facts = &state->facts[node->id];
    if (reason_of_its_own(node) != NULL) {
        return reason_of_its_own(node);
    }
    if (facts->is_routine_operand) {
        return "a routine reads it";
    }
    if (node->operand_count == 0) {
        return NULL;
    }
    if (!state->options->optimize && ir_ops[node->op].kind != IR_VIEW) {
        return "fusion is off";
    }
    if (facts->uses.count > MAX_USES && facts->tree_cost > 0) {
        return "it has too many uses";
    }
    double count = 0;
    for (size_t i = 0; i < facts->uses.count; i++) {
        const use *user = &facts->uses.items[i];
        if (user->inline_depth >= MAX_INLINE_DEPTH ||
            (facts->cost > 0 && user->store->code_cost > MAX_STORE_COST)) {
            return "its user is too large";
        }
        count += evaluations(user);
    }
    bool is_cheap = ir_ops[node->op].kind == IR_VIEW || facts->tree_cost <= CHEAP_COST;
    return is_cheap || count <= MAX_REPEATS * estimate_count(node) ? NULL
                                                                   : "it would be recomputed";
}

static bool is_input(const ir_node *node) {
    return node->op == IR_INPUT || node->op == IR_UNPACK_COMPLEX;
}

static fusion_home *choose_home(placer *state, const ir_node *node) {
    if (is_input(node)) {
        const ir_node *input = node->op == IR_INPUT ? node : node->operands[0];
        const fusion_home *port = state->plan->home_of[input->id];
        IR_ASSERT(state->context, port != NULL && port->place == FUSION_INPUT);
        fusion_home *parts = add_home(state, node, FUSION_INPUT, NULL);
        parts->port = port->port;
        return parts;
    }
    if (node->op == IR_CONSTANT) {
        return add_home(state, node, FUSION_CONSTANT, NULL);
    }
    const char *reason = reason_to_store(state, node);
    return reason == NULL ? NULL : add_home(state, node, FUSION_MEMORY, reason);
}

static void place_node(placer *state, const ir_node *node) {
    const node_facts *facts = &state->facts[node->id];
    fusion_home **home = &state->plan->home_of[node->id];
    if (*home == NULL && facts->uses.count > 0) {
        *home = choose_home(state, node);
    }
    for (size_t i = 0; i < facts->uses.count; i++) {
        if (*home == NULL) {
            inline_node(state, node, facts->uses.items[i]);
        } else {
            add_read(state, *home, &facts->uses.items[i]);
        }
    }
    if (*home != NULL && (*home)->place != FUSION_INPUT && (*home)->place != FUSION_CONSTANT) {
        add_writers(state, *home);
    }
}

// An output has the bytes of whatever it reshapes. If that is computed, and is no other output,
// the output is its home. Otherwise the output is a copy.
static void place_output(placer *state, size_t port) {
    const ir_node *node = state->plan->graph->outputs.items[port].node;
    size_t epoch = state->facts[node->id].epoch;
    while (node->op == IR_PACK_COMPLEX ||
           (node->op == IR_RESHAPE && state->facts[node->operands[0]->id].epoch == epoch)) {
        node = node->operands[0];
    }
    fusion_home *home = add_home(state, node, FUSION_OUTPUT, "it is an output");
    home->port = port;
    bool is_computed =
        ir_ops[node->op].kind != IR_VIEW && node->operand_count > 0 && !is_input(node);
    if (is_computed && state->plan->home_of[node->id] == NULL) {
        state->plan->home_of[node->id] = home;
    } else {
        add_writers(state, home);
    }
}

static void reverse_stores(fusion_plan *plan) {
    fusion_store **stores = plan->stores.items;
    for (size_t i = 0, count = plan->stores.count; i < count; i++) {
        stores[i]->id = count - 1 - i;
    }
    for (size_t i = 0; i < plan->stores.count / 2; i++) {
        fusion_store *store = stores[i];
        stores[i] = stores[store->id];
        stores[store->id] = store;
    }
}

fusion_plan *place_nodes(const ir_graph *graph, const pass_options *options) {
    ir_context *context = graph->context;
    fusion_plan *plan = IR_NEW(context, fusion_plan);
    plan->graph = graph;
    plan->home_of = IR_NEW_ARRAY(context, fusion_home *, graph->nodes.count);
    placer *state = IR_NEW(context, placer);
    state->plan = plan;
    state->options = options;
    state->context = context;
    state->facts = IR_NEW_ARRAY(context, node_facts, graph->nodes.count);
    const bool *live = ir_live_nodes(graph);
    gather_facts(state, live);

    for (size_t port = 0; port < graph->inputs.count; port++) {
        const ir_node *input = graph->inputs.items[port];
        plan->home_of[input->id] = add_home(state, input, FUSION_INPUT, NULL);
        plan->home_of[input->id]->port = port;
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (live[id] && node->op == IR_DEFINE_SIZE) {
            plan->home_of[id] = add_home(state, node, FUSION_MEMORY, "it decides a size");
            IR_PUSH(context, &plan->sizes, plan->home_of[id]);
        }
    }
    for (size_t port = 0; port < graph->outputs.count; port++) {
        place_output(state, port);
    }
    for (size_t id = graph->nodes.count; id-- > 0;) {
        place_node(state, graph->nodes.items[id]);
    }
    reverse_stores(plan);
    return plan;
}
