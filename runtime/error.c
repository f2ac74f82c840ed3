#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/quote.h"

enum {
    // A very long name must not crowd out the cause.
    NAME_BYTES = 300
};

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
    char name[NAME_BYTES + 1];
    error->code = code;
    rt_escape(name, sizeof(name), or_empty(culprit.name), RT_IN_QUOTES);
    rt_escape(error->op, sizeof(error->op), or_empty(culprit.op), RT_BARE);
    rt_escape(error->node, sizeof(error->node), or_empty(culprit.node), RT_BARE);
    const char *status = wf_status_name(code);
    size_t room = sizeof(error->message);
    int length = 0;
    if (error->op[0] == '\0') {
        length = snprintf(error->message, room, "%s: ", status);
    } else if (name[0] == '\0') {
        length = snprintf(error->message, room, "%s: %s: ", status, error->op);
    } else {
        length = snprintf(error->message, room, "%s: %s \"%s\": ", status, error->op, name);
    }
    rt_escape(error->message + length, room - (size_t)length, cause, RT_BARE);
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
