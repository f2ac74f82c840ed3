#include "frontend/graphdef/plan.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/graphdef/ops.h"
#include "ir/spelling.h"

// Versions of the GraphDef format.
enum {
    LAST_WITHOUT_UNKNOWN_RANKS = 21,
    // TensorFlow 2.19's, whose ops the importer follows.
    CONSUMER_VERSION = 2129,
};

// Names -----------------------------------------------------------------------------------------

static bool is_placeholder(const graphdef_entry *entry) {
    return strcmp(entry->proto->op, "Placeholder") == 0;
}

bool graphdef_declares_input(const graphdef_entry *entry) {
    return is_placeholder(entry) || strcmp(entry->proto->op, "PlaceholderWithDefault") == 0;
}

bool graphdef_is_assertion(const graphdef_entry *entry) {
    return strcmp(entry->proto->op, "Assert") == 0;
}

bool graphdef_forwards(const graphdef_entry *entry) {
    return strcmp(entry->proto->op, "Identity") == 0 || strcmp(entry->proto->op, "IdentityN") == 0;
}

// An unused Placeholder is an input that nothing needs. A NoOp and an Assert have no results.
static bool is_sink(const graphdef_entry *entry) {
    return !entry->has_users && !is_placeholder(entry) && strcmp(entry->proto->op, "NoOp") != 0 &&
           !graphdef_is_assertion(entry);
}

graphdef_reference graphdef_resolve(const graphdef_plan *plan, const char *text) {
    graphdef_reference reference = {.is_control = text[0] == '^'};
    const char *name = text + reference.is_control;
    size_t length = strlen(name);
    const char *colon = strrchr(name, ':');
    if (colon != NULL && colon[1] != '\0' && colon[1 + strspn(colon + 1, "0123456789")] == '\0') {
        reference.port = strtoul(colon + 1, NULL, 10);
        length = (size_t)(colon - name);
    }
    reference.entry = ir_map_get(&plan->by_name, name, length);
    reference.cut = reference.entry == NULL ? NULL : reference.entry->cuts;
    while (reference.cut != NULL && reference.cut->port != reference.port) {
        reference.cut = reference.cut->next;
    }
    return reference;
}

graphdef_reference graphdef_source(const graphdef_plan *plan, const char *text) {
    graphdef_reference at = graphdef_resolve(plan, text);
    bool is_forwarded = at.cut == NULL && !at.is_control && at.entry->sources != NULL &&
                        at.port < at.entry->proto->n_input;
    return is_forwarded ? at.entry->sources[at.port] : at;
}

static graphdef_entry *add_entry(graphdef_plan *plan, const Pb__Node *proto) {
    const char *name = proto->name;
    if (name[0] == '\0' || proto->op[0] == '\0') {
        ir_fail(plan->context, WF_INVALID_ARGUMENT,
                "node %zu of the GraphDef lacks a name or an op", plan->entries.count);
    }
    if (ir_map_get(&plan->by_name, name, strlen(name)) != NULL) {
        ir_fail(plan->context, WF_INVALID_ARGUMENT, "the GraphDef has two nodes named \"%s\"",
                name);
    }
    graphdef_entry *entry = IR_NEW(plan->context, graphdef_entry);
    entry->proto = proto;
    ir_map_put(plan->context, &plan->by_name, name, strlen(name), entry);
    IR_PUSH(plan->context, &plan->entries, entry);
    return entry;
}

static void index_nodes(graphdef_plan *plan, const Pb__Graph *proto) {
    for (size_t i = 0; i < proto->n_node; i++) {
        add_entry(plan, proto->node[i]);
    }
    for (size_t i = 0; i < proto->n_node; i++) {
        for (size_t input = 0; input < proto->node[i]->n_input; input++) {
            graphdef_entry *used = graphdef_resolve(plan, proto->node[i]->input[input]).entry;
            if (used != NULL) {
                used->has_users = true;
            }
        }
    }
}

static const char *list_nodes(const graphdef_plan *plan, bool (*matches)(const graphdef_entry *)) {
    ir_text list = {plan->context};
    const char *separator = "";
    for (size_t i = 0; i < plan->entries.count; i++) {
        if (matches(plan->entries.items[i])) {
            ir_write(&list, "%s\"%s\"", separator, plan->entries.items[i]->proto->name);
            separator = ", ";
        }
    }
    return separator[0] == '\0' ? "none" : ir_text_string(&list);
}

