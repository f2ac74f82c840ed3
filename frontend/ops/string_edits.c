// Operations on each string by itself: its length, its parts and its case.
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"

static const ir_node *call_on_each(ir_routine routine, const ir_node *strings) {
    return call_per_string(routine, &strings, &strings->shape);
}

static wf_tensor *in_place_of(wf_tensor *x, const ir_node *values) {
    return with_flat_values(x, tensor_new(x->graph, values));
}

static bool counts_characters(const wf_tensor *x, const wf_string_unit_options *options) {
    wf_string_unit unit = options != NULL ? options->unit : WF_UNIT_BYTE;
    if (unit != WF_UNIT_BYTE && unit != WF_UNIT_UTF8_CHAR) {
        FAIL_INVALID(x, "%d is not a unit", (int)unit);
    }
    return unit == WF_UNIT_UTF8_CHAR;
}

wf_tensor *wf_string_length(wf_tensor *x, const wf_string_unit_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_dtype(x, IR_STRING);
    const ir_node *lengths = call_on_each(
        counts_characters(x, options) ? IR_ROUTINE_COUNT_CHARACTERS : IR_ROUTINE_COUNT_BYTES,
        x->node);
    lengths = ir_check(ir_binary(IR_LESS_EQUAL, lengths, ir_splat_like(lengths, INT32_MAX)),
                       lengths, "string {} has length {}, which an int32 cannot hold", NULL);
    return in_place_of(x, ir_cast(lengths, WF_INT32));
}

// Parts -----------------------------------------------------------------------------------------

static const char outside[] = "substring {} starts at {}, which is outside its string";

static const ir_node *substring(const ir_node *strings, const ir_node *starts,
                                const ir_node *lengths) {
    return call_per_string(IR_ROUTINE_SUBSTRING, (const ir_node *[]){strings, starts, lengths},
                           &strings->shape);
}

static const ir_node *find_character(const ir_node *strings, const ir_node *positions) {
    return call_per_string(IR_ROUTINE_FIND_CHARACTER, (const ir_node *[]){strings, positions},
                           &strings->shape);
}

// In these two, the positions have the shape of the strings. So do the lengths, or there is one.
static const ir_node *take_bytes(const ir_node *strings, const ir_node *positions,
                                 const ir_node *lengths) {
    const ir_node *sizes = count_bytes(strings);
    const ir_node *from_start =
        ir_select(ir_is_not_negative(positions), positions, ir_binary(IR_ADD, positions, sizes));
    const ir_node *is_inside = ir_binary(IR_AND, ir_is_not_negative(from_start),
                                         ir_binary(IR_LESS_EQUAL, from_start, sizes));
    return substring(strings, ir_check(is_inside, positions, outside, NULL), lengths);
}

static const ir_node *take_characters(const ir_node *strings, const ir_node *positions,
                                      const ir_node *lengths) {
    const ir_node *has_direction =
        ir_binary(IR_OR, ir_is_not_negative(positions),
                  ir_broadcast(ir_is_not_negative(lengths), &strings->shape));
    const ir_node *starts = find_character(strings, positions);
    positions = ir_check(ir_is_not_negative(starts), positions, outside, NULL);
    positions =
        ir_check(has_direction, positions,
                 "substring {} starts at character {}, so its length cannot be negative", NULL);
    // Reading the checked positions keeps their checks.
    const ir_node *zeros = ir_splat_like(positions, 0);
    starts = ir_select(ir_binary(IR_EQUAL, positions, zeros), zeros, starts);
    const ir_node *rest = substring(strings, starts, ir_scalar(strings->graph, WF_INT64, -1));
    // A length past the end is not found, and that -1 takes all the rest.
    const ir_node *ends =
        find_character(rest, ir_binary(IR_MAXIMUM, lengths, ir_splat_like(lengths, 0)));
    return substring(rest, ir_scalar(strings->graph, WF_INT64, 0), ends);
}

static const ir_node *units_operand(const wf_tensor *x, wf_tensor *units, const char *what) {
    expect_kind(units, WF_DENSE, what);
    if (x->ragged != NULL) {
        expect_rank(units, 0, what);
    }
    return ir_cast(index_operand(units, what), WF_INT64);
}

wf_tensor *wf_substr(wf_tensor *x, wf_tensor *position, wf_tensor *length,
                     const wf_string_unit_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x, position, length);
    expect_dtype(x, IR_STRING);
    position = tensor_new(x->graph, units_operand(x, position, "the position"));
    length = tensor_new(x->graph, units_operand(x, length, "the length"));
    wf_tensor *strings = flat_values(x);
    const ir_node *lengths = length->node;
    broadcast_together(&position, &length);
    broadcast_together(&strings, &position);
    broadcast_together(&strings, &length);
    lengths = lengths->shape.rank == 0 ? lengths : length->node;
    const ir_node *positions = ir_reshape(position->node, &strings->node->shape);
    return in_place_of(x, (counts_characters(x, options) ? take_characters : take_bytes)(
                              strings->node, positions, lengths));
}

wf_tensor *wf_string_strip(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    expect_dtype(x, IR_STRING);
    return in_place_of(x, call_on_each(IR_ROUTINE_STRIP, x->node));
}

// Case ------------------------------------------------------------------------------------------

static wf_tensor *map_case(wf_tensor *x, ir_routine ascii, ir_routine utf8,
                           const wf_case_options *options) {
    expect_dtype(x, IR_STRING);
    return in_place_of(x, call_on_each(options != NULL && options->utf8 ? utf8 : ascii, x->node));
}

wf_tensor *wf_string_lower(wf_tensor *x, const wf_case_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return map_case(x, IR_ROUTINE_LOWER_ASCII, IR_ROUTINE_LOWER_UTF8, options);
}

wf_tensor *wf_string_upper(wf_tensor *x, const wf_case_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return map_case(x, IR_ROUTINE_UPPER_ASCII, IR_ROUTINE_UPPER_UTF8, options);
}
