#include "frontend/inspect/words.h"

#include <inttypes.h>
#include <string.h>

#include "ir/loops.h"
#include "ir/print.h"

static const char *quoted(ir_context *context, const char *name) {
    ir_text text = {context};
    ir_print_string(&text, name);
    return ir_text_string(&text);
}

const char *named(ir_context *context, const char *kind, const char *name) {
    return ir_format(context, "%s %s", kind, quoted(context, name));
}

const char *operation_words(ir_context *context, const ir_node *node) {
    const ir_origin *origin = node->origin;
    if (origin == NULL) {
        return ir_ops[node->op].name;
    }
    bool is_plain = ir_is_word_character(origin->op[0]);
    for (const char *next = origin->op; *next != '\0'; next++) {
        is_plain = is_plain && (ir_is_word_character(*next) || *next == ' ');
    }
    const char *op = is_plain ? origin->op : quoted(context, origin->op);
    return origin->name == NULL || origin->name[0] == '\0' ? op : named(context, op, origin->name);
}

const void *operation_of(const ir_node *node) {
    return node->origin != NULL ? (const void *)node->origin : node;
}

const char *input_words(ir_context *context, const ir_node *input) {
    return named(context, ir_is_stored(input) ? "variable" : "input", input->text);
}

const char *loop_words(ir_context *context, const ir_node *loop) {
    const char *operation = operation_words(context, loop);
    const char *kind = ir_loop_is_branch(loop) ? "branch" : "loop";
    ir_text text = {context};
    ir_write(&text, "%s", kind);
    if (strcmp(operation, ir_ops[IR_LOOP].name) != 0) {
        ir_write(&text, " of %s", operation);
    }
    if (!ir_loop_is_branch(loop) && !ir_size_is(ir_loop_limit(loop), IR_NO_LIMIT)) {
        ir_write(&text, " (%s%s times)", ir_loop_is_counted(loop) ? "" : "at most ",
                 ir_spell_size(context, ir_loop_limit(loop)));
    }
    return ir_text_string(&text);
}

const char *type_words(ir_context *context, wf_dtype dtype, const ir_shape *shape) {
    ir_text text = {context};
    ir_print_type(&text, dtype, shape);
    return ir_text_string(&text);
}

const char *counted(ir_context *context, size_t count, const char *noun) {
    return ir_format(context, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *bytes_words(ir_context *context, const ir_size *bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    const int64_t step = 1024;
    int64_t count = 0;
    if (!ir_size_is_constant(bytes, &count) || count < step) {
        return ir_format(context, "%s byte%s", ir_spell_size(context, bytes),
                         count == 1 ? "" : "s");
    }
    size_t unit = 0;
    int64_t rest = count;
    for (; rest >= step * step && unit + 1 < IR_COUNT(units); unit++) {
        rest /= step;
    }
    // In integers, since the locale decides how a float is printed.
    int64_t tenths = ((rest * 10) + (step / 2)) / step;
    return ir_format(context, "%" PRId64 " bytes (%" PRId64 ".%" PRId64 " %s)", count, tenths / 10,
                     tenths % 10, units[unit]);
}

typedef struct counted_word {
    const char *word;
    size_t count;
} counted_word;

void add_word(word_list *list, const char *word) {
    counted_word *entry = ir_map_get(&list->known, word, strlen(word));
    if (entry == NULL) {
        entry = ir_copy(list->context, &(counted_word){word}, sizeof(counted_word));
        ir_map_put(list->context, &list->known, word, strlen(word), entry);
        IR_PUSH(list->context, &list->words, entry);
    }
    entry->count++;
}

const char *join_words(const word_list *list, bool shows_counts) {
    ir_text text = {list->context};
    for (size_t i = 0; i < list->words.count; i++) {
        const counted_word *entry = list->words.items[i];
        ir_write(&text, "%s%s", i == 0 ? "" : ", ", entry->word);
        if (shows_counts && entry->count > 1) {
            ir_write(&text, " (%zu of them)", entry->count);
        }
    }
    return ir_text_string(&text);
}

// Up to the first space at which a line may break: one outside quotes and brackets, which no name
// or count follows.
static int unbroken_length(const char *words) {
    bool is_quoted = false;
    int depth = 0;
    int length = 0;
    for (; words[length] != '\0'; length++) {
        char next = words[length];
        if (is_quoted) {
            length += next == '\\';
            is_quoted = next != '"';
        } else if (next == ' ' && depth == 0 && words[length + 1] != '"' &&
                   words[length + 1] != '(') {
            break;
        } else {
            is_quoted = next == '"';
            depth += (next == '[') - (next == ']');
        }
    }
    return length;
}

void write_wrapped(ir_text *text, const char *words, int indent, int width) {
    for (int column = indent; *words != '\0';) {
        int length = unbroken_length(words);
        if (column > indent && column + 1 + length > width) {
            ir_write(text, "\n%*s", indent, "");
            column = indent;
        }
        ir_write(text, "%s%.*s", column > indent ? " " : "", length, words);
        column += length + (column > indent);
        words += length + (words[length] == ' ');
    }
}