// Resolves a name from the options. An error offers the `kind` of nodes that `matches` picks.
static graphdef_reference resolve_option(const graphdef_plan *plan, const char *name,
                                         const char *kind,
                                         bool (*matches)(const graphdef_entry *)) {
    if (name == NULL) {
        ir_fail(plan->context, WF_INVALID_ARGUMENT, "a name in the import's options is NULL");
    }
    graphdef_reference reference = graphdef_resolve(plan, name);
    if (reference.entry == NULL || reference.is_control) {
        ir_spelling spelling = {.typed = name};
        for (size_t i = 0; i < plan->entries.count; i++) {
            ir_spelling_offer(&spelling, plan->entries.items[i]->proto->name);
        }
        ir_fail(plan->context, WF_INVALID_ARGUMENT,
                "the GraphDef has no node \"%s\"%s; its %s are %s", name,
                ir_suggestion(plan->context, &spelling), kind, list_nodes(plan, matches));
    }
    return reference;
}

// Cuts ------------------------------------------------------------------------------------------

static graphdef_cut *add_cut(graphdef_plan *plan, graphdef_entry *entry, size_t port,
                             wf_feed feed) {
    graphdef_cut *cut = IR_NEW(plan->context, graphdef_cut);
    *cut = (graphdef_cut){.feed = feed, .port = port, .next = entry->cuts};
    entry->cuts = cut;
    return cut;
}

static graphdef_reference resolve_input(const graphdef_plan *plan, const char *name) {
    graphdef_reference at = resolve_option(plan, name, "inputs", graphdef_declares_input);
    if (graphdef_declares_input(at.entry) && at.port != 0) {
        ir_fail(plan->context, WF_INVALID_ARGUMENT, "there is no \"%s\": a %s has one result", name,
                at.entry->proto->op);
    }
    return at;
}

static void bind_shape(graphdef_plan *plan, wf_shape_binding binding) {
    graphdef_reference at = resolve_input(plan, binding.input);
    if (at.cut == NULL && !graphdef_declares_input(at.entry)) {
        ir_fail(plan->context, WF_INVALID_ARGUMENT,
                "cannot bind the shape of \"%s\", which is not an input; the inputs are %s",
                binding.input, list_nodes(plan, graphdef_declares_input));
    }
    if (at.cut == NULL) {
        at.cut = add_cut(plan, at.entry, 0, (wf_feed){at.entry->proto->name});
    }
    if (at.cut->sizes != NULL || binding.sizes == NULL) {
        ir_fail(plan->context, WF_INVALID_ARGUMENT, "\"%s\" must be given exactly one shape",
                binding.input);
    }
    at.cut->sizes = binding.sizes;
}

static void add_cuts(graphdef_plan *plan, const wf_import_options *options) {
    for (size_t i = 0; i < options->feed_count; i++) {
        wf_feed feed = options->feeds[i];
        graphdef_reference at = resolve_input(plan, feed.name);
        if (at.cut != NULL) {
            ir_fail(plan->context, WF_INVALID_ARGUMENT, "\"%s\" is fed twice", feed.name);
        }
        add_cut(plan, at.entry, at.port, feed);
    }
    for (size_t i = 0; i < options->shape_count; i++) {
        bind_shape(plan, options->shapes[i]);
    }
    for (size_t i = 0; i < plan->entries.count; i++) {
        graphdef_entry *entry = plan->entries.items[i];
        if (is_placeholder(entry) && entry->cuts == NULL) {
            add_cut(plan, entry, 0, (wf_feed){entry->proto->name});
        }
    }
}

// Order -----------------------------------------------------------------------------------------

// Returns the node that must be visited for the reference, or NULL if there is none.
static graphdef_entry *follow(graphdef_plan *plan, graphdef_reference reference) {
    if (reference.cut != NULL) {
        // Whatever comes from outside has no effects to wait for.
        reference.cut->is_needed |= !reference.is_control;
        return NULL;
    }
    if (reference.entry->state == ENTRY_OPEN) {
        plan->in_cycle = reference.entry;
    }
    if (reference.entry->state != ENTRY_UNSEEN) {
        return NULL;
    }
    reference.entry->state = ENTRY_OPEN;
    return reference.entry;
}

// The attributes that name the node's bodies, or NULL.
static const char *const *bodies_of(const graphdef_entry *entry) {
    const graphdef_op *op = graphdef_find_op(entry->proto->op);
    return op == NULL ? NULL : op->bodies;
}

