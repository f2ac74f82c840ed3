// Walks the graph backwards, handing each node the indices at which its users need it. A node is
// inlined into those users unless that would repeat real work or make too much code.
#include "ir/loops.h"
#include "passes/expand_dots.h"
#include "passes/fusion/placer.h"

// These bound the code of one store, and the depth of lowering's recursion.
enum {
    MAX_STORE_COST = 1600,
    MAX_INLINE_DEPTH = 48
};

// Slices that overlap a little still count as computing each element once.
static const double MAX_REPEATS = 1.25;

// A register tile needs the store's innermost axis to run along the dot's rows.
static bool suits_register_tile(const ir_node *dot, const use *user) {
    if (user->fold_depth > 0 || user->loops == NULL) {
        return user->fold_depth == 0;
    }
    const ir_size *position = ir_shape_flatten(dot->graph->context, &dot->shape, &user->index);
    const ir_size *stride = ir_size_stride(position, user->loops->variable);
    // Columns that start inside a panel would never line up with one.
    const ir_size *column = user->index.sizes[dot->axis > 0 ? dot->axis - 1 : 0];
    return stride != NULL && stride->range.low >= 0 && stride->range.high == 1 &&
           ir_size_constant_part(column) % DOT_PANEL_BYTES == 0;
}

// Whether the use is in a loop that the node is outside of.
static bool is_in_later_loop(const ir_node *node, const use *user) {
    const ir_node *loop = user->store->scope->loop;
    for (const ir_scope *scope = loop == NULL ? NULL : loop->scope;
         scope != NULL && scope != node->scope; scope = scope->outer) {
        if (!ir_loop_is_branch(scope->loop)) {
            return true;
        }
    }
    return false;
}

// Why the node cannot be computed inside this one use, if it cannot.
static fusion_reason reason_against_use(const placer *state, const ir_node *node, const use *user) {
    if (user->inline_depth >= MAX_INLINE_DEPTH ||
        (state->facts[node->id].cost > 0 && user->store->code_cost > MAX_STORE_COST)) {
        return FUSION_USER_TOO_LARGE;
    }
    if (node->op == IR_CHECK && fusion_is_commit(user->store->scope, user->store->epoch)) {
        return FUSION_CHECKED_BEFORE_UPDATE;
    }
    if (node->op == IR_CHECK && user->store->scope != fusion_scope_of(state->plan, node->scope)) {
        return FUSION_CHECKED_OUTSIDE_BODY;
    }
    if (node->op == IR_REDUCE && is_outer_product(node->operands[0]) &&
        !suits_register_tile(node, user)) {
        return FUSION_NEEDS_REGISTER_TILE;
    }
    // No average helps here: one long segment, once for each of its own elements, is quadratic.
    if (node->op == IR_SEGMENT && may_repeat(user)) {
        return FUSION_LONG_SEGMENT;
    }
    return FUSION_NO_REASON;
}

// Why the node's uses, taken together, should not compute it.
static fusion_cause cause_among_uses(const placer *state, const ir_node *node) {
    const node_facts *facts = &state->facts[node->id];
    double count = 0;
    bool feeds_a_dot = false;
    const use *busiest = NULL;
    const use *in_later_loop = NULL;
    for (size_t i = 0; i < facts->uses.count; i++) {
        const use *user = &facts->uses.items[i];
        fusion_reason reason = reason_against_use(state, node, user);
        if (reason != FUSION_NO_REASON) {
            return (fusion_cause){reason, user->store};
        }
        count += evaluations(user);
        busiest = busiest == NULL || evaluations(user) > evaluations(busiest) ? user : busiest;
        feeds_a_dot |= user->feeds_a_dot;
        in_later_loop = is_in_later_loop(node, user) ? user : in_later_loop;
    }
    if (fusion_is_view(node) || (facts->tree_cost <= CHEAP_COST && !feeds_a_dot)) {
        return (fusion_cause){0};
    }
    if (in_later_loop != NULL) {
        return (fusion_cause){FUSION_LOOP_READS, in_later_loop->store};
    }
    if (busiest == NULL || count <= MAX_REPEATS * estimate_count(node)) {
        return (fusion_cause){0};
    }
    return (fusion_cause){FUSION_RECOMPUTED, busiest->store,
                          .figure = count / estimate_count(node)};
}

static fusion_cause cause_to_store(const placer *state, const ir_node *node) {
    const node_facts *facts = &state->facts[node->id];
    if (reason_of_its_own(node) != FUSION_NO_REASON) {
        return (fusion_cause){reason_of_its_own(node)};
    }
    if (facts->demand.reason != FUSION_NO_REASON) {
        return facts->demand;
    }
    // The products of a dot far outnumber its operands, so they are not stored even with fusion
    // off.
    if (node->operand_count == 0 || (is_outer_product(node) && state->user_counts[node->id] == 1 &&
                                     facts->uses.items[0].feeds_a_dot)) {
        return (fusion_cause){0};
    }
    if (!state->options->optimize && !fusion_is_view(node)) {
        return (fusion_cause){FUSION_OFF};
    }
    if (facts->uses.count > MAX_USES && facts->tree_cost > 0) {
        return (fusion_cause){FUSION_TOO_MANY_USES, .figure = (double)facts->uses.count};
    }
    return cause_among_uses(state, node);
}

