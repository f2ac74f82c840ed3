// Python's indexing, from masks and from text.
#include <string.h>

#include "frontend/builder.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

// What stands between two commas of an index.
typedef struct index_entry {
    enum {
        ENTRY_RANGE,
        ENTRY_SINGLE,
        ENTRY_NEW_AXIS,
        ENTRY_ELLIPSIS
    } kind;
    const ir_size *begin; // NULL if it is left out, as is `end`
    const ir_size *end;
    const ir_size *stride;
} index_entry;

typedef IR_ARRAY(index_entry) index_entries;

// No axis is this long, so a bound beyond it means the same as this one, and sums cannot overflow.
static const int64_t farthest_bound = INT64_MAX / 4;

static const ir_size *limited(const ir_size *size) {
    if (size->range.low >= -farthest_bound && !ir_size_is_constant(size, NULL)) {
        return size;
    }
    size = ir_size_maximum(size, ir_size_constant(size->context, -farthest_bound));
    return ir_size_minimum(size, ir_size_constant(size->context, farthest_bound));
}

// A negative index counts from the end.
static const ir_size *from_start(const ir_size *index, const ir_size *size) {
    index = limited(index);
    const ir_size *is_negative = ir_size_less(index, ir_size_constant(size->context, 0));
    return ir_size_add(index, ir_size_multiply(is_negative, size));
}

// Each bound is clamped only on the side where it could add elements. That gives x[1:] and x[:-1]
// the same symbolic size, and a range that starts outside the axis is empty.
static const ir_node *take_range(const ir_node *x, int axis, const index_entry *entry) {
    ir_context *context = x->graph->context;
    const ir_size *size = x->shape.sizes[axis];
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *last = ir_size_offset(size, -1);
    const ir_size *before_first = ir_size_constant(context, -1);
    const ir_size *stride = limited(entry->stride);
    const ir_size *forwards = ir_size_less(before_first, stride);
    const ir_size *begin = ir_size_select(forwards, zero, last);
    const ir_size *end = ir_size_select(forwards, size, before_first);
    if (entry->begin != NULL) {
        const ir_size *asked = from_start(entry->begin, size);
        begin =
            ir_size_select(forwards, ir_size_maximum(asked, zero), ir_size_minimum(asked, last));
    }
    if (entry->end != NULL) {
        const ir_size *asked = from_start(entry->end, size);
        end = ir_size_select(forwards, ir_size_minimum(asked, size),
                             ir_size_maximum(asked, before_first));
    }
    const ir_size *direction = size_direction(stride);
    const ir_size *distance = ir_size_multiply(stride, direction);
    const ir_size *span = ir_size_multiply(ir_size_subtract(end, begin), direction);
    x = require_at_least(x, distance, 1, "a stride is 0");
    return ir_slice_axis(x, axis, begin, steps_to_cover(span, distance), stride);
}

static const ir_node *require_forwards(const ir_node *x, const index_entry *entry) {
    return require_at_least(x, entry->stride, 1, "a single index cannot have the stride %Z",
                            entry->stride);
}

static const ir_node *take_single(const ir_node *x, int axis, const index_entry *entry,
                                  const wf_tensor *tensor) {
    // Only a dense tensor's type can show the sizes of a run.
    bool is_dense = tensor->ragged == NULL;
    const char *outside = is_dense ? "index %Z is out of range for an axis of size %Z, in %T"
                                   : "index %Z is out of range for an axis of size %Z";
    const ir_node *whole = tensor->node;
    const ir_size *size = x->shape.sizes[axis];
    const ir_size *index = from_start(entry->begin, size);
    x = require_at_least(require_forwards(x, entry), index, 0, outside, entry->begin, size, whole);
    x = require_at_most(x, index, ir_size_offset(size, -1), outside, entry->begin, size, whole);
    x = ir_slice_axis(x, axis, index, ir_size_constant(size->context, 1), NULL);
    return ir_remove_axis(x, axis);
}

// The same for ragged axes ---------------------------------------------------------------------

static wf_tensor *from_row_starts(const ir_size *index, wf_tensor *lengths) {
    wf_tensor *value = size_tensor(lengths->graph, WF_INT64, limited(index));
    return wf_where(wf_less(value, number(value, 0)), wf_add(value, lengths), value);
}

