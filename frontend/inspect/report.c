#include "frontend/inspect/report.h"

#include <string.h>

#include "frontend/inspect/explain.h"
#include "ir/print.h"

enum {
    REPORT_COLUMNS = 100,
    INDENT = 2,
};

void report_line(const reporter *out, const char *label, const char *words) {
    ir_write(out->text, "%*s%s", out->indent, "", label);
    write_wrapped(out->text, words, out->indent + (int)strlen(label), REPORT_COLUMNS);
    ir_write(out->text, "\n");
}

reporter indented(const reporter *out) {
    reporter inner = *out;
    inner.indent += INDENT;
    return inner;
}

static void report_cause(const reporter *out, const char *label, const fusion_cause *cause,
                         const fusion_home *subject) {
    if (cause->reason != FUSION_NO_REASON) {
        report_line(out, label, explain(out->reader, cause, subject));
    }
}

static void report_advice(const reporter *out, const fusion_cause *cause) {
    const char *advice = advise(out->reader, cause);
    if (advice != NULL) {
        report_line(out, "hint: ", advice);
    }
}

static void report_home(const reporter *out, const fusion_home *home) {
    if (home->place == FUSION_REGISTERS) {
        return;
    }
    const plan_reader *reader = out->reader;
    bool is_port = home->place == FUSION_INPUT || home->place == FUSION_OUTPUT;
    const ir_node *node = home->place == FUSION_OUTPUT
                              ? reader->plan->graph->outputs.items[home->port].node
                              : home->node;
    const char *value =
        ir_format(out->context, "%s, %s", home_words(reader, home), value_type_words(reader, node));
    if (is_port) {
        report_line(out, home->place == FUSION_INPUT ? "updates " : "writes ", value);
        return;
    }
    report_line(out, "writes ",
                ir_format(out->context, "%s from %s, to %s", value,
                          operation_words(out->context, node), fusion_place_name(home->place)));
    reporter inner = indented(out);
    report_cause(&inner, "why stored: ", &home->why_stored, home);
    report_cause(&inner, "why not in scratch: ", &home->why_in_memory, home);
}

// A home is reported where it is first written.
static void report_writes(const reporter *out, const fusion_stage *stage) {
    for (size_t i = 0; i < stage->stores.count; i++) {
        const fusion_store *store = stage->stores.items[i];
        for (size_t j = 0; j < store->writes.count; j++) {
            const fusion_home *home = store->writes.items[j].home;
            if (home->writers.items[0] == store) {
                report_home(out, home);
            } else if (home->place != FUSION_REGISTERS && home->writers.items[0]->stage != stage) {
                report_line(out, "writes ",
                            ir_format(out->context, "into %s", home_words(out->reader, home)));
            }
        }
    }
}

// What the stages of one kernel share.
typedef struct kernel_survey {
    const kernel_notes *notes;
    word_list operations;
    ir_map stage_counts; // by operation
} kernel_survey;

static size_t *stage_count_of(kernel_survey *survey, const ir_node *node) {
    ir_context *context = survey->operations.context;
    const void *operation = operation_of(node);
    size_t *count = ir_map_get(&survey->stage_counts, (const void *)&operation, sizeof(operation));
    if (count == NULL) {
        count = IR_NEW(context, size_t);
        ir_map_put(context, &survey->stage_counts, (const void *)&operation, sizeof(operation),
                   count);
        add_word(&survey->operations, operation_words(context, node));
    }
    return count;
}

static void survey_kernel(const reporter *out, const fusion_kernel *kernel, kernel_survey *survey) {
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_scope *body = kernel->stages.items[s]->stores.items[0]->body;
        part_list parts = parts_of(out->reader, kernel->stages.items[s]);
        for (size_t i = 0; i < parts.count; i++) {
            *stage_count_of(survey, parts.items[i]->node) += body == NULL;
        }
        if (body != NULL) {
            survey_kernel(out, body->kernels.items[0], survey);
        }
    }
}

// An operation that is spread over several stages says which of its primitives are in this one.
static const char *stage_words(const reporter *out, const fusion_stage *stage,
                               kernel_survey *survey) {
    word_list words = {out->context};
    part_list parts = parts_of(out->reader, stage);
    for (size_t i = 0; i < parts.count; i++) {
        const operation_part *part = parts.items[i];
        const char *operation = operation_words(out->context, part->node);
        add_word(&words, *stage_count_of(survey, part->node) == 1
                             ? operation
                             : ir_format(out->context, "%s (%s)", operation,
                                         join_words(&part->primitives, false)));
    }
    return join_words(&words, true);
}

static void report_stage(const reporter *out, const fusion_stage *stage,
                         const kernel_notes *notes) {
    const stage_notes *noted = ir_map_get(&notes->stages, (const void *)&stage, sizeof(stage));
    if (noted != NULL) {
        report_line(out, "", vector_words(out, stage, noted));
    }
    report_writes(out, stage);
}

