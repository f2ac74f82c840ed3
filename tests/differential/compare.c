// Compares what two runs gave. Every NaN equals every other.
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "ir/dtype.h"
#include "tests/differential/run.h"

typedef struct leeway {
    const char *name; // of the array
    tolerance error;
    bool has_loose_zeros;
} leeway;

__attribute__((format(printf, 1, 2))) static const char *describe(const char *format, ...) {
    static char text[3 * sizeof(wf_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    return text;
}

static bool is_close(wf_dtype dtype, uint64_t a, uint64_t b, const leeway *allowed) {
    double x = ir_bits_to_double(dtype, a);
    double y = ir_bits_to_double(dtype, b);
    if (isnan(x) || isnan(y)) {
        return isnan(x) && isnan(y);
    }
    tolerance error = allowed->error;
    if (error.relative == 0 && error.absolute == 0) {
        return x == y && allowed->has_loose_zeros;
    }
    // One rounding may overflow where another does not.
    double most = dtype == WF_FLOAT32 ? FLT_MAX : DBL_MAX;
    x = fmax(fmin(x, most), -most);
    y = fmax(fmin(y, most), -most);
    return fabs(x - y) <= error.absolute + error.relative * fmax(fabs(x), fabs(y));
}

static const char *compare_numbers(const wf_array *expected, const wf_array *actual,
                                   const leeway *allowed) {
    wf_dtype part = ir_dtype_part(actual->dtype);
    int64_t count = wf_array_count(actual) * (part == actual->dtype ? 1 : 2);
    if (count == 0 ||
        memcmp(expected->data, actual->data, (size_t)count * wf_dtype_size(part)) == 0) {
        return NULL;
    }
    for (int64_t i = 0; i < count; i++) {
        uint64_t a = ir_bits_load(part, actual->data, i);
        uint64_t b = ir_bits_load(part, expected->data, i);
        if (a != b && !(ir_dtype_is(part, IR_FLOAT) && is_close(part, a, b, allowed))) {
            return describe("%s number %lld of %s is %.17g (bits %llx), not %.17g (bits %llx)",
                            wf_dtype_name(part), (long long)i, allowed->name,
                            ir_bits_to_double(part, a), (unsigned long long)a,
                            ir_bits_to_double(part, b), (unsigned long long)b);
        }
    }
    return NULL;
}

static const char *compare_strings(const wf_array *expected, const wf_array *actual,
                                   const char *name) {
    for (int64_t i = 0; i < wf_array_count(actual); i++) {
        size_t lengths[2];
        const char *a = wf_array_string(actual, i, &lengths[0]);
        const char *b = wf_array_string(expected, i, &lengths[1]);
        if (lengths[0] != lengths[1] || (lengths[0] > 0 && memcmp(a, b, lengths[0]) != 0)) {
            return describe("string %lld of %s is \"%.*s\", not \"%.*s\"", (long long)i, name,
                            (int)lengths[0], a, (int)lengths[1], b);
        }
    }
    return NULL;
}

static const char *compare_shapes(wf_shape expected, wf_shape actual, const char *name) {
    if (actual.rank != expected.rank) {
        return describe("%s has %d axes, not %d", name, actual.rank, expected.rank);
    }
    for (int axis = 0; axis < actual.rank; axis++) {
        if (actual.sizes[axis] != expected.sizes[axis] && expected.sizes[axis] != WF_UNKNOWN_SIZE) {
            return describe("axis %d of %s has size %lld, not %lld", axis, name,
                            (long long)actual.sizes[axis], (long long)expected.sizes[axis]);
        }
    }
    return NULL;
}

static const char *compare_arrays(const wf_array *expected, const wf_array *actual,
                                  const leeway *allowed) {
    if (actual->dtype != expected->dtype) {
        return describe("%s has another dtype", allowed->name);
    }
    const char *difference = compare_shapes(expected->shape, actual->shape, allowed->name);
    if (difference != NULL) {
        return difference;
    }
    return actual->dtype == WF_STRING ? compare_strings(expected, actual, allowed->name)
                                      : compare_numbers(expected, actual, allowed);
}

static const char *compare_stores(const wf_store *expected, const wf_store *actual,
                                  bool has_loose_zeros) {
    const char *difference = NULL;
    for (size_t i = 0; expected != NULL && difference == NULL && i < wf_store_count(expected);
         i++) {
        leeway allowed = {wf_store_variable(expected, i).name, .has_loose_zeros = has_loose_zeros};
        wf_array values[2] = {0};
        wf_store_get(expected, allowed.name, &values[0], NULL);
        wf_store_get(actual, allowed.name, &values[1], NULL);
        difference = compare_arrays(&values[0], &values[1], &allowed);
        wf_array_release(&values[0]);
        wf_array_release(&values[1]);
    }
    return difference;
}

static const char *compare_errors(const random_program *program, const wf_error *expected,
                                  const wf_error *actual, likeness wanted) {
    bool is_certain = wanted == SAME_CODE || program->fault != FAULT_POSSIBLE;
    if (!is_certain && (expected->code == WF_OK || actual->code == WF_OK)) {
        return NULL;
    }
    bool has_one_message = wanted == SAME_CODE || (wanted == SAME_GRAPH && is_certain);
    if (actual->code != expected->code ||
        (has_one_message && strcmp(actual->message, expected->message) != 0)) {
        return describe("the error is \"%s\", not \"%s\"", actual->message, expected->message);
    }
    return NULL;
}

static const char *output_name(size_t index) {
    static char name[32];
    snprintf(name, sizeof(name), "output %zu", index);
    return name;
}

const char *find_difference(const random_program *program, const outcome *expected,
                            const outcome *actual, likeness wanted) {
    if (expected->error.code != WF_OK || actual->error.code != WF_OK) {
        return compare_errors(program, &expected->error, &actual->error, wanted);
    }
    bool has_loose_zeros = wanted != SAME_CODE && program->has_loose_zeros;
    const char *difference = compare_stores(expected->store, actual->store, has_loose_zeros);
    for (size_t i = 0; difference == NULL && i < program->output_count; i++) {
        leeway allowed = {output_name(i),
                          wanted == SAME_CODE ? (tolerance){0} : program->outputs[i].error,
                          has_loose_zeros};
        difference = compare_arrays(&expected->outputs[i], &actual->outputs[i], &allowed);
    }
    return difference;
}

const char *find_surprise(const random_program *program, const outcome *actual) {
    if (actual->error.code != WF_OK) {
        if (program->fault == FAULT_NONE || actual->error.code != WF_INVALID_ARGUMENT) {
            return describe("the run fails: %s", actual->error.message);
        }
        return compare_stores(program->store, actual->store, false);
    }
    if (program->fault == FAULT_CERTAIN) {
        return "the run succeeds on bad data";
    }
    const char *difference = NULL;
    for (size_t i = 0; difference == NULL && i < program->output_count; i++) {
        if (program->outputs[i].has_shape) {
            difference =
                compare_shapes(program->outputs[i].shape, actual->outputs[i].shape, output_name(i));
        }
    }
    return difference;
}
