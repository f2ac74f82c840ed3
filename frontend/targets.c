#include "frontend/targets.h"

#include <string.h>

#include "runtime/cpu.h"

static void choose_named(ir_context *context, const ir_architecture *architecture, const char *name,
                         bool *is_chosen) {
    if (strcmp(name, "all") == 0) {
        for (size_t i = 0; i < architecture->target_count; i++) {
            is_chosen[i] |= architecture->targets[i].is_default;
        }
        return;
    }
    bool is_native = architecture == ir_host_architecture() && strcmp(name, "native") == 0;
    const ir_target *target = is_native ? ir_target_of_level(architecture, rt_host_cpu_level())
                                        : ir_target_named(context, architecture, name);
    is_chosen[target - architecture->targets] = true;
}

target_list choose_targets(ir_context *context, const wf_compile_options *options) {
    const ir_architecture *architecture = ir_architecture_named(context, options->target);
    const char *by_default = architecture == ir_host_architecture() ? "native" : "all";
    bool *is_chosen = IR_NEW_ARRAY(context, bool, architecture->target_count);
    char *names = ir_format(context, "%s", options->cpu != NULL ? options->cpu : by_default);
    while (names != NULL) {
        choose_named(context, architecture, strsep(&names, ","), is_chosen);
    }
    target_list targets = {0};
    for (size_t i = 0; i < architecture->target_count; i++) {
        if (is_chosen[i]) {
            IR_PUSH(context, &targets, &architecture->targets[i]);
        }
    }
    return targets;
}

target_list best_for_host(ir_context *context, target_list targets) {
    size_t best = targets.count - 1;
    const ir_architecture *architecture = targets.items[best]->architecture;
    if (architecture != ir_host_architecture()) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "code for %s cannot run on this machine, which is %s: compile it to an object",
                architecture->triple, ir_host_architecture()->triple);
    }
    while (best > 0 && targets.items[best]->level > (int)rt_host_cpu_level()) {
        best--;
    }
    return (target_list){&targets.items[best], 1};
}