static wf_tensor *take_range_of_rows(wf_tensor *x, int axis, const index_entry *entry) {
    wf_graph *graph = x->graph;
    if (entry->begin == NULL && entry->end == NULL && ir_size_is(entry->stride, 1)) {
        return x;
    }
    const ir_size *stride = limited(entry->stride);
    const ir_size *distance = ir_size_multiply(stride, size_direction(stride));
    const ir_node *old_lengths = row_lengths(describe_axis(x, axis).splits);
    wf_tensor *lengths =
        tensor_new(graph, require_at_least(old_lengths, distance, 1, "a stride is 0"));
    wf_tensor *step = size_tensor(graph, WF_INT64, stride);
    wf_tensor *forwards = wf_greater(step, number(x, 0));
    // Going backwards, a bound is from -1 to the last position.
    wf_tensor *low = wf_subtract(wf_to_int64(forwards), number(x, 1));
    wf_tensor *high = wf_add(lengths, low);
    wf_tensor *begin = entry->begin == NULL
                           ? wf_where(forwards, low, high)
                           : wf_clip_by_value(from_row_starts(entry->begin, lengths), low, high);
    wf_tensor *end = entry->end == NULL
                         ? wf_where(forwards, high, low)
                         : wf_clip_by_value(from_row_starts(entry->end, lengths), low, high);
    wf_tensor *counts = wf_relu(wf_negative(wf_floordiv(wf_subtract(begin, end), step)));
    const ir_node *splits = splits_of_lengths(counts->node);
    const ir_size *total = last_split(graph, splits);
    wf_tensor *steps = wf_multiply(tensor_new(graph, positions_in_rows(splits, total)), step);
    return take_within_rows(
        x, axis, splits,
        ir_binary(IR_ADD, repeat_for_rows(begin->node, splits, total), steps->node));
}

static wf_tensor *take_one_of_rows(wf_tensor *x, int axis, const index_entry *entry) {
    const ir_node *lengths = require_forwards(row_lengths(describe_axis(x, axis).splits), entry);
    const ir_node *positions = from_row_starts(entry->begin, tensor_new(x->graph, lengths))->node;
    const ir_node *is_inside =
        ir_binary(IR_LESS, ir_cast(positions, WF_UINT64), ir_cast(lengths, WF_UINT64));
    positions = ir_check(is_inside, positions, "row {}{_} is too short for index {}", entry->begin);
    return pick_from_rows(x, axis, tensor_new(x->graph, positions));
}

// Whole indices ---------------------------------------------------------------------------------

// The number of axes that an ellipsis stands for.
static int unindexed_axes(const wf_tensor *x, const index_entries *entries) {
    size_t ellipses = 0;
    size_t indexed = 0;
    for (size_t i = 0; i < entries->count; i++) {
        ellipses += entries->items[i].kind == ENTRY_ELLIPSIS;
        indexed += entries->items[i].kind == ENTRY_RANGE || entries->items[i].kind == ENTRY_SINGLE;
    }
    if (ellipses > 1) {
        FAIL_INVALID(x, "an index can have only one ellipsis");
    }
    if (indexed > (size_t)wf_tensor_rank(x)) {
        FAIL_INVALID(x, "%zu indices are too many for %s", indexed, type_of(x));
    }
    return wf_tensor_rank(x) - (int)indexed;
}

static wf_tensor *apply_entry(wf_tensor *x, int axis, const index_entry *entry,
                              const wf_tensor *whole) {
    bool is_range = entry->kind == ENTRY_RANGE;
    if (axis_size(x, axis) == NULL) {
        return is_range ? take_range_of_rows(x, axis, entry) : take_one_of_rows(x, axis, entry);
    }
    axis_view view = view_axis(x, axis);
    return apply_view(&view, is_range ? take_range(view.node, view.axis, entry)
                                      : take_single(view.node, view.axis, entry, whole));
}

static wf_tensor *apply_index(wf_tensor *x, const index_entries *entries) {
    int skipped = unindexed_axes(x, entries);
    wf_tensor *result = wf_identity(x);
    // New axes come last, so that no step has more axes than x or the result.
    IR_ARRAY(int) new_axes = {0};
    int axis = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const index_entry *entry = &entries->items[i];
        if (entry->kind == ENTRY_NEW_AXIS) {
            int position = axis + (int)new_axes.count;
            IR_PUSH(context_of(x), &new_axes, position);
        } else if (entry->kind == ENTRY_ELLIPSIS) {
            axis += skipped;
        } else {
            result = apply_entry(result, axis, entry, x);
            axis += entry->kind == ENTRY_RANGE;
        }
    }
    for (size_t i = 0; i < new_axes.count; i++) {
        result = insert_unit_axis(result, new_axes.items[i]);
    }
    return result;
}

