// wf_as_string(): a routine writes reals, and the other dtypes are composed from strings.
#include <string.h>

#include "frontend/ops/join.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"
#include "runtime/routines/strings/options.h"

enum {
    DEFAULT_PRECISION = 6
};

static void check_options(const wf_tensor *x, const wf_as_string_options *options) {
    bool is_for_floats = options->precision != NULL || options->scientific || options->shortest;
    if (is_for_floats && ir_dtype_is(x->node->dtype, IR_BITS)) {
        FAIL_INVALID(x, "precision, scientific and shortest are not for %s", type_of(x));
    }
    if (options->scientific && options->shortest) {
        FAIL_INVALID(x, "the notation cannot be both scientific and shortest");
    }
    if (options->fill != '\0' && strchr(" +-0#", options->fill) == NULL) {
        FAIL_INVALID(x, "the fill must be ' ', '+', '-', '0' or '#', not byte %d",
                     (unsigned char)options->fill);
    }
    if (options->width < 0) {
        FAIL_INVALID(x, "the width is %d, which is negative", options->width);
    }
}

static const ir_node *text_like(const ir_node *x, const char *text) {
    return ir_broadcast(string_scalar(x->graph, text, strlen(text)), &x->shape);
}

static const ir_node *write_reals(wf_graph *graph, const ir_node *x,
                                  const wf_as_string_options *options) {
    ir_context *context = graph->ir->context;
    int conversion = 'u';
    wf_dtype wide = WF_UINT64;
    if (ir_dtype_is(x->dtype, IR_SIGNED)) {
        conversion = 'd';
        wide = WF_INT64;
    } else if (ir_dtype_is(x->dtype, IR_FLOAT)) {
        conversion = options->scientific ? 'e' : 'f';
        conversion = options->shortest ? 'g' : conversion;
        wide = WF_FLOAT64;
    }
    const ir_size *precision =
        options->precision == NULL
            ? ir_size_constant(context, DEFAULT_PRECISION)
            : resolve_size(graph, WF_SIZE(options->precision), "the precision");
    x = require_at_least(x, precision, 0, "the precision is %Z, which is negative", precision);
    const ir_size *format[RT_FORMAT_OPTION_COUNT] = {
        [RT_FORMAT_CONVERSION] = ir_size_constant(context, conversion),
        [RT_FORMAT_FLAG] = ir_size_constant(context, options->fill),
        [RT_FORMAT_PRECISION] = precision,
        [RT_FORMAT_WIDTH] = ir_size_constant(context, options->width),
    };
    const ir_node *operands[] = {ir_bitcast(ir_cast(x, wide), WF_UINT64),
                                 options_operand(graph->ir, format, IR_COUNT(format))};
    return call_per_string(IR_ROUTINE_FORMAT, operands, &x->shape);
}

static const ir_node *write_complex(wf_graph *graph, const ir_node *x,
                                    const wf_as_string_options *options) {
    const ir_node *parts[] = {
        text_like(x, "("), write_reals(graph, ir_unary(IR_REAL_PART, x), options),
        text_like(x, ","), write_reals(graph, ir_unary(IR_IMAGINARY_PART, x), options),
        text_like(x, ")"),
    };
    return join_elements(parts, IR_COUNT(parts), string_scalar(x->graph, NULL, 0));
}

static const ir_node *pad_strings(const ir_node *x, size_t width, bool pads_right) {
    if (width == 0) {
        return x;
    }
    char *spaces = memset(ir_allocate(x->graph->context, width, 1), ' ', width);
    // What is left of the spaces from each string's length on.
    const ir_node *operands[] = {string_scalar(x->graph, spaces, width), count_bytes(x),
                                 ir_scalar(x->graph, WF_INT64, -1)};
    const ir_node *padding = call_per_string(IR_ROUTINE_SUBSTRING, operands, &x->shape);
    const ir_node *parts[] = {pads_right ? x : padding, pads_right ? padding : x};
    return join_elements(parts, IR_COUNT(parts), string_scalar(x->graph, NULL, 0));
}

static const ir_node *write_elements(wf_graph *graph, const ir_node *x,
                                     const wf_as_string_options *options) {
    if (x->dtype == WF_BOOL) {
        return ir_select(x, text_like(x, "true"), text_like(x, "false"));
    }
    if (x->dtype == WF_STRING) {
        return pad_strings(x, (size_t)options->width, options->fill == '-');
    }
    return (ir_dtype_is(x->dtype, IR_COMPLEX) ? write_complex : write_reals)(graph, x, options);
}

wf_tensor *wf_as_string(wf_tensor *x, const wf_as_string_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    options = options != NULL ? options : &(wf_as_string_options){0};
    check_options(x, options);
    return with_flat_values(x, tensor_new(x->graph, write_elements(x->graph, x->node, options)));
}
