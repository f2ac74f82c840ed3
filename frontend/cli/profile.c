// Jansson's constructors give NULL when memory runs out, and fail in turn when they are given one.
#include "frontend/cli/profile.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "frontend/cli/memory.h"
#include "runtime/routines/strings/utf8.h"

// JSON holds only Unicode, so each broken sequence in a name becomes U+FFFD.
static json_t *text_of(const char *name) {
    const int32_t replacement = 0xfffd;
    rt_bytes bytes = {name, (int64_t)strlen(name)};
    char *valid = CLI_NEW_ARRAY(char, (U8_MAX_LENGTH * (size_t)bytes.length) + 1);
    int64_t length = 0;
    for (int64_t position = 0; position < bytes.length;) {
        int32_t code = rt_utf8_next(bytes, &position);
        length += rt_utf8_write(code < 0 ? replacement : code, valid + length);
    }
    json_t *text = json_stringn(valid, (size_t)length);
    free(valid);
    return text;
}

static json_t *ratio_of(int64_t part, double whole) {
    return part == WF_UNKNOWN_COUNT || whole <= 0 ? json_null() : json_real((double)part / whole);
}

static json_t *microseconds_of(const wf_profile_report *report, int64_t nanoseconds) {
    return ratio_of(nanoseconds, 1e3 * (double)report->runs);
}

static json_t *describe_entry(const wf_profile_report *report, const wf_profile_entry *entry) {
    json_t *ops = json_array();
    for (size_t i = 0; i < entry->op_count; i++) {
        json_array_append_new(ops, json_pack("{so so}", "op", text_of(entry->ops[i].op), "name",
                                             text_of(entry->ops[i].name)));
    }
    double runs = (double)report->runs;
    double nanoseconds = (double)entry->nanoseconds;
    return json_pack("{ss ss so so so so so so so so so}", "kernel", entry->kernel,      //
                     "kind", entry->kind,                                                //
                     "callee", text_of(entry->callee),                                   //
                     "ops", ops,                                                         //
                     "us", microseconds_of(report, entry->nanoseconds),                  //
                     "share", ratio_of(entry->nanoseconds, (double)report->nanoseconds), //
                     "calls", ratio_of(entry->calls, runs),                              //
                     "bytes", ratio_of(entry->bytes, runs),                              //
                     "flops", ratio_of(entry->flops, runs),                              //
                     "gb_per_s", ratio_of(entry->bytes, nanoseconds),                    //
                     "gflop_per_s", ratio_of(entry->flops, nanoseconds));
}

static char *json_of(const wf_profile_report *report) {
    // Enough to keep counts whole, and too few to show the rounding of binary fractions.
    const size_t digits = 15;
    json_t *entries = json_array();
    for (size_t i = 0; i < report->entry_count; i++) {
        json_array_append_new(entries, describe_entry(report, &report->entries[i]));
    }
    json_t *whole =
        json_pack("{sI so so so}", "runs", (json_int_t)report->runs, "total_us",
                  microseconds_of(report, report->nanoseconds), "outside_us",
                  microseconds_of(report, report->outside_nanoseconds), "kernels", entries);
    char *text = json_dumps(whole, JSON_REAL_PRECISION(digits));
    json_decref(whole);
    return text;
}

bool cli_print_profile(wf_profile_report report, bool as_json) {
    char *text = as_json ? json_of(&report) : wf_profile_text(report);
    if (text == NULL) {
        return false;
    }
    fputs(text, stdout);
    free(text);
    return true;
}