static void report_stages(const reporter *out, const fusion_kernel *kernel, kernel_survey *survey) {
    reporter inner = indented(out);
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        const fusion_scope *body = stage->stores.items[0]->body;
        const char *label = ir_format(out->context, "stage %zu: ", s);
        if (body != NULL) {
            report_line(out, label,
                        ir_format(out->context, "%s, which each tile runs for its own rows",
                                  loop_words(out->context, body->loop)));
            report_stages(&inner, body->kernels.items[0], survey);
            continue;
        }
        report_line(out, label, stage_words(out, stage, survey));
        report_stage(&inner, stage, survey->notes);
    }
}

static void report_kernel(const reporter *out, const fusion_kernel *kernel) {
    const kernel_notes *notes = &out->program->notes->kernels[kernel->number];
    kernel_survey survey = {notes, {out->context}};
    survey_kernel(out, kernel, &survey);
    report_line(out, ir_format(out->context, "kernel%zu: ", kernel->number),
                join_words(&survey.operations, true));
    reporter inner = indented(out);
    const fusion_store *first = fusion_first_store(kernel);
    if (notes->kernel == NULL) {
        const char *work = kernel->swaps ? "swaps buffers, and copies nothing"
                                         : "copies a value whose length changes";
        if (first->computes) {
            work = first->value->op == IR_CALL
                       ? ir_format(out->context, "calls the runtime's %s, on whole arrays",
                                   ir_routines[first->value->routine].name)
                       : named(out->context, "calls the function", first->value->text);
        }
        report_line(&inner, "", work);
    } else {
        report_line(&inner, "tiles: ", tile_words(out, notes));
        report_line(&inner, "threads: ", thread_words(out, notes));
    }
    if (kernel->stages.count == 1 && first->body == NULL) {
        report_stage(&inner, kernel->stages.items[0], notes);
    } else {
        report_stages(&inner, kernel, &survey);
    }
}

static void report_scope(const reporter *out, const fusion_scope *scope) {
    reporter inner = indented(out);
    for (size_t k = 0; k < scope->kernels.count; k++) {
        const fusion_kernel *kernel = scope->kernels.items[k];
        const fusion_scope *body = fusion_outer_loop(kernel);
        ir_write(out->text, "\n");
        if (body == NULL) {
            report_kernel(out, kernel);
        } else {
            report_line(
                out, "",
                ir_format(out->context, "%s, around %s:", loop_words(out->context, body->loop),
                          counted(out->context, kernel->next_number - kernel->number, "kernel")));
            report_cause(&inner, "why not inside one kernel: ", &body->why_not_in_tiles, NULL);
            report_advice(&inner, &body->why_not_in_tiles);
            report_scope(&inner, body);
        }
        if (kernel->why_ends.reason != FUSION_NO_REASON) {
            ir_write(out->text, "\n");
            report_cause(out, "boundary: ", &kernel->why_ends, NULL);
            report_advice(out, &kernel->why_ends);
        }
    }
}

static void report_summary(const reporter *out, const fusion_plan *plan) {
    ir_context *context = out->context;
    size_t in_memory = 0;
    for (size_t id = 0; id < plan->homes.count; id++) {
        const fusion_home *home = plan->homes.items[id];
        in_memory += (home->place == FUSION_MEMORY || home->place == FUSION_BLOCK) &&
                     home->writers.count > 0;
    }
    report_line(out, "",
                ir_format(context, "%s for %s, with %s in memory.",
                          counted(context, plan->kernel_count, "kernel"),
                          out->program->target->name,
                          counted(context, in_memory, "intermediate value")));
    word_list symbols = {context};
    for (size_t i = 0; i < out->program->steps.count; i++) {
        const loop_step *step = &out->program->steps.items[i];
        const ir_node *input =
            step->kind == LOOP_STEP_BIND ? plan->graph->inputs.items[step->place] : NULL;
        if (input != NULL && input->shape.sizes[step->axis] == step->size) {
            add_word(&symbols,
                     ir_format(context, "%s (axis %d of %s)", ir_spell_size(context, step->size),
                               step->axis, input_words(context, input)));
        }
    }
    if (symbols.words.count > 0) {
        report_line(
            out, "",
            ir_format(
                context,
                "Sizes that only a run knows: %s. The choices below take each to be about 1000. "
                "To bind one, use --shape, or `shapes` in C.",
                join_words(&symbols, false)));
    }
}

void write_report(ir_text *text, const fusion_plan *plan, const loop_program *program) {
    reporter out = {text->context, text, read_plan(text->context, plan), program};
    report_summary(&out, plan);
    report_scope(&out, plan->scopes.items[0]);
    ir_write(text, "\n");
    report_memory(&out);
}
