// The little languages in the API's strings. An input is lines: a letter that chooses the language,
// a text in it, and the sizes of the operands.
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

enum {
    MOST_OPERANDS = 4
};

typedef struct phrase {
    wf_graph *graph;
    wf_dtype dtype;
    const char *text;
    wf_tensor *operands[MOST_OPERANDS];
    size_t operand_count;
} phrase;

// The numbers are the precision, the width and the notation, and the flag follows.
static wf_tensor *format(const phrase *in) {
    char *rest = NULL;
    wf_as_string_options options = {0};
    int32_t precision = (int32_t)strtoll(in->text, &rest, 10);
    if (rest != in->text) {
        options.precision = wf_constant(in->graph, WF_INT32, WF_SCALAR_SHAPE, &precision, 1);
    }
    options.width = (int)strtoll(rest, &rest, 10);
    int64_t notation = strtoll(rest, &rest, 10);
    options.scientific = notation & 1;
    options.shortest = notation & 2;
    options.fill = rest[rest[0] != '\0'];
    return wf_as_string(in->operands[0], &options);
}

// These are read when compiling.
static wf_tensor *use_option(const phrase *in, wf_compile_options options) {
    wf_error error;
    wf_output("bound", in->operands[0]);
    char *dump = wf_dump(in->graph, "kernels", &options, &error);
    fuzz_accepts("dumping", dump != NULL ? WF_OK : error.code, &error);
    free(dump);
    return NULL;
}

static wf_tensor *build(char language, const phrase *in) {
    switch (language) {
    case 'i':
        return wf_index(in->operands[0], in->text);
    case 'e':
        return wf_einsum(in->text, (wf_list){.items = in->operands, .count = in->operand_count});
    case 'f':
        return format(in);
    case 'n':
        return wf_nested_constant(in->graph, in->dtype, in->text);
    case 'r':
        return wf_ragged_constant(in->graph, in->dtype, in->text,
                                  &(wf_ragged_constant_options){(int)in->operand_count});
    case 'R':
        return wf_ragged_input(in->graph, "ragged", in->dtype, in->text);
    case 'S':
        return wf_sparse_input(in->graph, "sparse", in->dtype, in->text);
    case 'b':
        return use_option(in, (wf_compile_options){.shapes = &(wf_shape_binding){"a", in->text},
                                                   .shape_count = 1});
    case 'c':
        return use_option(in, (wf_compile_options){.cpu = in->text});
    default:
        return wf_input(in->graph, "dense", in->dtype, in->text);
    }
}

// The first line also has the dtype, as a letter that counts from 'a'.
static void check(rt_bytes input) {
    static const char *const names[MOST_OPERANDS] = {"a", "b", "c", "d"};
    char *copy = strndup(input.data, (size_t)input.length);
    char *rest = copy;
    const char *choice = strsep(&rest, "\n");
    if (rest == NULL || strlen(choice) != 2) {
        free(copy);
        return;
    }
    wf_dtype dtype = (wf_dtype)(WF_BOOL + ((unsigned char)(choice[1] - 'a') % WF_STRING));
    char *text = strdup(strsep(&rest, "\n"));
    phrase in = {wf_graph_new(), dtype, text};
    for (; rest != NULL && in.operand_count < MOST_OPERANDS; in.operand_count++) {
        in.operands[in.operand_count] =
            wf_input(in.graph, names[in.operand_count], dtype, strsep(&rest, "\n"));
    }
    wf_tensor *result = build(choice[0], &in);
    if (result != NULL) {
        wf_error error;
        wf_output("y", result);
        if (fuzz_accepts("building", wf_graph_status(in.graph, &error), &error)) {
            fuzz_check_graph(in.graph);
        }
    }
    wf_graph_free(in.graph);
    free(text);
    free(copy);
}

static void make_seeds(fuzz_seeds *seeds) {
    static const char *const phrases[] = {
        "dj\nbatch, ?, 128",
        "dd\n3x4x0",
        "Rj\nbatch, None, None, 3",
        "Sk\nrows, 7",
        "bj\n2, m, ?\nn, ?, 4",
        "cj\nx86-64,x86-64-v3, all,native\n4",
        "ij\n1:3, ..., ::-1\n4, n, 5",
        "id\n-1, None, 5:-7:-2\nn, m",
        "in\n:, newaxis, +2:, 0\n2, n, 3",
        "ej\nij,jk->ik\nn, 3\n3, 4",
        "ek\n...ij, ...kj -> ...ik\n2, 1, n, 3\n5, 4, 3",
        "ed\niij,j,Ak\n3, 3, n\nn\n2, 1",
        "el\nab...->\n2, 3, 4",
        "fj\n2 8 1 +\nn",
        "fk\n17 0 2 #\n3",
        "fl\n3 12 0 0\n2",
        "nj\n[[1, -2.5e3], [nan, inf]]",
        "nm\n[1+2j, -3j, 4]",
        "na\n[[[true], [false]]]",
        "nn\n[\"a\\n\\x00\\\"\", 'é\\'', \"\"]",
        "re\n[[1, 2], [], [9223372036854775807]]",
        "rf\n[[[1, 2]], [], [[3, 4], [5, 255]]]\n1",
    };
    for (size_t i = 0; i < IR_COUNT(phrases); i++) {
        fuzz_add_seed(seeds, fuzz_text(phrases[i]));
    }
}

static bool mutate(fuzz_input *input, const fuzz_seeds *seeds) {
    if (input->size >= 2 && fuzz_one_in(8)) {
        input->data[1] = (char)('a' + fuzz_below(WF_STRING));
        return true;
    }
    return fuzz_mutate_tokens(input, seeds);
}

const fuzz_target fuzz_languages = {"languages", make_seeds, mutate, check};