// Masks -----------------------------------------------------------------------------------------

static bool has_bit(uint32_t mask, size_t bit) {
    return bit < 32 && ((mask >> bit) & 1) != 0;
}

// Where bits of several masks are set, TensorFlow heeds them in this order.
static index_entry apply_masks(index_entry entry, const wf_strided_slice_options *masks, size_t i) {
    if (has_bit(masks->ellipsis_mask, i)) {
        entry.kind = ENTRY_ELLIPSIS;
    } else if (has_bit(masks->new_axis_mask, i)) {
        entry.kind = ENTRY_NEW_AXIS;
    } else if (has_bit(masks->shrink_axis_mask, i)) {
        entry.kind = ENTRY_SINGLE;
    } else {
        entry.begin = has_bit(masks->begin_mask, i) ? NULL : entry.begin;
        entry.end = has_bit(masks->end_mask, i) ? NULL : entry.end;
    }
    return entry;
}

wf_tensor *wf_strided_slice(wf_tensor *x, wf_sizes begin, wf_sizes end, wf_sizes strides,
                            const wf_strided_slice_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    options = options != NULL ? options : &(wf_strided_slice_options){0};
    size_vector begins = resolve_sizes(x->graph, &begin, "begin");
    size_vector ends = resolve_sizes(x->graph, &end, "end");
    size_vector steps = resolve_sizes(x->graph, &strides, "the strides");
    if (ends.count != begins.count || steps.count != begins.count) {
        FAIL_INVALID(x, "begin, end and strides must have one length, not %zu, %zu and %zu",
                     begins.count, ends.count, steps.count);
    }
    index_entries entries = {0};
    for (size_t i = 0; i < begins.count; i++) {
        index_entry range = {ENTRY_RANGE, begins.items[i], ends.items[i], steps.items[i]};
        IR_PUSH(context_of(x), &entries, apply_masks(range, options, i));
    }
    return apply_index(x, &entries);
}

// Text ------------------------------------------------------------------------------------------

typedef struct index_parser {
    ir_context *context;
    const char *text;
    const char *next;
} index_parser;

static _Noreturn void fail_to_parse(const index_parser *parser) {
    ir_fail(parser->context, WF_INVALID_ARGUMENT, "cannot read the index \"%s\" at character %td",
            parser->text, parser->next - parser->text + 1);
}

// Skips spaces, and then the token if it is next.
static bool accept(index_parser *parser, const char *token) {
    parser->next += strspn(parser->next, " \t");
    bool is_next = strncmp(parser->next, token, strlen(token)) == 0;
    parser->next += is_next ? strlen(token) : 0;
    return is_next;
}

// Returns NULL if no number is next.
static const ir_size *parse_number(index_parser *parser) {
    bool is_negative = accept(parser, "-");
    size_t digits = strspn(parser->next, "0123456789");
    if (digits == 0 && is_negative) {
        fail_to_parse(parser);
    }
    int64_t value = 0;
    for (size_t i = 0; i < digits; i++) {
        int digit = *parser->next++ - '0';
        value = value > farthest_bound / 10 ? farthest_bound : (value * 10) + digit;
    }
    return digits == 0 ? NULL : ir_size_constant(parser->context, is_negative ? -value : value);
}

static index_entry parse_entry(index_parser *parser) {
    if (accept(parser, "...")) {
        return (index_entry){ENTRY_ELLIPSIS};
    }
    if (accept(parser, "None") || accept(parser, "newaxis")) {
        return (index_entry){ENTRY_NEW_AXIS};
    }
    index_entry entry = {ENTRY_SINGLE, parse_number(parser)};
    if (accept(parser, ":")) {
        entry.kind = ENTRY_RANGE;
        entry.end = parse_number(parser);
        entry.stride = accept(parser, ":") ? parse_number(parser) : NULL;
    } else if (entry.begin == NULL) {
        fail_to_parse(parser);
    }
    entry.stride = entry.stride != NULL ? entry.stride : ir_size_constant(parser->context, 1);
    return entry;
}

wf_tensor *wf_index(wf_tensor *x, const char *index) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    if (index == NULL) {
        FAIL_INVALID(x, "the index is NULL");
    }
    index_parser parser = {context_of(x), index, index};
    index_entries entries = {0};
    do {
        IR_PUSH(parser.context, &entries, parse_entry(&parser));
    } while (accept(&parser, ","));
    if (*parser.next != '\0') {
        fail_to_parse(&parser);
    }
    return apply_index(x, &entries);
}
