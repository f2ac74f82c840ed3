// Validates the ways to say where rows start. Each result is in memory, so that every element is
// checked once and before any is used, however few of them a reader needs.
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "ir/build.h"

// Whether each split equals `expected`, or is anywhere but at `position`.
static const ir_node *holds_at(const ir_node *splits, const ir_size *position,
                               const ir_size *expected) {
    const ir_node *positions = ir_iota(splits->graph, WF_INT64, splits->shape.sizes[0]);
    const ir_node *is_there = ir_binary(IR_EQUAL, positions, splat_size(positions, position));
    return ir_binary(IR_EQUAL, splits, ir_select(is_there, splat_size(splits, expected), splits));
}

static const ir_node *is_at_most(const ir_node *x, const ir_size *bound) {
    return ir_binary(IR_LESS_EQUAL, x, splat_size(x, bound));
}

static const ir_node *rises(const ir_node *x) {
    return ir_binary(IR_LESS_EQUAL, previous_elements(x), x);
}

static const ir_node *check_each(const ir_node *ok, const ir_node *x, const char *what,
                                 const char *fault, const ir_size *bound) {
    return ir_check(ok, x, ir_format(x->graph->context, "%s {} is {}, %s", what, fault), bound);
}

const ir_node *check_splits_within(const ir_node *splits, const ir_size *count, const char *what,
                                   unsigned freedoms) {
    const ir_size *zero = ir_size_constant(splits->graph->context, 0);
    splits =
        require_at_least(ir_cast(splits, WF_INT64), splits->shape.sizes[0], 1,
                         "there is no %s, but there must be one more than there are rows", what);
    const ir_node *checked =
        (freedoms & SPLITS_MAY_START_LATE) != 0
            ? check_each(ir_is_not_negative(splits), splits, what, "which is negative", NULL)
            : check_each(holds_at(splits, zero, zero), splits, what, "but the first must be 0",
                         NULL);
    checked = check_each(rises(splits), checked, what, "which is less than the one before", NULL);
    if (count != NULL && (freedoms & SPLITS_MAY_END_EARLY) != 0) {
        checked = check_each(is_at_most(splits, count), checked, what,
                             "which is past the end of the {} values", count);
    } else if (count != NULL) {
        checked = check_each(holds_at(splits, row_count(splits), count), checked, what,
                             "but the last must be the number of values, {}", count);
    }
    return ir_unary(IR_PACK, checked);
}

const ir_node *check_splits(const ir_node *splits, const ir_size *count, const char *what) {
    return check_splits_within(splits, count, what, 0);
}

const ir_node *check_lengths(const ir_node *lengths, const ir_size *count) {
    lengths = check_not_negative(ir_cast(lengths, WF_INT64), "row length {}");
    // A negative length must not be reported as a wrong sum too.
    const ir_node *splits =
        splits_of_lengths(ir_binary(IR_MAXIMUM, lengths, ir_splat_like(lengths, 0)));
    // The first sum to overflow is negative.
    const ir_node *checked =
        ir_check(ir_is_not_negative(splits), splits,
                 "the lengths of the rows before row {} add up to 2^63 or more", NULL);
    if (count != NULL) {
        checked = ir_check(holds_at(splits, row_count(splits), count), checked,
                           "{_}the row lengths add up to {}, but there are {} values", count);
    }
    return ir_unary(IR_PACK, checked);
}

const ir_node *check_row_ids(const ir_node *ids, const ir_size *rows) {
    const ir_node *checked = check_not_negative(ids, "row id {}");
    if (rows != NULL) {
        checked = require_at_least(checked, rows, 0, "there cannot be %Z rows", rows);
        checked =
            check_each(index_is_below(ids, rows), checked, "row id", "but there are {} rows", rows);
    }
    checked = check_each(rises(ids), checked, "row id", "which is less than the one before", NULL);
    return splits_of_ids(checked, rows != NULL ? rows : rows_to_hold(checked));
}
