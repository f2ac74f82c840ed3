// The text form. The seeds are graphs that no operation would build, each routine on bare inputs,
// each output of the text fixtures, and the seeds of the GraphDef target, once imported.
#include <glob.h>
#include <stdlib.h>

#include "frontend/graph.h"
#include "tests/fuzz/weft.h"

// Whether the statement `%name: type = primitive(...)` needs its type.
static bool needs_type(const char *primitive) {
    rt_bytes name = {primitive, (int64_t)strcspn(primitive, "(")};
    for (ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (rt_bytes_equal(name, fuzz_text(ir_ops[op].name))) {
            return ir_op_has(op, IR_HAS_DTYPE) || ir_op_has(op, IR_HAS_SHAPE);
        }
    }
    return true;
}

// Leaves out origins, which only dilute the mutations, and the types that are inferred, which would
// refuse most of them. Of the inputs, it keeps those that are used.
static void add_dump(fuzz_seeds *seeds, const wf_graph *graph, const char *stage,
                     const wf_compile_options *options) {
    char *dump = wf_dump(graph, stage, options, NULL);
    ir_context *arena = ir_context_new();
    ir_text text = {arena};
    for (char *rest = dump; rest != NULL;) {
        char *line = strsep(&rest, "\n");
        line += strspn(line, " ");
        char *origin = strstr(line, ") from ");
        if (origin != NULL) {
            const char *ending = line[strlen(line) - 1] == '{' ? ") {" : ")";
            memcpy(origin, ending, strlen(ending) + 1);
        }
        const char *value = strstr(line, " = ");
        int name_length = (int)strcspn(line, ":");
        if (line[0] == '%' && value != NULL && !needs_type(value + strlen(" = "))) {
            ir_write(&text, "%.*s%s\n", name_length, line, value);
        } else if (strstr(line, " = input(") == NULL ||
                   strstr(rest, ir_format(arena, "%.*s", name_length, line)) != NULL) {
            ir_write(&text, "%s\n", line);
        }
    }
    if (dump != NULL) {
        fuzz_add_seed(seeds, fuzz_text(ir_text_string(&text)));
    }
    ir_context_free(arena);
    free(dump);
}

void fuzz_add_imported_seed(fuzz_seeds *seeds, rt_bytes graphdef) {
    wf_graph *graph = wf_graph_new();
    wf_import_graphdef(graph, graphdef.data, (size_t)graphdef.length, NULL, NULL);
    add_dump(seeds, graph, "infer_shapes", NULL);
    wf_graph_free(graph);
}

static void add_fixture(fuzz_seeds *seeds, const char *path) {
    wf_graph *graph = wf_graph_new();
    wf_parse_file(graph, path, NULL);
    const ir_graph *parsed = graph->ir;
    for (size_t i = 0; i < parsed->outputs.count; i++) {
        wf_compile_options options = {&parsed->outputs.items[i].name, 1, .no_updates = true};
        add_dump(seeds, graph, "infer_shapes", &options);
    }
    wf_graph_free(graph);
}

static const char *dtype_of_letter(char letter) {
    static const char *const dtypes[] = {"bbool",   "yuint8",   "4int32",   "iint64",
                                         "uuint64", "sstring",  "kuint32",  "nint64",
                                         "xint32",  "ffloat32", "rfloat64", "aint16"};
    size_t i = 0;
    while (dtypes[i][0] != letter) {
        i++;
    }
    return dtypes[i] + 1;
}

// Every length is independent, and each operand has a block to itself, whose ends a sanitizer sees.
static void add_routine(fuzz_seeds *seeds, const ir_routine_info *routine, const char *rows) {
    ir_text text = {fuzz_arena()};
    ir_text operands = {fuzz_arena()};
    const char *letters = routine->signature;
    ir_write(&text, "weft 1\ngraph {\n%%size: bool[size] = input(\"size\")\n");
    for (int i = 0; letters[i] != ':'; i++) {
        ir_write(&text, "%%x%d: %s[%sn%d] = input(\"x%d\")\n", i,
                 dtype_of_letter(letters[letters[i] == '=' ? 0 : i]), rows, i, i);
        ir_write(&operands, "%%x%d, ", i);
    }
    ir_write(&text, "%%y = call(%s%s%s)\noutput y = %%y\n}\n", ir_text_string(&operands),
             routine->name, routine->takes_size ? ", size=size" : "");
    fuzz_add_seed(seeds, fuzz_text(ir_text_string(&text)));
}

// An empty line ends each body.
static void add_hostile_graphs(fuzz_seeds *seeds) {
    rt_bytes file = fuzz_read_file(SOURCE_FOLDER "/tests/fuzz/hostile_graphs.txt");
    const char *rest = ir_format(fuzz_arena(), "%.*s\n", (int)file.length, file.data);
    for (const char *end = NULL; (end = strstr(rest, "\n\n")) != NULL; rest = end + 2) {
        const char *text =
            ir_format(fuzz_arena(), "weft 1\ngraph {\n%.*s\n}\n", (int)(end - rest), rest);
        wf_error error;
        wf_graph *graph = wf_graph_new();
        fuzz_require(text, wf_parse(graph, text, strlen(text), &error), &error);
        wf_graph_free(graph);
        fuzz_add_seed(seeds, fuzz_text(text));
    }
}

static void make_seeds(fuzz_seeds *seeds) {
    add_hostile_graphs(seeds);
    for (size_t i = 0; i < IR_ROUTINE_COUNT; i++) {
        add_routine(seeds, &ir_routines[i], "");
        add_routine(seeds, &ir_routines[i], "rows, ");
    }
    glob_t files;
    glob(SOURCE_FOLDER "/tests/frontend/fixtures/text_version_*/*.weft", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        fuzz_add_seed(seeds, fuzz_read_file(files.gl_pathv[i]));
        add_fixture(seeds, files.gl_pathv[i]);
    }
    globfree(&files);
    fuzz_seeds graphdefs = {0};
    fuzz_graphdef.make_seeds(&graphdefs);
    for (size_t i = 0; i < graphdefs.count; i++) {
        fuzz_add_imported_seed(seeds, graphdefs.items[i]);
    }
}

static wf_status parse(wf_graph *graph, rt_bytes input, wf_error *error) {
    return wf_parse(graph, input.data, (size_t)input.length, error);
}

static void check(rt_bytes input) {
    wf_error error;
    wf_graph *graph = wf_graph_new();
    if (fuzz_accepts("parsing", parse(graph, input, &error), &error)) {
        fuzz_check_graph(graph);
    }
    wf_graph_free(graph);
}

const fuzz_target fuzz_weft = {"weft", make_seeds, fuzz_mutate_weft, check, parse};
