#include "frontend/inspect/explain.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ir/print.h"
#include "passes/expand_dots.h"

static bool reads_home(const plan_reader *reader, const ir_node *step, const fusion_home *home) {
    for (size_t i = 0; i < step->operand_count && !fusion_is_view(step); i++) {
        const ir_node *source = step->operands[i];
        while (reader->plan->home_of[source->id] == NULL && fusion_is_view(source)) {
            source = source->operands[0];
        }
        if (reader->plan->home_of[source->id] == home) {
            return true;
        }
    }
    return false;
}

// The operation that reads the home, and the one that it is fused into, if that is another.
static const char *user_words(const plan_reader *reader, const fusion_store *user,
                              const fusion_home *home) {
    ir_context *context = reader->context;
    if (user->body != NULL) {
        return ir_format(context, "the %s", loop_words(context, user->body->loop));
    }
    node_list steps = steps_of(reader, user);
    const char *last = operation_words(context, steps.items[steps.count - 1]);
    for (size_t i = 0; home != NULL && i < steps.count; i++) {
        if (reads_home(reader, steps.items[i], home)) {
            const char *first = operation_words(context, steps.items[i]);
            return strcmp(first, last) == 0 ? last
                                            : ir_format(context, "%s (fused into %s)", first, last);
        }
    }
    return last;
}

static const char *dot_words(const plan_reader *reader, const fusion_store *user) {
    for (size_t i = 0; i < user->computed.count; i++) {
        if (is_outer_product(user->computed.items[i])) {
            return operation_words(reader->context, user->computed.items[i]);
        }
    }
    return user_words(reader, user, NULL);
}

static const char *figure_words(ir_context *context, double figure) {
    // In integers, since the locale decides how a fraction is printed.
    int64_t tenths = llround(fmin(figure, 100) * 10);
    return tenths >= 100 || tenths % 10 == 0
               ? ir_format(context, "%.0f", figure)
               : ir_format(context, "%" PRId64 ".%" PRId64, tenths / 10, tenths % 10);
}

// Leaves out those that no user can bind, and those of the rows, which only multiply the work.
static void list_symbols(word_list *list, const ir_size *size, const ir_size *rows) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        const ir_atom *symbol = size->leaves[i];
        if (!ir_symbol_is_computed(symbol) && (rows == NULL || !ir_size_uses(rows, symbol->size))) {
            add_word(list, ir_spell_size(list->context, symbol->size));
        }
    }
}

static void list_shape_symbols(word_list *list, const ir_node *node, const ir_size *rows) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        list_symbols(list, node->shape.sizes[axis], rows);
    }
}

// Those that the decision had to guess at.
static const char *symbol_words(const plan_reader *reader, const fusion_cause *cause) {
    word_list symbols = {reader->context};
    if (cause->condition != NULL) {
        list_symbols(&symbols, cause->condition->left, NULL);
        list_symbols(&symbols, cause->condition->right, NULL);
    }
    if (cause->user != NULL) {
        list_shape_symbols(&symbols, cause->user->value, cause->size);
        for (size_t i = 0; i < cause->user->reads.count; i++) {
            list_shape_symbols(&symbols, cause->user->reads.items[i].home->node, cause->size);
        }
    }
    return join_words(&symbols, false);
}

static const char *field_words(const plan_reader *reader, const fusion_cause *cause,
                               const fusion_home *subject, const char *field) {
    if (strcmp(field, "user") == 0) {
        return user_words(reader, cause->user, cause->home != NULL ? cause->home : subject);
    }
    if (strcmp(field, "dot") == 0) {
        return dot_words(reader, cause->user);
    }
    if (strcmp(field, "size") == 0) {
        return ir_spell_size(reader->context, cause->size);
    }
    if (strcmp(field, "figure") == 0) {
        return figure_words(reader->context, cause->figure);
    }
    return strcmp(field, "symbols") == 0 ? symbol_words(reader, cause)
                                         : explain(reader, cause->earlier, NULL);
}

static const char *fill_in(const plan_reader *reader, const fusion_cause *cause,
                           const fusion_home *subject, const char *pattern) {
    ir_text text = {reader->context};
    for (const char *open = strchr(pattern, '{'); open != NULL; open = strchr(pattern, '{')) {
        const char *close = strchr(open, '}');
        const char *field = ir_format(reader->context, "%.*s", (int)(close - open - 1), open + 1);
        ir_write(&text, "%.*s%s", (int)(open - pattern), pattern,
                 field_words(reader, cause, subject, field));
        pattern = close + 1;
    }
    ir_write(&text, "%s", pattern);
    return ir_text_string(&text);
}

const char *explain(const plan_reader *reader, const fusion_cause *cause,
                    const fusion_home *subject) {
    const char *clause = fill_in(reader, cause, subject, fusion_reasons[cause->reason].explanation);
    if (cause->home == NULL || cause->home == subject) {
        return clause;
    }
    return ir_format(reader->context, "%s must be complete, since %s",
                     home_words(reader, cause->home), clause);
}

const char *advise(const plan_reader *reader, const fusion_cause *cause) {
    const char *advice = fusion_reasons[cause->reason].advice;
    bool applies = advice != NULL && symbol_words(reader, cause)[0] != '\0';
    return applies ? fill_in(reader, cause, NULL, advice) : NULL;
}
