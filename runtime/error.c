#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

const char *wf_status_name(wf_status status) {
    static const char *const names[] = {
        [WF_OK] = "OK",
        [WF_CANCELLED] = "CANCELLED",
        [WF_UNKNOWN] = "UNKNOWN",
        [WF_INVALID_ARGUMENT] = "INVALID_ARGUMENT",
        [WF_DEADLINE_EXCEEDED] = "DEADLINE_EXCEEDED",
        [WF_NOT_FOUND] = "NOT_FOUND",
        [WF_ALREADY_EXISTS] = "ALREADY_EXISTS",
        [WF_PERMISSION_DENIED] = "PERMISSION_DENIED",
        [WF_RESOURCE_EXHAUSTED] = "RESOURCE_EXHAUSTED",
        [WF_FAILED_PRECONDITION] = "FAILED_PRECONDITION",
        [WF_ABORTED] = "ABORTED",
        [WF_OUT_OF_RANGE] = "OUT_OF_RANGE",
        [WF_UNIMPLEMENTED] = "UNIMPLEMENTED",
        [WF_INTERNAL] = "INTERNAL",
        [WF_UNAVAILABLE] = "UNAVAILABLE",
        [WF_DATA_LOSS] = "DATA_LOSS",
        [WF_UNAUTHENTICATED] = "UNAUTHENTICATED",
    };
    return names[(size_t)status < sizeof(names) / sizeof(names[0]) ? status : WF_UNKNOWN];
}

static const char *or_empty(const char *text) {
    return text == NULL ? "" : text;
}

wf_status rt_error_of(wf_error *error, wf_status code, rt_culprit culprit, const char *cause) {
    if (error == NULL) {
        return code;
    }
    const char *op = or_empty(culprit.op);
    const char *name = or_empty(culprit.name);
    const char *status = wf_status_name(code);
    error->code = code;
    snprintf(error->op, sizeof(error->op), "%s", op);
    snprintf(error->node, sizeof(error->node), "%s", or_empty(culprit.node));
    if (*op == '\0') {
        snprintf(error->message, sizeof(error->message), "%s: %s", status, cause);
    } else if (*name == '\0') {
        snprintf(error->message, sizeof(error->message), "%s: %s: %s", status, op, cause);
    } else {
        // A very long name must not crowd out the cause.
        snprintf(error->message, sizeof(error->message), "%s: %s \"%.300s\": %s", status, op, name,
                 cause);
    }
    return code;
}

wf_status rt_error(wf_error *error, wf_status code, const char *format, ...) {
    char cause[sizeof(error->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    return rt_error_of(error, code, (rt_culprit){0}, cause);
}

wf_status rt_succeed(wf_error *error) {
    if (error != NULL) {
        error->code = WF_OK;
        error->message[0] = '\0';
        error->op[0] = '\0';
        error->node[0] = '\0';
    }
    return WF_OK;
}
