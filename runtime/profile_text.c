// A profile's report as a table.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/profile.h>

#include "runtime/quote.h"

enum {
    COLUMN_WIDTH = 10,
    // No operation is listed once a row's list is this long.
    MOST_LIST_LENGTH = 60,
    // Shorter scopes are better left in the names.
    LEAST_SCOPES_LENGTH = 12,
};

// As integers, since printf's decimal point is the locale's. A negative value is unknown.
static void print_number(FILE *file, double value, int decimals) {
    int64_t scale = 1;
    for (int i = 0; i < decimals; i++) {
        scale *= 10;
    }
    double scaled = (value * (double)scale) + 0.5;
    if (!(value >= 0 && scaled < (double)INT64_MAX)) {
        fprintf(file, " %*s", COLUMN_WIDTH - 1, "-");
    } else if (decimals == 0) {
        fprintf(file, " %*" PRId64, COLUMN_WIDTH - 1, (int64_t)scaled);
    } else {
        fprintf(file, " %*" PRId64 ".%0*" PRId64, COLUMN_WIDTH - 2 - decimals,
                (int64_t)scaled / scale, decimals, (int64_t)scaled % scale);
    }
}

static double ratio(int64_t part, int64_t whole) {
    return whole > 0 ? (double)part / (double)whole : -1;
}

static void print_time(FILE *file, const wf_profile_report *report, int64_t nanoseconds) {
    print_number(file, ratio(nanoseconds, report->runs) / 1000, 2);
    print_number(file, ratio(nanoseconds, report->nanoseconds) * 100, 1);
}

// Printable ASCII that cannot be taken for the list's own punctuation.
static bool is_plain(const char *name) {
    for (; *name != '\0'; name++) {
        if (*name < ' ' || *name > '~' || *name == ',' || *name == '"') {
            return false;
        }
    }
    return true;
}

// Returns its length.
static int print_name(FILE *file, const char *name) {
    return fprintf(file, "%s", is_plain(name) ? name : rt_quote_text(name).text);
}

// The scopes that every name starts with, such as "model/", up to the last slash.
static rt_bytes common_scopes(const wf_profile_report *report) {
    rt_bytes common = {0};
    for (size_t i = 0; i < report->entry_count; i++) {
        for (size_t j = 0; j < report->entries[i].op_count; j++) {
            const char *name = report->entries[i].ops[j].name;
            if (common.data == NULL && name[0] != '\0') {
                common = (rt_bytes){name, (int64_t)strlen(name)};
            }
            int64_t shared = name[0] == '\0' ? common.length : 0;
            for (int64_t k = shared; k < common.length && name[k] == common.data[k]; k++) {
                shared = name[k] == '/' && name[k + 1] != '\0' ? k + 1 : shared;
            }
            common.length = shared;
        }
    }
    return common.length >= LEAST_SCOPES_LENGTH ? common : (rt_bytes){0};
}

static void print_ops(FILE *file, const wf_profile_entry *entry, int64_t skipped) {
    int length = 0;
    for (size_t i = 0; i < entry->op_count; i++) {
        if (length >= MOST_LIST_LENGTH) {
            fprintf(file, " and %zu more", entry->op_count - i);
            return;
        }
        const wf_profile_op *op = &entry->ops[i];
        length += fprintf(file, i == 0 ? ": " : ", ");
        length += print_name(file, op->name[0] != '\0' ? op->name + skipped : op->op);
    }
}

static void print_entry(FILE *file, const wf_profile_report *report, const wf_profile_entry *entry,
                        int64_t skipped) {
    print_time(file, report, entry->nanoseconds);
    bool is_whole = report->runs > 0 && entry->calls % report->runs == 0;
    print_number(file, ratio(entry->calls, report->runs), is_whole ? 0 : 2);
    print_number(file, ratio(entry->bytes, entry->nanoseconds), 1);
    print_number(file, ratio(entry->flops, entry->nanoseconds), 1);
    fprintf(file, "  %s", entry->kernel);
    if (strcmp(entry->kind, "kernel") != 0) {
        fprintf(file, " (%s%s", entry->kind, entry->callee[0] != '\0' ? " " : "");
        print_name(file, entry->callee);
        fputc(')', file);
    }
    print_ops(file, entry, skipped);
    fputc('\n', file);
}

static void print_sum(FILE *file, const wf_profile_report *report, int64_t nanoseconds) {
    print_time(file, report, nanoseconds);
    fprintf(file, "%*s  ", 3 * COLUMN_WIDTH, "");
}

char *wf_profile_text(wf_profile_report report) {
    static const char *const headings[] = {"us/run", "share %", "calls/run", "GB/s", "GFLOP/s"};
    report.entry_count = report.entries == NULL ? 0 : report.entry_count;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (file == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < sizeof(headings) / sizeof(headings[0]); i++) {
        fprintf(file, "%*s", COLUMN_WIDTH, headings[i]);
    }
    rt_bytes scopes = common_scopes(&report);
    fprintf(file, "  kernel: operations%s%s\n", scopes.length > 0 ? " in " : "",
            scopes.length > 0 ? rt_quote(scopes).text : "");
    for (size_t i = 0; i < report.entry_count; i++) {
        print_entry(file, &report, &report.entries[i], scopes.length);
    }
    print_sum(file, &report, report.outside_nanoseconds);
    fputs("outside kernels\n", file);
    print_sum(file, &report, report.nanoseconds);
    fprintf(file, "total, over %" PRId64 " run%s\n", report.runs, report.runs == 1 ? "" : "s");
    bool has_failed = ferror(file) != 0;
    if (fclose(file) != 0 || has_failed) {
        free(text);
        return NULL;
    }
    return text;
}