static graphdef_reference resolve_next_input(const graphdef_plan *plan, graphdef_entry *user) {
    const char *input = user->proto->input[user->next_input++];
    graphdef_reference reference = graphdef_resolve(plan, input);
    if (reference.entry == NULL || (reference.cut == NULL && is_placeholder(reference.entry))) {
        graphdef_blame(plan->context, user->proto);
        ir_fail(plan->context, WF_INVALID_ARGUMENT, "its input \"%s\" is not in the GraphDef",
                input);
    }
    return reference;
}

// The call's inputs are listed already, so all that is visited until the call is lies inside it.
static void open_call(graphdef_plan *plan, graphdef_entry *call) {
    graphdef_inlined inlined = graphdef_inline(plan->library, call->proto);
    for (size_t i = 0; i < inlined.function->proto->n_node; i++) {
        add_entry(plan, &inlined.body[i])->has_users = true; // none is a sink of the GraphDef
    }
    call->proto = inlined.replacement;
    call->next_input = 0;
    call->callee = inlined.function;
    call->callee->is_open = true;
    plan->context->origin = NULL;
}

static graphdef_plan *plan_body(graphdef_library *library, const char *name);

static void add_body(graphdef_plan *plan, graphdef_entry *entry, const Pb__Named *function) {
    graphdef_blame(plan->context, entry->proto);
    graphdef_plan *body = plan_body(plan->library, function->name);
    IR_PUSH(plan->context, &entry->bodies, body);
    entry->is_guarded |= body->result->is_guarded;
    plan->depth = body->depth >= plan->depth ? body->depth + 1 : plan->depth;
}

// Only an op's one attribute for bodies may be a list of them.
static void add_bodies(graphdef_plan *plan, graphdef_entry *entry, const char *const *attributes) {
    graphdef_node node = graphdef_node_attributes(plan->context, entry->proto);
    for (const char *const *name = attributes; *name != NULL; name++) {
        graphdef_blame(plan->context, entry->proto);
        const Pb__Value *value = attribute_required(&node, *name);
        if (attributes[1] == NULL && value->list != NULL && value->list->n_function > 0) {
            for (size_t i = 0; i < value->list->n_function; i++) {
                add_body(plan, entry, value->list->function[i]);
            }
        } else if (value->function != NULL) {
            add_body(plan, entry, value->function);
        } else {
            ir_fail(plan->context, WF_INVALID_ARGUMENT, "the attribute \"%s\" must name a function",
                    *name);
        }
    }
    plan->context->origin = NULL;
}

static void note_sources(const graphdef_plan *plan, graphdef_entry *entry) {
    const Pb__Node *proto = entry->proto;
    graphdef_reference *sources =
        graphdef_forwards(entry) ? IR_NEW_ARRAY(plan->context, graphdef_reference, proto->n_input)
                                 : NULL;
    for (size_t i = 0; i < proto->n_input; i++) {
        graphdef_reference source = graphdef_source(plan, proto->input[i]);
        if (sources != NULL) {
            sources[i] = source;
        }
        source.entry->use_count += !source.is_control && (sources == NULL || entry == plan->result);
    }
    entry->sources = sources;
}

static void list_entry(graphdef_plan *plan, graphdef_entry *entry) {
    if (entry->callee != NULL) {
        entry->callee->is_open = false;
    }
    entry->is_guarded = graphdef_is_assertion(entry);
    for (size_t i = 0; i < entry->proto->n_input; i++) {
        graphdef_reference input = graphdef_resolve(plan, entry->proto->input[i]);
        entry->is_guarded |= input.cut == NULL && input.entry->is_guarded;
    }
    const char *const *bodies = bodies_of(entry);
    if (bodies != NULL) {
        add_bodies(plan, entry, bodies);
    }
    note_sources(plan, entry);
    entry->state = ENTRY_LISTED;
    entry->sequence = plan->order.count;
    IR_PUSH(plan->context, &plan->order, entry);
}

// Control inputs are followed too, so that an effect which Weft lacks is refused and never dropped.
static void order_nodes(graphdef_plan *plan) {
    IR_ARRAY(graphdef_entry *) stack = {0};
    for (size_t i = 0; i < plan->wanted.count; i++) {
        const char *name = plan->wanted.items[i];
        graphdef_reference root = resolve_option(plan, name, "sinks", is_sink);
        graphdef_entry *next =
            follow(plan, is_placeholder(root.entry) ? resolve_input(plan, name) : root);
        while (next != NULL || stack.count > 0) {
            if (next != NULL) {
                IR_PUSH(plan->context, &stack, next);
            }
            graphdef_entry *top = stack.items[stack.count - 1];
            next = NULL;
            if (top->next_input < top->proto->n_input) {
                next = follow(plan, resolve_next_input(plan, top));
            } else if (graphdef_is_call(top->proto)) {
                open_call(plan, top);
            } else {
                list_entry(plan, top);
                stack.count--;
            }
        }
    }
}

