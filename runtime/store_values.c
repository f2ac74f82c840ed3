// The host's copies of values, out of a store and into it.
#include <string.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/store.h"

static wf_status check_arguments(const char *name, const wf_array *value, wf_error *error) {
    if (name == NULL || name[0] == '\0') {
        return rt_error(error, WF_INVALID_ARGUMENT, "the variable's name is NULL or empty");
    }
    if (value == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the array for the variable \"%s\" is NULL",
                        name);
    }
    return WF_OK;
}

static size_t bytes_of(const wf_array *array) {
    return (size_t)rt_array_bytes(array->dtype, &array->shape);
}

static void copy_elements(const wf_array *to, const wf_array *from) {
    if (bytes_of(from) > 0) {
        memcpy(to->data, from->data, bytes_of(from));
    }
}

// As a run does for an output.
static wf_status make_room(wf_array *copy, const rt_variable *variable, wf_error *error) {
    const wf_array *value = &variable->value;
    bool is_lent = copy->owner == NULL && (copy->data != NULL || copy->capacity > 0);
    bool fits = copy->data != NULL && copy->capacity >= bytes_of(value) && !rt_is_on_loan(copy);
    if (is_lent && (!fits || (copy->dtype != WF_NO_DTYPE && copy->dtype != value->dtype))) {
        return rt_error(
            error, WF_INVALID_ARGUMENT,
            "the variable \"%s\" is %s, in %zu bytes, but the buffer has %zu bytes of %s",
            variable->name, rt_describe_type(value->dtype, &value->shape).text, bytes_of(value),
            copy->data == NULL ? 0 : copy->capacity,
            wf_dtype_name(copy->dtype) != NULL ? wf_dtype_name(copy->dtype) : "any dtype");
    }
    if (is_lent && !rt_is_aligned(copy->data, value->dtype)) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "the buffer for the variable \"%s\" is not aligned for %s", variable->name,
                        wf_dtype_name(value->dtype));
    }
    if (!fits) {
        wf_array_release(copy);
        return wf_array_allocate(copy, value->dtype, value->shape, error);
    }
    copy->dtype = value->dtype;
    copy->shape = value->shape;
    return rt_succeed(error);
}

static wf_status get(const wf_store *store, const char *name, wf_array *copy, wf_error *error) {
    const rt_variable *variable = rt_store_find(store, name);
    if (variable == NULL) {
        return rt_error(error, WF_NOT_FOUND, "the store has no variable named \"%s\"", name);
    }
    wf_status status = make_room(copy, variable, error);
    if (status == WF_OK) {
        copy_elements(copy, &variable->value);
    }
    return status;
}

wf_status wf_store_get(const wf_store *store, const char *name, wf_array *value, wf_error *error) {
    rt_hold hold;
    wf_status status = check_arguments(name, value, error);
    if (status == WF_OK) {
        status = rt_store_enter(&hold, store, RT_READS, NULL, error);
    }
    if (status == WF_OK) {
        status = get(store, name, value, error);
        rt_store_leave(&hold);
    }
    return status;
}

static wf_status add(wf_store *store, const char *name, const wf_array *value, wf_error *error) {
    rt_variable variable = {name};
    wf_status status = wf_array_allocate(&variable.value, value->dtype, value->shape, error);
    if (status == WF_OK) {
        copy_elements(&variable.value, value);
        status = rt_store_adopt(store, &variable, 1, error);
    }
    wf_array_release(&variable.value);
    return status;
}

static wf_status set(wf_store *store, const char *name, const wf_array *value, wf_error *error) {
    const rt_variable *variable = rt_store_find(store, name);
    if (variable == NULL) {
        return add(store, name, value, error);
    }
    wf_status status = rt_expect_variable_type(variable, value->dtype, &value->shape, error);
    if (status != WF_OK) {
        return status;
    }
    copy_elements(&variable->value, value);
    return rt_succeed(error);
}

wf_status wf_store_set(wf_store *store, const char *name, const wf_array *value, wf_error *error) {
    wf_status status = check_arguments(name, value, error);
    if (status != WF_OK) {
        return status;
    }
    if (value->dtype == WF_STRING) {
        return rt_error(error, WF_UNIMPLEMENTED, "the variable \"%s\" cannot hold strings", name);
    }
    const char *fault = rt_array_fault(value);
    if (fault != NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the value of the variable \"%s\", %s, %s",
                        name, rt_describe_type(value->dtype, &value->shape).text, fault);
    }
    rt_hold hold;
    status = rt_store_enter(&hold, store, RT_WRITES, NULL, error);
    if (status == WF_OK) {
        rt_store_begin_change();
        status = set(store, name, value, error);
        rt_store_leave(&hold);
    }
    return status;
}
