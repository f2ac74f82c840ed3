// Lays an array out as NumPy does. The elements are walked twice: once to find the widest, and once
// to write them in columns of that width.
#include "frontend/array_print.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "frontend/graph.h"
#include "ir/number.h"
#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/file.h"
#include "runtime/quote.h"

typedef struct array_printer {
    const wf_array *array;
    bool elides;
    int width; // of the widest element so far
    ir_text element;
    ir_text text;
    size_t line_start;
} array_printer;

// A float always looks like one, and all NaNs look alike.
static void write_float(ir_text *text, wf_dtype dtype, uint64_t bits, bool shows_plus) {
    double value = ir_bits_to_double(dtype, bits);
    if (shows_plus && (isnan(value) || !signbit(value))) {
        ir_write(text, "+");
    }
    if (isnan(value)) {
        ir_write(text, "nan");
        return;
    }
    size_t start = text->bytes.count;
    ir_print_scalar(text, dtype, bits);
    if (isfinite(value) && strpbrk(ir_text_string(text) + start, ".e") == NULL) {
        ir_write(text, ".0");
    }
}

void write_array_element(ir_text *text, const wf_array *array, int64_t position) {
    wf_dtype part = ir_dtype_part(array->dtype);
    if (part == WF_STRING) {
        size_t length = 0;
        const char *bytes = wf_array_string(array, position, &length);
        ir_write(text, "%s", rt_quote((rt_bytes){bytes, (int64_t)length}).text);
    } else if (part != array->dtype) {
        write_float(text, part, ir_bits_load(part, array->data, 2 * position), false);
        write_float(text, part, ir_bits_load(part, array->data, 2 * position + 1), true);
        ir_write(text, "j");
    } else if (ir_dtype_is(part, IR_FLOAT)) {
        write_float(text, part, ir_bits_load(part, array->data, position), false);
    } else {
        ir_print_scalar(text, part, ir_bits_load(part, array->data, position));
    }
}

static void write_element(array_printer *printer, int64_t position) {
    ir_text *element = &printer->element;
    element->bytes.count = 0;
    write_array_element(element, printer->array, position);
    // Strings differ too much in length to line up.
    if (printer->array->dtype != WF_STRING && printer->width < (int)element->bytes.count) {
        printer->width = (int)element->bytes.count;
    }
    ir_write(&printer->text, "%*s", printer->width, ir_text_string(element));
}

static size_t width_of(array_printer *printer, int64_t position) {
    if (printer->array->dtype != WF_STRING) {
        return (size_t)printer->width;
    }
    printer->element.bytes.count = 0;
    write_array_element(&printer->element, printer->array, position);
    return printer->element.bytes.count;
}

// Rows go on lines of their own, and larger blocks have a blank line between them.
static void write_separator(array_printer *printer, int axis, int64_t next) {
    ir_text *text = &printer->text;
    int inner_axes = printer->array->shape.rank - 1 - axis;
    size_t next_end =
        text->bytes.count - printer->line_start + strlen(", ") + width_of(printer, next);
    size_t closing = (size_t)printer->array->shape.rank;
    if (inner_axes == 0 && next_end + closing <= LINE_WIDTH) {
        ir_write(text, ", ");
        return;
    }
    ir_write(text, inner_axes > 1 ? ",\n\n" : ",\n");
    printer->line_start = text->bytes.count;
    ir_write(text, "%*s", axis + 1, "");
}

// `position` counts in row-major order over the axes before `axis`.
static void write_block(array_printer *printer, int axis, int64_t position) {
    if (axis == printer->array->shape.rank) {
        write_element(printer, position);
        return;
    }
    int64_t size = printer->array->shape.sizes[axis];
    ir_write(&printer->text, "[");
    for (int64_t index = 0; index < size; index++) {
        if (index > 0) {
            write_separator(printer, axis, position * size + index);
        }
        if (printer->elides && index == EDGE_ITEMS && size - EDGE_ITEMS > index) {
            ir_write(&printer->text, "...");
            index = size - EDGE_ITEMS;
            write_separator(printer, axis, position * size + index);
        }
        write_block(printer, axis + 1, position * size + index);
    }
    ir_write(&printer->text, "]");
}

static void write_values(void *argument) {
    array_printer *printer = argument;
    if (wf_array_count(printer->array) == 0) {
        ir_write(&printer->text, "[]");
        return;
    }
    write_block(printer, 0, 0);
    printer->text.bytes.count = 0;
    printer->line_start = 0;
    write_block(printer, 0, 0);
}

static wf_status print_in(ir_context *context, const wf_array *array, FILE *file, wf_error *error) {
    int64_t count = wf_array_count(array);
    array_printer printer = {
        .array = array,
        .elides = count > MOST_ELEMENTS_IN_FULL,
        .element = {context},
        .text = {context},
    };
    if (ir_try(context, write_values, &printer) != WF_OK) {
        return report_status(context, error);
    }
    char gap = array->shape.rank == 0 || count == 0 ? ' ' : '\n';
    if (fprintf(file, "%s%c%s\n", rt_describe_type(array->dtype, &array->shape).text, gap,
                ir_text_string(&printer.text)) < 0 ||
        fflush(file) != 0) {
        return rt_file_error(error, "write", "the stream", errno);
    }
    return rt_succeed(error);
}

wf_status check_printable(const wf_array *array, const FILE *file, wf_error *error) {
    if (array == NULL || file == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the %s is NULL",
                        array == NULL ? "array to print" : "file to print to");
    }
    rt_fault_text fault;
    if (!rt_is_readable(array, &fault)) {
        return rt_error(error, WF_INVALID_ARGUMENT, "cannot print %s, which %s",
                        rt_describe_type(array->dtype, &array->shape).text, fault.text);
    }
    return WF_OK;
}

wf_status wf_array_print(const wf_array *array, FILE *file, wf_error *error) {
    wf_status status = check_printable(array, file, error);
    if (status != WF_OK) {
        return status;
    }
    ir_context *context = ir_context_new();
    if (context == NULL) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    status = print_in(context, array, file, error);
    ir_context_free(context);
    return status;
}