// Bodies ----------------------------------------------------------------------------------------

// A body is planned as a GraphDef of its own: a Placeholder for each argument, and one inlined
// call.
static void add_function_nodes(graphdef_plan *body, graphdef_function *function) {
    ir_context *context = body->context;
    Pb__Node call = {.name = ir_format(context, "#"), .n_input = body->signature->n_input};
    call.input = IR_NEW_ARRAY(context, char *, call.n_input);
    for (size_t i = 0; i < call.n_input; i++) {
        Pb__Node *argument = IR_NEW(context, Pb__Node);
        argument->name = call.input[i] = ir_format(context, "#%zu", i);
        argument->op = ir_format(context, "Placeholder");
        add_cut(body, add_entry(body, argument), 0, (wf_feed){argument->name})->argument = i;
    }
    graphdef_inlined inlined = graphdef_inline_function(body->library, function, &call);
    for (size_t i = 0; i < function->proto->n_node; i++) {
        add_entry(body, &inlined.body[i]);
    }
    body->result = add_entry(body, inlined.replacement);
    IR_PUSH(context, &body->wanted, call.name);
}

// The limit on nesting also bounds this recursion, and that of tracing.
static graphdef_plan *plan_body(graphdef_library *library, const char *name) {
    ir_context *context = library->context;
    graphdef_function *function = graphdef_find_function(library, name);
    int depth = library->open_body_count + (function->body == NULL ? 0 : function->body->depth);
    if (depth >= IR_MAX_LOOP_DEPTH) {
        ir_fail(context, WF_UNIMPLEMENTED, "branches and loops nest at most %d deep",
                IR_MAX_LOOP_DEPTH);
    }
    if (function->body == NULL) {
        graphdef_plan *body = IR_NEW(context, graphdef_plan);
        *body = (graphdef_plan){context, library, .signature = function->proto->signature};
        add_function_nodes(body, function);
        function->is_open = true;
        library->open_body_count++;
        order_nodes(body);
        library->open_body_count--;
        function->is_open = false;
        function->body = body;
        IR_PUSH(context, &library->bodies, body);
    }
    return function->body;
}

// The whole GraphDef ----------------------------------------------------------------------------

static void choose_wanted(graphdef_plan *plan, const wf_import_options *options) {
    for (size_t i = 0; i < options->output_count; i++) {
        IR_PUSH(plan->context, &plan->wanted, options->outputs[i]);
    }
    plan->wants_sinks = options->output_count == 0;
    for (size_t i = 0; plan->wants_sinks && i < plan->entries.count; i++) {
        if (is_sink(plan->entries.items[i])) {
            IR_PUSH(plan->context, &plan->wanted, plan->entries.items[i]->proto->name);
        }
    }
    if (plan->wanted.count == 0) {
        ir_fail(plan->context, WF_INVALID_ARGUMENT,
                "the GraphDef has no sinks, so the outputs must be named");
    }
}

static void apply_versions(const graphdef_plan *plan, const Pb__Versions *versions) {
    if (versions != NULL && versions->min_consumer > CONSUMER_VERSION) {
        ir_fail(plan->context, WF_UNIMPLEMENTED,
                "the GraphDef needs a reader of version %d or later, but Weft reads version %d",
                versions->min_consumer, CONSUMER_VERSION);
    }
    bool is_old = versions == NULL || versions->producer <= LAST_WITHOUT_UNKNOWN_RANKS;
    for (size_t i = 0; is_old && i < plan->entries.count; i++) {
        if (is_placeholder(plan->entries.items[i])) {
            plan->entries.items[i]->cuts->may_hide_rank = true;
        }
    }
}

graphdef_plan graphdef_make_plan(ir_context *context, const Pb__Graph *proto,
                                 const wf_import_options *options) {
    graphdef_plan plan = {context, graphdef_index_library(context, proto->library)};
    index_nodes(&plan, proto);
    add_cuts(&plan, options);
    apply_versions(&plan, proto->versions);
    choose_wanted(&plan, options);
    order_nodes(&plan);
    return plan;
}
