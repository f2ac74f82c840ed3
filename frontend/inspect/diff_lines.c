// Each line has at most one counterpart, so the longest common subsequence is a longest rising one,
// which takes n log n time however much has changed.
#include <string.h>

#include "frontend/inspect/diff.h"

enum {
    CONTEXT_LINES = 3
};

static const size_t NONE = SIZE_MAX;

typedef struct line {
    const char *start;
    size_t length;
    // What tells it from other lines: its text, or for a closing brace that of its opening line.
    const char *identity;
    size_t identity_length;
} line;

typedef IR_ARRAY(line) line_list;

static line_list split_lines(ir_context *context, const char *text) {
    line_list lines = {0};
    line_list openings = {0};
    while (*text != '\0') {
        size_t length = strcspn(text, "\n");
        line next = {text, length, text, length};
        if (text[strspn(text, " ")] == '}' && openings.count > 0) {
            // The opening line as far as its name, which stays when the rest of it changes.
            next.identity = openings.items[--openings.count].start;
            next.identity_length = strcspn(next.identity, ":{");
        } else if (length > 0 && text[length - 1] == '{') {
            IR_PUSH(context, &openings, next);
        }
        IR_PUSH(context, &lines, next);
        text += length + (text[length] == '\n');
    }
    return lines;
}

// For each later line, the position of its counterpart.
static size_t *find_counterparts(ir_context *context, line_list before, line_list after) {
    ir_map known = {0};
    for (size_t i = 0; i < before.count; i++) {
        const line *old = &before.items[i];
        ir_map_put(context, &known, old->identity, old->identity_length, old);
    }
    size_t *counterparts = IR_NEW_ARRAY(context, size_t, after.count);
    for (size_t i = 0; i < after.count; i++) {
        const line *old =
            ir_map_get(&known, after.items[i].identity, after.items[i].identity_length);
        counterparts[i] = old == NULL ? NONE : (size_t)(old - before.items);
    }
    return counterparts;
}

// The same, for only the longest run of counterparts that are in order.
static size_t *keep_rising(ir_context *context, const size_t *counterparts, size_t count) {
    size_t *ends = IR_NEW_ARRAY(context, size_t, count); // of the best run of each length
    size_t *previous = IR_NEW_ARRAY(context, size_t, count);
    size_t *kept = IR_NEW_ARRAY(context, size_t, count);
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        kept[i] = NONE;
        if (counterparts[i] == NONE) {
            continue;
        }
        size_t low = 0;
        for (size_t high = longest; low < high;) {
            size_t middle = low + ((high - low) / 2);
            bool extends = counterparts[ends[middle]] < counterparts[i];
            low = extends ? middle + 1 : low;
            high = extends ? high : middle;
        }
        previous[i] = low == 0 ? NONE : ends[low - 1];
        ends[low] = i;
        longest += low == longest;
    }
    for (size_t i = longest == 0 ? NONE : ends[longest - 1]; i != NONE; i = previous[i]) {
        kept[i] = counterparts[i];
    }
    return kept;
}

typedef struct edit {
    char mark; // ' ', '-' or '+'
    const line *text;
    size_t before; // how many lines of each text precede it
    size_t after;
} edit;

typedef IR_ARRAY(edit) edit_list;

// Ends with one more edit, which only holds the texts' lengths.
static edit_list list_edits(ir_context *context, line_list before, line_list after) {
    const size_t *kept =
        keep_rising(context, find_counterparts(context, before, after), after.count);
    edit_list edits = {0};
    size_t old = 0;
    size_t added = 0;
    for (size_t i = 0; i <= after.count; i++) {
        size_t anchor = i == after.count ? before.count : kept[i];
        if (anchor == NONE) {
            continue;
        }
        for (; old < anchor; old++) {
            IR_PUSH(context, &edits, (edit){'-', &before.items[old], old, added});
        }
        for (; added < i; added++) {
            IR_PUSH(context, &edits, (edit){'+', &after.items[added], old, added});
        }
        IR_PUSH(context, &edits, (edit){' ', i < after.count ? &after.items[i] : NULL, old, added});
        old++;
        added++;
    }
    return edits;
}

static void write_hunk(ir_text *text, const edit *first, const edit *end) {
    ir_write(text, "@@ -%zu,%zu +%zu,%zu @@\n", first->before + 1, end->before - first->before,
             first->after + 1, end->after - first->after);
    for (; first != end; first++) {
        ir_write(text, "%c%.*s\n", first->mark, (int)first->text->length, first->text->start);
    }
}

bool write_text_diff(ir_text *text, const char *heading, const char *before, const char *after) {
    if (strcmp(before, after) == 0) {
        return false;
    }
    ir_context *context = text->context;
    edit_list edits =
        list_edits(context, split_lines(context, before), split_lines(context, after));
    IR_ASSERT(context, edits.items != NULL);
    size_t count = edits.count - 1;
    ir_write(text, "%s", heading);
    for (size_t i = 0; i < count; i++) {
        if (edits.items[i].mark == ' ') {
            continue;
        }
        size_t first = i < CONTEXT_LINES ? 0 : i - CONTEXT_LINES;
        size_t last_change = i;
        for (; i < count && i <= last_change + (2 * (size_t)CONTEXT_LINES) + 1; i++) {
            last_change = edits.items[i].mark == ' ' ? last_change : i;
        }
        size_t end = last_change + CONTEXT_LINES + 1;
        write_hunk(text, &edits.items[first], &edits.items[end < count ? end : count]);
        i = last_change;
    }
    return true;
}
