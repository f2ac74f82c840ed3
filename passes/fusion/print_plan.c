// The `kernels` dump.
#include "ir/loops.h"
#include "passes/fusion/plan.h"

typedef struct plan_printer {
    ir_text *text;
    size_t kernel_count;
} plan_printer;

static void print_store(ir_text *text, const fusion_store *store, int indent) {
    static const char *const places[] = {
        [FUSION_INPUT] = "memory", [FUSION_OUTPUT] = "memory",   [FUSION_MEMORY] = "memory",
        [FUSION_BLOCK] = "memory", [FUSION_SCRATCH] = "scratch", [FUSION_REGISTERS] = "registers",
    };
    const fusion_home *home = store->home;
    ir_write(text, "%*s%s %s in %s = %s(", indent, "", fusion_home_name(home),
             ir_type_text(text->context, home->node->dtype, &home->node->shape),
             places[home->place], ir_ops[store->value->op].name);
    for (size_t i = 0; i < store->reads.count; i++) {
        ir_write(text, "%s%s", i == 0 ? "" : ", ", fusion_home_name(store->reads.items[i].home));
    }
    ir_write(text, "): %s\n", home->reason);
}

static void print_loop(ir_text *text, const fusion_scope *body, int indent) {
    const ir_size *limit = ir_loop_limit(body->loop);
    bool is_branch = ir_loop_is_branch(body->loop);
    ir_write(text, "%*s%s", indent, "", is_branch ? "branch" : "loop");
    if (!is_branch && !ir_size_is(limit, IR_NO_LIMIT)) {
        ir_write(text, " %s times", ir_size_text(limit));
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
        ir_write(text, "%*sstage %zu over %s\n", indent, "", s,
                 ir_shape_text(text->context, &first->domain));
        for (size_t i = 0; i < stage->stores.count; i++) {
            print_store(text, stage->stores.items[i], indent + 2);
        }
    }
}

static void print_kernels(plan_printer *printer, const fusion_scope *scope, int indent) {
    for (size_t k = 0; k < scope->kernels.count; k++) {
        const fusion_kernel *kernel = scope->kernels.items[k];
        const fusion_scope *body = kernel->stages.items[0]->stores.items[0]->body;
        if (body != NULL && !body->runs_in_tiles) {
            print_loop(printer->text, body, indent);
            print_kernels(printer, body, indent + 2);
        } else {
            ir_write(printer->text, "%*skernel%zu: %s rows\n", indent, "", printer->kernel_count++,
                     ir_size_text(kernel->rows));
            print_stages(printer->text, kernel, indent + 2);
        }
    }
}

void fusion_print(ir_text *text, const fusion_plan *plan) {
    print_kernels(&(plan_printer){text}, plan->scopes.items[0], 0);
}
