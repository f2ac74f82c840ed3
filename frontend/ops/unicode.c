// Decoding counts each string's characters, makes their total a size, and then fills the rows.
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"
#include "runtime/routines/strings/options.h"

static const struct {
    rt_encoding number;
    const char *name;
} encodings[] = {
    [WF_UTF8] = {RT_UTF8, "UTF-8"},
    [WF_UTF16_BE] = {RT_UTF16_BE, "UTF-16-BE"},
    [WF_UTF32_BE] = {RT_UTF32_BE, "UTF-32-BE"},
};

// Options that have been checked.
typedef struct coding {
    ir_graph *graph;
    wf_unicode_options given;
    const ir_size *replacement;
} coding;

// The values gain the conditions on the options.
static coding resolve_coding(wf_tensor *x, const wf_unicode_options *options,
                             const ir_node **values) {
    static const char no_code_point[] = "the replacement character is %Z, which is no code point";
    coding how = {x->graph->ir, options != NULL ? *options : (wf_unicode_options){0}};
    if ((unsigned)how.given.encoding >= IR_COUNT(encodings)) {
        FAIL_INVALID(x, "%d is not an encoding", (int)how.given.encoding);
    }
    if ((unsigned)how.given.errors > WF_ERRORS_STRICT) {
        FAIL_INVALID(x, "%d is not a way to handle errors", (int)how.given.errors);
    }
    wf_tensor *asked = how.given.replacement_char;
    const ir_size *code =
        resolve_size(x->graph, asked != NULL ? WF_SIZE(asked) : WF_SIZE(RT_REPLACEMENT_CHARACTER),
                     "the replacement character");
    *values = require_at_least(*values, code, 0, no_code_point, code);
    *values = require_at_most(*values, code, ir_size_constant(context_of(x), RT_LAST_CODE_POINT),
                              no_code_point, code);
    how.replacement = code;
    return how;
}

static const ir_node *coding_operand(const coding *how, bool replaces_controls) {
    ir_context *context = how->graph->context;
    const ir_size *options[RT_UNICODE_OPTION_COUNT] = {
        [RT_UNICODE_ENCODING] = ir_size_constant(context, encodings[how->given.encoding].number),
        [RT_UNICODE_REPLACEMENT] = how->given.errors == WF_ERRORS_IGNORE
                                       ? ir_size_constant(context, -1)
                                       : how->replacement,
        [RT_UNICODE_REPLACES_CONTROLS] = ir_size_constant(context, replaces_controls),
    };
    return options_operand(how->graph, options, IR_COUNT(options));
}

// Encoding --------------------------------------------------------------------------------------

static const ir_node *encode_rows(const coding *how, const ir_node *codes, const ir_node *splits,
                                  const ir_shape *shape) {
    return call_per_string(IR_ROUTINE_ENCODE,
                           (const ir_node *[]){codes, splits, coding_operand(how, false)}, shape);
}

// Each of the codes from `first` to `last`, which wraps around if it is less.
static const ir_node *is_between(const ir_node *codes, uint32_t first, uint32_t last) {
    return ir_binary(IR_LESS_EQUAL, ir_binary(IR_SUBTRACT, codes, ir_splat_like(codes, first)),
                     ir_splat_like(codes, last - first));
}

// A code point that is neither a surrogate, nor U+FDD0 to U+FDEF, nor one of a plane's last two.
static const ir_node *is_character(const ir_node *codes) {
    codes = ir_bitcast(codes, WF_UINT32);
    const ir_node *in_plane = ir_binary(IR_AND, codes, ir_splat_like(codes, 0xffff));
    const ir_node *ok = ir_binary(IR_AND, is_between(codes, 0, RT_LAST_CODE_POINT),
                                  is_between(in_plane, 0, 0xfffd));
    ok = ir_binary(IR_AND, ok, is_between(codes, 0xe000, 0xd7ff));
    return ir_binary(IR_AND, ok, is_between(codes, 0xfdf0, 0xfdcf));
}

