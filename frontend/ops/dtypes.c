// Checks on operands' dtypes and ranks, and weak scalars, which take the dtype of their neighbours.
#include <math.h>

#include "frontend/builder.h"
#include "ir/build.h"
#include "ir/print.h"

void expect_known_dtype(ir_context *context, wf_dtype dtype) {
    if (!ir_dtype_is(dtype, IR_ANY_DTYPE)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%d is not a dtype", (int)dtype);
    }
}

void expect_dtype(const wf_tensor *tensor, unsigned classes) {
    static const struct {
        unsigned classes;
        const char *name;
    } names[] = {{IR_BOOLEAN, "bools"},
                 {IR_INTEGER, "integers"},
                 {IR_FLOAT, "floats"},
                 {IR_COMPLEX, "complex numbers"},
                 {IR_STRING, "strings"}};
    if (ir_dtype_is(tensor->node->dtype, classes)) {
        return;
    }
    ir_text text = {context_of(tensor)};
    const char *separator = "";
    for (size_t i = 0; i < IR_COUNT(names); i++) {
        if ((classes & names[i].classes) != 0) {
            ir_write(&text, "%s%s", separator, names[i].name);
            separator = " or ";
        }
    }
    FAIL_INVALID(tensor, "expected %s, not %s", ir_text_string(&text), type_of(tensor));
}

void expect_rank(const wf_tensor *tensor, int rank, const char *what) {
    if (wf_tensor_rank(tensor) != rank) {
        FAIL_INVALID(tensor, "%s must have rank %d, but is %s", what, rank, type_of(tensor));
    }
}

void expect_rank_at_least(const wf_tensor *tensor, int rank, const char *what) {
    if (wf_tensor_rank(tensor) < rank) {
        FAIL_INVALID(tensor, "%s must have rank %d or more, but is %s", what, rank,
                     type_of(tensor));
    }
}

// Whether the weak scalar is exactly a value of an integer or bool dtype.
static bool fits(const weak_scalar *weak, wf_dtype dtype) {
    if (weak->kind == WEAK_INTEGER) {
        uint64_t bits = ir_bits_from_integer(dtype, weak->integer);
        return ir_bits_to_integer(dtype, bits) == weak->integer &&
               (weak->integer >= 0 || ir_dtype_is(dtype, IR_SIGNED));
    }
    // One more than the highest value is a power of two, which a double holds exactly.
    double lowest = ir_bits_to_double(dtype, ir_bits_lowest(dtype));
    double limit = ir_bits_to_double(dtype, ir_bits_highest(dtype)) + 1;
    return weak->real == trunc(weak->real) && weak->real >= lowest && weak->real < limit;
}

static uint64_t weak_bits(const weak_scalar *weak, wf_dtype dtype) {
    return weak->kind == WEAK_INTEGER ? ir_bits_from_integer(dtype, weak->integer)
                                      : ir_bits_from_double(dtype, weak->real);
}

static const ir_node *weak_node(wf_graph *graph, const weak_scalar *weak, wf_dtype dtype) {
    return ir_scalar(graph->ir, dtype, weak_bits(weak, ir_dtype_part(dtype)));
}

static wf_tensor *weak_tensor(wf_graph *graph, weak_scalar weak, wf_dtype dtype) {
    wf_tensor *tensor = tensor_new(graph, weak_node(graph, &weak, dtype));
    tensor->weak = weak;
    return tensor;
}

wf_tensor *wf_scalar(wf_graph *graph, double value) {
    BEGIN_OP_IN(graph);
    return weak_tensor(graph, (weak_scalar){WEAK_FLOAT, .real = value}, WF_FLOAT32);
}

wf_tensor *wf_scalar_int(wf_graph *graph, int64_t value) {
    BEGIN_OP_IN(graph);
    weak_scalar weak = {WEAK_INTEGER, .integer = value};
    return weak_tensor(graph, weak, fits(&weak, WF_INT32) ? WF_INT32 : WF_INT64);
}

wf_tensor *number(const wf_tensor *neighbour, double value) {
    return wf_scalar(neighbour->graph, value);
}

wf_tensor *with_dtype(wf_tensor *tensor, wf_dtype dtype) {
    const weak_scalar *weak = &tensor->weak;
    if (weak->kind == WEAK_NONE) {
        if (tensor->node->dtype != dtype) {
            FAIL_INVALID(tensor, "expected %s, not %s", wf_dtype_name(dtype), type_of(tensor));
        }
        return tensor;
    }
    if (dtype == WF_STRING) {
        FAIL_INVALID(tensor, "strings cannot be combined with numbers");
    }
    if (ir_dtype_is(dtype, IR_BITS) && !fits(weak, dtype)) {
        wf_dtype exact = weak->kind == WEAK_INTEGER ? WF_INT64 : WF_FLOAT64;
        ir_text value = {context_of(tensor)};
        ir_print_scalar(&value, exact, weak_bits(weak, exact));
        FAIL_INVALID(tensor, "the scalar %s does not fit %s", ir_text_string(&value),
                     wf_dtype_name(dtype));
    }
    return tensor_new(tensor->graph, weak_node(tensor->graph, weak, dtype));
}

wf_dtype common_dtype(wf_list operands) {
    const wf_tensor *strong = NULL;
    wf_dtype among_weak = WF_INT32;
    for (size_t i = 0; i < operands.count; i++) {
        const wf_tensor *operand = operands.items[i];
        if (operand->weak.kind != WEAK_NONE) {
            bool is_wider = among_weak == WF_INT32 || operand->weak.kind == WEAK_FLOAT;
            among_weak = is_wider ? operand->node->dtype : among_weak;
        } else if (strong == NULL) {
            strong = operand;
        } else if (operand->node->dtype != strong->node->dtype) {
            FAIL_INVALID(operand, "dtypes differ: %s and %s", type_of(strong), type_of(operand));
        }
    }
    return strong != NULL ? strong->node->dtype : among_weak;
}

void match_dtypes(wf_tensor **x, wf_tensor **y, unsigned classes) {
    wf_dtype dtype = common_dtype(OPERANDS(*x, *y));
    *x = with_dtype(*x, dtype);
    *y = with_dtype(*y, dtype);
    expect_dtype(*x, classes);
}

const ir_node *optional_scalar(wf_graph *graph, wf_tensor *value, wf_dtype dtype,
                               const char *what) {
    if (value == NULL) {
        return ir_scalar(graph->ir, dtype, 0);
    }
    tensor_check(graph, value);
    expect_rank(value, 0, what);
    return with_dtype(value, dtype)->node;
}
