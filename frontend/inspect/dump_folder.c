#include "frontend/inspect/dump_folder.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frontend/graph.h"
#include "frontend/inspect/views.h"
#include "runtime/file.h"

#define VARIABLE "WEFT_DUMP"

struct dump_folder {
    ir_context *context; // the compilation's
    const char *parent;
    const char *path; // NULL until it exists
    bool names_targets;
    // One view's text is made here and then freed, since it may hold all of the weights.
    ir_context *view_context;
};

dump_folder *dump_folder_open(ir_context *context, bool names_targets) {
    const char *parent = secure_getenv(VARIABLE);
    if (parent == NULL || parent[0] == '\0') {
        return NULL;
    }
    dump_folder folder = {context, ir_format(context, "%s", parent), NULL, names_targets};
    return ir_copy(context, &folder, sizeof(folder));
}

static _Noreturn void fail_with(const dump_folder *folder, const wf_error *error) {
    const char *cause = error->message + strlen(wf_status_name(error->code)) + strlen(": ");
    ir_fail(folder->context, error->code, VARIABLE " is set: %s", cause);
}

// Only one caller can create a folder, whatever the threads, forks and reused process ids.
static void create(dump_folder *folder) {
    static atomic_uint count;
    wf_error error;
    char *inside = ir_format(folder->context, "%s/", folder->parent);
    if (rt_file_make_folders(inside, &error) != WF_OK) {
        fail_with(folder, &error);
    }
    while (folder->path == NULL) {
        const char *path =
            ir_format(folder->context, "%s%d-%03u", inside, getpid(), atomic_fetch_add(&count, 1));
        if (mkdir(path, ACCESSPERMS) == 0) {
            folder->path = path;
        } else if (errno != EEXIST) {
            rt_file_error(&error, "create", path, errno);
            fail_with(folder, &error);
        }
    }
}

// `name` may end with a target's, as in "16-kernels.x86-64-v3".
static void save(dump_folder *folder, const char *name, const char *extension, const char *text) {
    if (folder->path == NULL) {
        create(folder);
    }
    const char *path = ir_format(folder->context, "%s/%s.%s", folder->path, name, extension);
    wf_error error;
    if (rt_file_write_all(&(rt_file_contents){path, text, strlen(text)}, 1, &error) != WF_OK) {
        fail_with(folder, &error);
    }
}

static const char *numbered_name(const dump_folder *folder, size_t index) {
    return ir_format(folder->context, "%02zu-%s", index, wf_dump_stage(index));
}

typedef struct view_request {
    const ended_stage *ended;
    stage_view view;
    ir_text text;
    const char *result;
} view_request;

static void make_view(void *argument) {
    view_request *request = argument;
    write_view(&request->text, request->ended, request->view);
    request->result = ir_text_string(&request->text);
}

// Valid until the next call.
static const char *text_of_view(dump_folder *folder, const ended_stage *ended, stage_view view) {
    ir_context_free(folder->view_context);
    ir_context *context = folder->view_context = ir_context_new();
    if (context == NULL) {
        ir_fail(folder->context, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    view_request request = {ended, view, {context}};
    if (ir_try(context, make_view, &request) != WF_OK) {
        ir_fail(folder->context, context->status, "%s", context->cause);
    }
    return request.result;
}

static const char *extension_of(const ended_stage *ended, stage_view view) {
    static const char *const extensions[] = {[VIEW_TEXT] = "txt",
                                             [VIEW_CHANGES] = "diff",
                                             [VIEW_PICTURE] = "dot",
                                             [VIEW_REPORT] = "txt"};
    return view == VIEW_TEXT && ended->plan == NULL ? "weft" : extensions[view];
}

void dump_folder_save(dump_folder *folder, const ended_stage *ended) {
    for (stage_view view = 0; folder != NULL && view < VIEW_COUNT; view++) {
        stage_range possible = stages_with(view);
        // A picture of the graph after any pass is one command away from its text.
        bool is_wanted =
            view != VIEW_PICTURE || ended->index == possible.first || ended->index == possible.last;
        if (!is_wanted || ended->index < possible.first || ended->index > possible.last) {
            continue;
        }
        const char *name = view == VIEW_REPORT ? "report" : numbered_name(folder, ended->index);
        if (folder->names_targets && ended->target != NULL) {
            name = ir_format(folder->context, "%s.%s", name, ended->target->name);
        }
        const char *text = text_of_view(folder, ended, view);
        if (view != VIEW_CHANGES || text[0] != '\0') {
            save(folder, name, extension_of(ended, view), text);
        }
    }
}

void dump_folder_save_code(dump_folder *folder, const loop_model *model, bool optimize) {
    for (late_stage late = STAGE_LLVM_IR; folder != NULL && late <= STAGE_ASSEMBLY; late++) {
        save(folder, numbered_name(folder, stage_index(late)), late == STAGE_LLVM_IR ? "ll" : "s",
             code_text(model, late, optimize));
    }
}

void dump_folder_close(dump_folder *folder) {
    if (folder == NULL) {
        return;
    }
    ir_context_free(folder->view_context);
    wf_error error;
    if (folder->path != NULL && report_status(folder->context, &error) != WF_OK) {
        char path[PATH_MAX];
        char text[sizeof(error.message) + sizeof(error.node) + sizeof("\n  in \n")];
        snprintf(path, sizeof(path), "%s/error.txt", folder->path);
        snprintf(text, sizeof(text), "%s%s%s\n", error.message,
                 error.node[0] == '\0' ? "" : "\n  in ", error.node);
        // The caller gets the error, which a failure to save it must not replace.
        rt_file_write_all(&(rt_file_contents){path, text, strlen(text)}, 1, NULL);
    }
}