wf_tensor *wf_unicode_encode(wf_tensor *x, const wf_unicode_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    if (x->node->dtype != WF_INT32 || wf_tensor_rank(x) == 0) {
        FAIL_INVALID(x, "the code points must be int32 with at least one axis, not %s", type_of(x));
    }
    const ir_node *codes = x->node;
    coding how = resolve_coding(x, options, &codes);
    if (how.given.replace_control_characters) {
        FAIL_INVALID(x, "control characters can only be replaced when decoding");
    }
    if (how.given.errors == WF_ERRORS_STRICT) {
        codes = ir_check(is_character(codes), codes,
                         "code point {} is {}, which is not a Unicode character", NULL);
    } else if (how.given.errors == WF_ERRORS_REPLACE) {
        codes = ir_select(is_character(codes), codes, splat_size(codes, how.replacement));
    }
    ragged_layout layout = layout_of(x);
    int last = codes->shape.rank - 1;
    ir_shape shape = ir_shape_remove(&codes->shape, last);
    const ir_node *splits = NULL;
    if (last == 0 && layout.count > 0) {
        splits = layout.axes[--layout.count].splits;
        shape = (ir_shape){1, {row_count(splits)}};
    } else {
        const ir_size *rows = ir_shape_count(context_of(x), &shape);
        splits = uniform_axis(how.graph, rows, codes->shape.sizes[last]).splits;
    }
    return ragged_new(x->graph, encode_rows(&how, codes, splits, &shape), &layout);
}

// Decoding --------------------------------------------------------------------------------------

typedef struct counted_text {
    coding how;
    wf_tensor *x;
    const ir_node *options;
    const ir_node *strings; // a vector
    const ir_node *splits;
    const ir_size *total;
} counted_text;

static const ir_node *check_valid(const coding *how, const ir_node *strings) {
    const ir_node *broken =
        call_per_string(IR_ROUTINE_COUNT_BROKEN,
                        (const ir_node *[]){coding_operand(how, false), strings}, &strings->shape);
    return check_strings(ir_binary(IR_EQUAL, broken, ir_splat_like(broken, 0)), strings,
                         ir_format(how->graph->context, "string {} is {}, which is not valid %s",
                                   encodings[how->given.encoding].name),
                         strings);
}

static counted_text count_characters(wf_tensor *x, const wf_unicode_options *options) {
    expect_dtype(x, IR_STRING);
    const ir_node *strings = x->node;
    counted_text text = {resolve_coding(x, options, &strings), x};
    if (text.how.given.errors == WF_ERRORS_STRICT) {
        strings = check_valid(&text.how, strings);
    }
    text.options = coding_operand(&text.how, text.how.given.replace_control_characters);
    text.strings = merge_axes(strings, 0, strings->shape.rank);
    text.splits = splits_of_lengths(ir_call_with(
        IR_ROUTINE_COUNT_DECODED, (const ir_node *[]){text.options, text.strings}, NULL));
    const ir_node *end = ir_slice_axis(text.splits, 0, row_count(text.splits),
                                       ir_size_constant(context_of(x), 1), NULL);
    text.total = count_as_size(tensor_new(x->graph, end), NULL);
    return text;
}

// `replacement` is only for the routine that gives views.
static wf_tensor *fill_rows(const counted_text *text, ir_routine routine,
                            const ir_node *replacement) {
    const ir_node *operands[] = {text->options, text->strings, text->splits, replacement};
    wf_tensor *values = tensor_new(text->x->graph, ir_call_with(routine, operands, text->total));
    int rank = wf_tensor_rank(text->x);
    return rank == 0 ? values
                     : with_flat_values(with_ragged_rank(text->x, rank - 1),
                                        ragged_from_splits(values, text->splits));
}

wf_tensor *wf_unicode_decode(wf_tensor *x, const wf_unicode_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    counted_text text = count_characters(x, options);
    return fill_rows(&text, IR_ROUTINE_DECODE, NULL);
}

wf_codes_and_offsets wf_unicode_decode_with_offsets(wf_tensor *x,
                                                    const wf_unicode_options *options) {
    BEGIN_ANY_OP(ACCEPT_RAGGED, ((wf_codes_and_offsets){call_failure(&call), call_failure(&call)}),
                 NULL, OPERANDS(x));
    counted_text text = count_characters(x, options);
    return (wf_codes_and_offsets){fill_rows(&text, IR_ROUTINE_DECODE, NULL),
                                  fill_rows(&text, IR_ROUTINE_DECODE_OFFSETS, NULL)};
}

wf_tensor *wf_unicode_split(wf_tensor *x, const wf_unicode_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    counted_text text = count_characters(x, options);
    ir_graph *graph = x->graph->ir;
    const ir_size *one = ir_size_constant(graph->context, 1);
    const ir_node *replacement =
        encode_rows(&text.how, ir_size_scalar(graph, WF_INT32, text.how.replacement),
                    uniform_axis(graph, one, one).splits, &(ir_shape){1, {one}});
    return fill_rows(&text, IR_ROUTINE_DECODE_VIEWS, replacement);
}
