#include "passes/sites.h"

#include "ir/loops.h"

typedef struct site_draft {
    ir_text cause;
    IR_ARRAY(const ir_size *) values;
    loop_site site;
} site_draft;

static void add_value(site_draft *draft, const ir_size *value) {
    IR_PUSH(value->context, &draft->values, value);
}

static void add_place(site_draft *draft, const char *word, const ir_size *index) {
    ir_write(&draft->cause, "%sin %s {}", draft->values.count == 0 ? "" : ", ", word);
    add_value(draft, index);
}

static void add_loops(site_draft *draft, const ir_scope *scope) {
    if (scope == NULL) {
        return;
    }
    add_loops(draft, scope->outer);
    bool is_counted = ir_loop_is_counted(scope->loop);
    if (is_counted || !ir_loop_is_branch(scope->loop)) {
        add_place(draft, is_counted ? "element" : "iteration", ir_loop_iteration(scope->loop));
    }
}

static site_draft begin_site(const loop_program *program, const ir_origin *origin,
                             const ir_scope *scope) {
    site_draft draft = {{program->context},
                        .site = {.code = WF_INVALID_ARGUMENT, .origin = origin}};
    add_loops(&draft, scope);
    return draft;
}

static void add_cause(site_draft *draft, const char *cause) {
    ir_write(&draft->cause, "%s%s", draft->values.count == 0 ? "" : ": ", cause);
}

static const loop_site *finish_site(loop_program *program, site_draft *draft,
                                    const ir_size *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        add_value(draft, values[i]);
    }
    draft->site.cause = ir_text_string(&draft->cause);
    draft->site.values = draft->values.items;
    draft->site.value_count = draft->values.count;
    return loop_add_site(program, draft->site);
}

const loop_site *site_of_condition(loop_program *program, const ir_condition *condition) {
    site_draft draft = begin_site(program, condition->origin, condition->scope);
    add_cause(&draft, condition->cause);
    return finish_site(program, &draft, condition->values, condition->value_count);
}

const loop_site *site_of_check(loop_program *program, const ir_node *check) {
    ir_context *context = program->context;
    site_draft draft = begin_site(program, check->origin, check->scope);
    const ir_size *position = draft.site.position = ir_size_fresh_symbol(context, "$");
    draft.site.element = ir_size_fresh_symbol(context, "$");
    for (int axis = 0; axis < check->axis; axis++) {
        const ir_size *stride =
            ir_shape_product(context, &check->shape, axis + 1, check->shape.rank);
        add_place(&draft, "element", ir_size_floor_divide(position, stride));
        position = ir_size_modulo(position, stride);
    }
    add_cause(&draft, check->text);
    bool is_placed = check->exclusive && check->size_count > 0;
    add_value(&draft, is_placed ? check->sizes[check->size_count - 1] : position);
    add_value(&draft, draft.site.element);
    draft.site.string_value = check->operands[1]->dtype == WF_STRING ? draft.values.count : 0;
    return finish_site(program, &draft, check->sizes, check->size_count - is_placed);
}

const loop_site *site_of_callback(loop_program *program, const ir_node *callback) {
    site_draft draft = begin_site(program, callback->origin, callback->scope);
    add_cause(&draft, "");
    return finish_site(program, &draft, NULL, 0);
}
