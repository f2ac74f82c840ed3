// The `kernels` dump.
#include "ir/loops.h"
#include "ir/print.h"
#include "passes/fusion/plan.h"

static void print_store(ir_text *text, const fusion_store *store, int indent) {
    const fusion_home *home = store->home;
    ir_write(text, "%*s%s ", indent, "", fusion_home_name(home));
    ir_print_type(text, home->node->dtype, &home->node->shape);
    ir_write(text, " in %s = %s(", fusion_place_name(home->place), ir_ops[store->value->op].name);
    for (size_t i = 0; i < store->reads.count; i++) {
        ir_write(text, "%s%s", i == 0 ? "" : ", ", fusion_home_name(store->reads.items[i].home));
    }
    ir_write(text, "): %s\n", fusion_reasons[fusion_cause_of(home)->reason].brief);
}

static void print_loop(ir_text *text, const fusion_scope *body, int indent) {
    const ir_size *limit = ir_loop_limit(body->loop);
    bool is_branch = ir_loop_is_branch(body->loop);
    ir_write(text, "%*s%s", indent, "", is_branch ? "branch" : "loop");
    if (!is_branch && !ir_size_is(limit, IR_NO_LIMIT)) {
        ir_write(text, " %s times", ir_spell_size(text->context, limit));
    }
    if (body->go != NULL) {
        ir_write(text, " %s any of %s", is_branch ? "if" : "while", fusion_home_name(body->go));
    }
    ir_write(text, "\n");
}

static void print_stages(ir_text *text, const fusion_kernel *kernel, int indent) {
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        const fusion_store *first = stage->stores.items[0];
        if (first->body != NULL) {
            print_loop(text, first->body, indent);
            print_stages(text, first->body->kernels.items[0], indent + 2);
            continue;
        }
        ir_write(text, "%*sstage %zu over ", indent, "", s);
        ir_print_sizes(text, first->domain.sizes, (size_t)first->domain.rank);
        ir_write(text, "\n");
        for (size_t i = 0; i < stage->stores.count; i++) {
            print_store(text, stage->stores.items[i], indent + 2);
        }
    }
}

static void print_kernels(ir_text *text, const fusion_scope *scope, int indent) {
    for (size_t k = 0; k < scope->kernels.count; k++) {
        const fusion_kernel *kernel = scope->kernels.items[k];
        const fusion_scope *body = fusion_outer_loop(kernel);
        if (body != NULL) {
            print_loop(text, body, indent);
            print_kernels(text, body, indent + 2);
        } else {
            ir_write(text, "%*skernel%zu: %s rows\n", indent, "", kernel->number,
                     ir_spell_size(text->context, kernel->rows));
            print_stages(text, kernel, indent + 2);
        }
    }
}

void fusion_print(ir_text *text, const fusion_plan *plan) {
    print_kernels(text, plan->scopes.items[0], 0);
}