static bool is_input(const ir_node *node) {
    return node->op == IR_INPUT || node->op == IR_UNPACK_COMPLEX;
}

static fusion_home *choose_home(placer *state, const ir_node *node) {
    if (is_input(node)) {
        const ir_node *input = node->op == IR_INPUT ? node : node->operands[0];
        const fusion_home *port = state->plan->home_of[input->id];
        IR_ASSERT(state->context, port != NULL && port->place == FUSION_INPUT);
        fusion_home *parts = add_home(state, node, FUSION_INPUT, FUSION_NO_REASON);
        parts->port = port->port;
        return parts;
    }
    if (node->op == IR_CONSTANT) {
        return add_home(state, node, FUSION_CONSTANT, FUSION_NO_REASON);
    }
    fusion_cause cause = cause_to_store(state, node);
    if (cause.reason == FUSION_NO_REASON) {
        return NULL;
    }
    fusion_home *home = add_home(state, node, FUSION_MEMORY, cause.reason);
    home->why_stored = cause;
    return home;
}

// Splits that leave gaps would leave a string unset.
static bool is_computed_in_rows(const placer *state, const ir_node *node) {
    const ir_node *splits = state->splits[node->id];
    return state->options->optimize && splits != NULL && node->op != IR_CALL &&
           node->dtype != WF_STRING && !ir_size_is(row_count(splits), 0);
}

// An optimiser's intermediate values can then share a loop with the updates that they are for.
static bool only_serves_updates(const placer *state, const ir_node *node) {
    const node_facts *facts = &state->facts[node->id];
    bool serves = ir_ops[node->op].kind == IR_ELEMENTWISE && node->op != IR_CHECK &&
                  node->scope == NULL && state->options->optimize;
    for (size_t i = 0; serves && i < facts->uses.count; i++) {
        const use *user = &facts->uses.items[i];
        serves = user->fold_depth == 0 && fusion_is_commit(user->store->scope, user->store->epoch);
    }
    return serves;
}

void place_node(placer *state, const ir_node *node) {
    node_facts *facts = &state->facts[node->id];
    if (facts->is_placed) {
        return;
    }
    facts->is_placed = true;
    bool is_written = place_loop_node(state, node);
    fusion_home **home = &state->plan->home_of[node->id];
    if (*home == NULL && (facts->uses.count > 0 || node->op == IR_CALLBACK)) {
        *home = choose_home(state, node);
        facts->epoch =
            only_serves_updates(state, node) ? facts->uses.items[0].store->epoch : facts->epoch;
    }
    if (*home != NULL && is_computed_in_rows(state, node)) {
        (*home)->splits = state->splits[node->id];
    }
    for (size_t i = 0; i < facts->uses.count; i++) {
        if (*home == NULL) {
            inline_node(state, node, facts->uses.items[i]);
        } else {
            add_read(state, *home, &facts->uses.items[i]);
        }
    }
    if (!is_written && *home != NULL && (*home)->place != FUSION_INPUT &&
        (*home)->place != FUSION_CONSTANT) {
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
    fusion_home *home = add_home(state, node, FUSION_OUTPUT, FUSION_IS_OUTPUT);
    home->port = port;
    bool is_computed = ir_ops[node->op].kind != IR_VIEW && node->operand_count > 0 &&
                       !is_input(node) && node->op != IR_RESULT && node->op != IR_RETURNED;
    if (is_computed && state->plan->home_of[node->id] == NULL) {
        state->plan->home_of[node->id] = home;
    } else {
        add_writers(state, home);
    }
}

static void reverse_stores(fusion_scope *scope) {
    fusion_store **stores = scope->stores.items;
    for (size_t i = 0, count = scope->stores.count; i < count; i++) {
        stores[i]->id = count - 1 - i;
    }
    for (size_t i = 0; i < scope->stores.count / 2; i++) {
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
    plan->body_of = IR_NEW_ARRAY(context, fusion_scope *, graph->nodes.count);
    placer *state = IR_NEW(context, placer);
    state->plan = plan;
    state->options = options;
    state->context = context;
    state->scratch = ir_scratch(context);
    state->facts = IR_NEW_ARRAY(state->scratch, node_facts, graph->nodes.count);
    const bool *live = ir_live_nodes(graph);
    gather_facts(state, live);

    for (size_t port = 0; port < graph->inputs.count; port++) {
        const ir_node *input = graph->inputs.items[port];
        plan->home_of[input->id] = add_home(state, input, FUSION_INPUT, FUSION_NO_REASON);
        plan->home_of[input->id]->port = port;
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (live[id] && node->op == IR_DEFINE_SIZE) {
            plan->home_of[id] = add_home(state, node, FUSION_MEMORY, FUSION_DECIDES_A_SIZE);
        }
    }
    place_updates(state);
    for (size_t port = 0; port < graph->outputs.count; port++) {
        place_output(state, port);
    }
    if (graph->effects != NULL) {
        add_writers(state, add_home(state, graph->effects, FUSION_MEMORY, FUSION_FOLLOWS_EFFECTS));
    }
    for (size_t id = graph->nodes.count; id-- > 0;) {
        if (live[id] || graph->nodes.items[id]->op == IR_INPUT) {
            place_node(state, graph->nodes.items[id]);
        }
    }
    for (size_t i = 0; i < plan->scopes.count; i++) {
        reverse_stores(plan->scopes.items[i]);
    }
    return plan;
}
