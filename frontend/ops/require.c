// Conditions on sizes, with messages that show the sizes whenever they turn out to be known.
#include <stdarg.h>

#include "frontend/builder.h"
#include "ir/build.h"
#include "ir/condition.h"

// A cause with a "{}" for each size that is not a constant. It is only written when needed, as most
// conditions are plainly true.
typedef struct message {
    const char *format;
    va_list arguments;
    ir_text text;
    IR_ARRAY(const ir_size *) values;
} message;

static void write_size(message *cause, const ir_size *size) {
    if (ir_size_is_constant(size, NULL)) {
        ir_write(&cause->text, "%s", ir_size_text(size));
    } else {
        ir_write(&cause->text, "{}");
        IR_PUSH(size->context, &cause->values, size);
    }
}

static void write_shape(message *cause, const ir_shape *shape) {
    ir_write(&cause->text, "[");
    for (int axis = 0; axis < shape->rank; axis++) {
        ir_write(&cause->text, "%s", axis == 0 ? "" : ", ");
        write_size(cause, shape->sizes[axis]);
    }
    ir_write(&cause->text, "]");
}

static void write_directive(message *cause, char directive) {
    if (directive == 'Z') {
        write_size(cause, va_arg(cause->arguments, const ir_size *));
    } else if (directive == 'S') {
        write_shape(cause, va_arg(cause->arguments, const ir_shape *));
    } else if (directive == 'T') {
        const ir_node *node = va_arg(cause->arguments, const ir_node *);
        ir_write(&cause->text, "%s", wf_dtype_name(node->dtype));
        write_shape(cause, &node->shape);
    } else if (directive == 'd') {
        ir_write(&cause->text, "%d", va_arg(cause->arguments, int));
    } else {
        IR_ASSERT(cause->text.context, directive == 's');
        ir_write(&cause->text, "%s", va_arg(cause->arguments, const char *));
    }
}

static void write_message(message *cause, ir_context *context) {
    cause->text.context = context;
    for (const char *next = cause->format; *next != '\0'; next++) {
        if (*next == '%') {
            write_directive(cause, *++next);
        } else {
            ir_write(&cause->text, "%c", *next);
        }
    }
}

static const ir_node *require(const ir_node *x, ir_relation relation, const ir_size *left,
                              const ir_size *right, message *cause) {
    if (ir_relation_is_proved(relation, left, right)) {
        return x;
    }
    if (cause->text.context == NULL) {
        write_message(cause, x->graph->context);
    }
    return ir_require(x, (ir_condition){relation, left, right, ir_text_string(&cause->text),
                                        cause->values.count, cause->values.items});
}

const ir_node *require_equal(const ir_node *x, const ir_size *left, const ir_size *right,
                             const char *format, ...) {
    message cause = {format};
    va_start(cause.arguments, format);
    x = require(x, IR_RELATION_EQUAL, left, right, &cause);
    va_end(cause.arguments);
    return x;
}

const ir_node *require_at_most(const ir_node *x, const ir_size *left, const ir_size *right,
                               const char *format, ...) {
    message cause = {format};
    va_start(cause.arguments, format);
    x = require(x, IR_RELATION_AT_MOST, left, right, &cause);
    va_end(cause.arguments);
    return x;
}

const ir_node *require_at_least(const ir_node *x, const ir_size *size, int64_t bound,
                                const char *format, ...) {
    message cause = {format};
    va_start(cause.arguments, format);
    x = require(x, IR_RELATION_AT_MOST, ir_size_constant(size->context, bound), size, &cause);
    va_end(cause.arguments);
    return x;
}

const ir_node *require_broadcasts(const ir_node *x, const ir_size *from, const ir_size *to,
                                  const char *format, ...) {
    message cause = {format};
    va_start(cause.arguments, format);
    x = require(x, IR_RELATION_BROADCASTS, from, to, &cause);
    va_end(cause.arguments);
    return x;
}

// Relates each size of x to the one that is as far from the end of `shape`.
static const ir_node *require_each_axis(const ir_node *x, ir_relation relation,
                                        const ir_shape *shape, message *cause) {
    ir_context *context = x->graph->context;
    int added_axes = shape->rank - x->shape.rank;
    bool ranks_agree = relation == IR_RELATION_EQUAL ? added_axes == 0 : added_axes >= 0;
    if (!ranks_agree) {
        return require(x, IR_RELATION_EQUAL, ir_size_constant(context, x->shape.rank),
                       ir_size_constant(context, shape->rank), cause);
    }
    for (int axis = 0; axis < x->shape.rank; axis++) {
        x = require(x, relation, x->shape.sizes[axis], shape->sizes[added_axes + axis], cause);
    }
    return x;
}

const ir_node *require_shape(const ir_node *x, const ir_shape *shape, const char *format, ...) {
    message cause = {format};
    va_start(cause.arguments, format);
    x = require_each_axis(x, IR_RELATION_EQUAL, shape, &cause);
    va_end(cause.arguments);
    // Unlike a reshape, a slice leaves the index as it is, whatever the sizes are called.
    for (int axis = 0; axis < shape->rank; axis++) {
        if (x->shape.sizes[axis] != shape->sizes[axis]) {
            x = ir_slice_axis(x, axis, ir_size_constant(x->graph->context, 0), shape->sizes[axis],
                              NULL);
        }
    }
    return x;
}

void require_same_shape(const ir_node **x, const ir_node **y) {
    static const char mismatch[] = "shapes differ: %T and %T";
    const ir_node *left = *x;
    const ir_node *right = *y;
    ir_shape shape = merge_shapes(&left->shape, &right->shape);
    *x = require_shape(left, &shape, mismatch, left, right);
    *y = require_shape(right, &shape, mismatch, left, right);
}

const ir_node *require_broadcast(const ir_node *x, const ir_shape *shape, const char *format, ...) {
    message cause = {format};
    va_start(cause.arguments, format);
    x = require_each_axis(x, IR_RELATION_BROADCASTS, shape, &cause);
    va_end(cause.arguments);
    return ir_shape_equal(&x->shape, shape) ? x : ir_broadcast(x, shape);
}

const ir_node *require_valid_shape(const ir_node *x, const ir_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        x = require_at_least(x, shape->sizes[axis], 0, "the shape %S has a negative size", shape);
    }
    return x;
}

const ir_node *require_one_default_at_most(const ir_node *x, size_vector sizes) {
    const ir_size *zero = ir_size_constant(x->graph->context, 0);
    const ir_size *defaults = zero;
    for (size_t i = 0; i < sizes.count; i++) {
        const ir_size *size = sizes.items[i];
        x = require_at_least(x, ir_size_add(size, size_asks_for_default(size)), 0,
                             "a size cannot be %Z", size);
        defaults = ir_size_add(defaults, size_asks_for_default(size));
    }
    return require_at_most(x, defaults, ir_size_offset(zero, 1), "only one size can be -1");
}
