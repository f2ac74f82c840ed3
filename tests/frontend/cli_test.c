// Runs the `weft` command as a user does.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weft/npy.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graphdef_writer.h"

static void save_array(const char *path, wf_dtype dtype, wf_shape shape, const void *data) {
    wf_array array = wf_array_wrap(dtype, shape, data);
    assert_int_equal(wf_npy_save(path, &array, NULL), WF_OK);
}

static void save_graph(graphdef *def) {
    write_bytes("g.pb", def->bytes, def->size);
    free(def->bytes);
    save_array("x.npy", WF_FLOAT32, WF_SHAPE(1, 2), (float[]){2, 3});
}

// g.pb computes y = -(x * x), and x.npy holds [[2, 3]].
static void write_files(void) {
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(-1, 2));
    add_placeholder(&def, "spare", WF_SHAPE(7));
    add_node(&def, "square Mul x x", NO_FIELDS);
    add_node(&def, "y Neg square", NO_FIELDS);
    save_graph(&def);
}

static void assert_pair(const char *path, float first, float second) {
    wf_array array;
    assert_int_equal(wf_npy_load(path, &array, NULL), WF_OK);
    assert_int_equal(wf_array_count(&array), 2);
    assert_memory_equal(array.data, ((float[]){first, second}), 2 * sizeof(float));
    wf_array_release(&array);
}

TEST(bad_usage_exits_with_2) {
    const char *cases[][2] = {
        {"", "give a command"},
        {"walk g.pb", "unknown command \"walk\""},
        {"compiel g.pb", "did you mean compile?"},
        {"run g.pb --ouput=y", "unknown option \"--ouput\"; did you mean --output?"},
        {"bench g.pb --json=yes", "--json takes no value"},
        {"run", "run needs a graph"},
        {"run g.pb h.pb", "unexpected argument \"h.pb\""},
        {"run g.pb --fast", "--fast"},
        {"run g.pb --output", "--output"},
        {"run g.pb --input=x", "NAME=FILE.npy"},
        {"run g.pb --input=x=a --input=x=b", "\"x\" twice"},
        {"run g.pb --shape=3,4", "NAME=SIZES"},
        {"run g.pb --threads=0", "positive number"},
        {"run g.pb --threads=2x", "positive number"},
        {"run g.pb --out-dir=", "needs a value"},
        {"run g.pb -O2", "-O0"},
        {"run g.pb --json", "run does not take --json"},
        {"compile g.pb", "needs -o"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_weft_fails(cases[i][0], 2, cases[i][1]);
    }
}

TEST(an_inputs_name_and_its_path_may_have_equals_signs) {
    write_text("g.weft", "weft 1 graph { %x: int8[] = input(\"=k=1\") %y = negate(%x) }");
    save_array("day=2.npy", WF_INT8, (wf_shape){0}, (int8_t[]){7});
    assert_string_equal(succeed("run g.weft --input==k=1=day=2.npy"), "y: int8[] -7\n");
}

TEST(a_values_name_reaches_errors_reports_and_profiles) {
    write_text("g.weft", "weft 1 graph { %x: int8[1] = input(\"x\")\n"
                         "%safe = negate(check(less(%x, 9), %x, \"too large\")) }");
    save_array("x.npy", WF_INT8, WF_SHAPE(1), (int8_t[]){9});
    assert_weft_fails("run g.weft --input=x=x.npy", 1, "check \"%safe\": too large");
    assert_contains(succeed("dump g.weft --report"), "negate \"%safe\"");
    assert_null(strstr(succeed("dump g.weft"), "%safe"));
    save_array("x.npy", WF_INT8, WF_SHAPE(1), (int8_t[]){8});
    assert_contains(succeed("bench g.weft --input=x=x.npy --profile"), "kernel0: %safe\n");
}

TEST(run_prints_the_sinks) {
    write_files();
    assert_string_equal(succeed("run g.pb --input=x=x.npy"), "y: float32[1, 2]\n[[-4.0, -9.0]]\n");
}

static void write_parts(const char *outputs) {
    char text[512];
    snprintf(
        text, sizeof(text),
        "weft 1\ngraph {\n%%v: int32[2] = constant([7, 8])\n%%s: int64[3] = constant([0, 0, 2])\n"
        "%%i: int64[2, 1] = constant([1, 4])\n%%d: int64[1] = constant([5])\n%s\n}\n",
        outputs);
    write_text("g.weft", text);
}

TEST(run_prints_the_parts_of_a_tensor_together_and_saves_them_apart) {
    write_parts("output \"r.values\" = %v\noutput \"r.row_splits0\" = %s\noutput \"s.values\" = "
                "%v\noutput \"s.indices\" = %i\noutput \"s.dense_shape\" = %d\n");
    assert_string_equal(succeed("run g.weft"),
                        "r: int32[2, None]\n[[], [7, 8]]\n"
                        "s: sparse int32[5] with 2 values\n[1]: 7\n[4]: 8\n");
    succeed("run g.weft --out-dir out");
    assert_int_equal(count_entries("out"), 5);
}

TEST(run_prints_outputs_apart_that_only_look_like_parts) {
    write_parts("output \"r.values\" = %v\noutput \"r.row_splits0\" = %d\noutput \"s.values\" = "
                "%v\noutput \"s.indices\" = %d\n");
    assert_string_equal(succeed("run g.weft"),
                        "r.values: int32[2]\n[7, 8]\nr.row_splits0: int64[1]\n[5]\n"
                        "s.values: int32[2]\n[7, 8]\ns.indices: int64[1]\n[5]\n");
}

TEST(run_saves_the_outputs_named) {
    write_files();
    assert_string_equal(succeed("run --input x=x.npy --input=spare=x.npy --output square "
                                "--output=y --output=y --out-dir new/out -- g.pb"),
                        "");
    assert_pair("new/out/square.npy", 4, 9);
    assert_pair("new/out/y.npy", -4, -9);
    assert_int_equal(count_entries("new/out"), 2);
}

TEST(the_common_options_keep_the_answer) {
    write_files();
    succeed("run g.pb --input=x=x.npy --out-dir=. -O0 --threads=3 --cpu=x86-64 --shape=x=1,?");
    assert_pair("y.npy", -4, -9);
}

TEST(an_inner_node_may_be_fed) {
    write_files();
    succeed("run g.pb --input=square=x.npy --out-dir=.");
    assert_pair("y.npy", -2, -3);
}

TEST(an_unknown_rank_comes_from_the_file_or_the_shape) {
    graphdef def = {0};
    add_node(&def, "x Placeholder", type_attribute("dtype", DT_FLOAT));
    add_node(&def, "y Rank x", NO_FIELDS);
    save_graph(&def);
    assert_string_equal(succeed("run g.pb --input=x=x.npy"), "y: int32[] 2\n");
    assert_contains(succeed("dump g.pb --shape=x=4,5,6"), "float32[4, 5, 6]");
    assert_contains(succeed("dump g.pb --shape=x=batch,?,batch"), "float32[batch, x_1, batch]");
    assert_weft_fails("dump g.pb", 1, "rank is unknown");
}

TEST(names_cannot_leave_the_folder_or_collide) {
    const char *cases[][2] = {
        {"dense/bias", "out/dense/bias.npy"},
        {"dense//bias", "out/dense/%2Fbias.npy"},
        {"../up", "out/..%2Fup.npy"},
        {"..%2Fup", "out/..%252Fup.npy"},
        {"/root", "out/%2Froot.npy"},
        {"a", "out/a.npy"},
        {"./a", "out/.%2Fa.npy"},
        {"a.npy/b", "out/a.npy%2Fb.npy"},
        {".", "out/..npy"},
        {"..", "out/...npy"},
        {"a/", "out/a/.npy"},
        {"größe\"*/", "out/größe\"*/.npy"},
        {"a\n\033[2J\xff", "out/a%0A%1B[2J%FF.npy"},
    };
    graphdef def = {0};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        add_floats(&def, cases[i][0], (float[]){(float)i, 1}, 2);
    }
    save_graph(&def);
    succeed("run g.pb --out-dir=out");
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_pair(cases[i][1], (float)i, 1);
    }
}

TEST(long_names_are_cut_and_stay_apart) {
    char text[1024];
    snprintf(text, sizeof(text),
             "weft 1 graph { %%c: float32[2] = constant([1, 2]) output \"a/%0300d\" = %%c "
             "output \"a/%0300d\" = negate(%%c) }",
             1, 2);
    write_text("g.weft", text);
    succeed("run g.weft --out-dir=out");
    snprintf(text, sizeof(text), "out/a%%2F%0196d%%~0.npy", 0);
    assert_pair(text, 1, 2);
    snprintf(text, sizeof(text), "out/a%%2F%0196d%%~1.npy", 0);
    assert_pair(text, -1, -2);
}

TEST(names_stay_text_on_the_terminal) {
#define NAME "\"é\\\"\\n\\x1b[2J\\xe2\\x80\\xae*/\""
    write_text("g.weft", "weft 1 graph { %c: int8[] = constant(1) output " NAME " = %c }");
    assert_string_equal(succeed("run g.weft"), NAME ": int8[] 1\n");
    assert_contains(succeed("dump g.weft"), "output " NAME " = %0\n");
    assert_contains(succeed("info g.weft"), "  " NAME ": int8[]\n");
    assert_contains(succeed("info g.weft --json"), "\"\\u00E9\\\"\\n\\u001B[2J\\u202E*/\"");
    assert_weft_fails("run g.weft --output=y\033", 1,
                      "\"y\\x1b\"; the graph has \"é\"\\n\\x1b[2J\\xe2\\x80\\xae*/\"\n");
    write_text("g.weft", "weft 1 graph { %c: int8[] = constant(1) %y = exp(%c) from op " NAME " }");
    assert_weft_fails("run g.weft", 1, "INVALID_ARGUMENT: op " NAME ": ");
    assert_null(strchr(read_text("stderr"), '\033'));
#undef NAME
}

TEST(an_error_in_a_text_shows_its_line) {
    write_text("g.weft", "weft 1\r\ngraph {\r\n\t%名 = exp(%z) # \033\r\n}");
    assert_int_equal(weft("run g.weft"), 1);
    assert_string_equal(read_text("stderr"),
                        "INVALID_ARGUMENT: \"g.weft\", line 3, column 11: %z is not defined\n"
                        "    3 | \t%名 = exp(%z) # \\x1b\n"
                        "      | \t          ^\n");
    char text[1024];
    snprintf(text, sizeof(text), "weft 1 graph {%300s? #%300s", "", "");
    write_text("g.weft", text);
    assert_weft_fails("run g.weft", 1, "    1 | ...  ");
    assert_in_range(strlen(read_text("stderr")), 300, 450);
}

TEST(a_file_that_is_no_graph_is_recognised) {
    write_files();
    assert_int_equal(rename("g.pb", "binary.weft"), 0);
    assert_int_equal(mkdir("model", ACCESSPERMS), 0);
    write_text("model/saved_model.pb", "\x08\x01\x12\x02\x0a\x01");
    write_text("g.pbtxt", "# A graph\nnode {\n  name: \"x\"\n}\n");
    write_text("g.onnx", "\x08\x08\x12\x07pytorch");
    write_text("g.txt", "\xef\xbb\xbf# Mine\nweft 1 graph {}");
    write_text("empty.pb", "");
    write_text("empty.weft", "");
    write_bytes("marked.weft", "\xff\xfew\0e\0", 6);
    write_bytes("wide.weft", "\0w\0e\0f\0t", 8);
    const char *cases[][2] = {
        {"info model", "the folder of a SavedModel"},
        {"run model/saved_model.pb", "it is a SavedModel"},
        {"run g.pbtxt", "protobuf's text format"},
        {"info g.onnx", "an ONNX model"},
        {"run x.npy", "a NumPy array"},
        {"run g.txt", "a file name that ends in .weft"},
        {"run binary.weft", "it is a binary GraphDef"},
        {"run empty.pb", "it is empty"},
        {"run empty.weft", "it is empty"},
        {"run marked.weft", "UTF-16"},
        {"run wide.weft", "UTF-16"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_weft_fails(cases[i][0], 1, cases[i][1]);
    }
}

TEST(a_failure_exits_with_1_and_names_its_cause) {
    write_files();
    save_array("ints.npy", WF_INT8, WF_SHAPE(1, 2), "ab");
    save_array("long.npy", WF_FLOAT32, WF_SHAPE(1, 3), (float[]){1, 2, 3});
    const char *cases[][2] = {
        {"run absent.pb", "NOT_FOUND: cannot read \"absent.pb\""},
        {"run x.npy", "INVALID_ARGUMENT: not a binary GraphDef"},
        {"run g.pb --input=x=absent.npy", "NOT_FOUND: cannot read \"absent.npy\""},
        {"run g.pb --input=x=g.pb", "\"g.pb\" is not a .npy file"},
        {"run g.pb", "no --input gives \"x\"; the inputs are \"x\" (float32[x_0, 2])"},
        {"run g.pb --input=z=x.npy", "no node \"z\"; its inputs are \"x\", \"spare\""},
        {"run g.pb --input=x=x.npy --output=z", "no node \"z\"; its sinks are \"y\""},
        {"run g.pb --input=x=ints.npy --out-dir=out", "int8[1, 2]"},
        {"bench g.pb --input=x=long.npy", "float32[1, 3]"},
        {"run g.pb --input=x=x.npy --shape=x=5,2", "float32[5, 2]"},
        {"run g.pb --input=x=x.npy --out-dir=g.pb", "FAILED_PRECONDITION: cannot write"},
        {"run g.pb --input=x=x.npy --cpu=z80", "x86-64-v3"},
        {"run g.pb --output=sqaure", "no node \"sqaure\" (did you mean \"square\"?)"},
        {"dump g.pb --stage=kernel", "(did you mean \"kernels\"?)"},
        {"dump g.pb --stage=last", "kernels"},
        {"compile g.pb -o absent/model.o", "NOT_FOUND: cannot write"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_weft_fails(cases[i][0], 1, cases[i][1]);
    }
    assert_int_not_equal(access("out", F_OK), 0);
}

TEST(bad_data_names_the_node_and_writes_nothing) {
    graphdef def = {0};
    add_node(&def, "n Placeholder", type_attribute("dtype", DT_INT32));
    add_node(&def, "ratio FloorDiv n n", NO_FIELDS);
    save_graph(&def);
    save_array("n.npy", WF_INT32, WF_SHAPE(2), (int32_t[]){1, 0});
    assert_weft_fails("run g.pb --input=n=n.npy --out-dir=.", 1,
                      "INVALID_ARGUMENT: FloorDiv \"ratio\"");
    assert_contains(read_text("stderr"), "in ratio = FloorDiv(int32[n_0], int32[n_0])");
    assert_int_not_equal(access("ratio.npy", F_OK), 0);
}

TEST(a_dumped_graph_runs) {
    write_files();
    write_text("g.weft", succeed("dump g.pb --output=y --output=square"));
    succeed("run g.weft --input=x=x.npy --output=square --shape=x=1,2 --out-dir=out");
    assert_pair("out/square.npy", 4, 9);
    assert_int_equal(count_entries("out"), 1);
    assert_weft_fails("run g.weft --input=z=x.npy", 1, "no input \"z\"; the inputs are \"x\"");
    assert_weft_fails("run g.weft --input=x=x.npy --output=z", 1, "square");
    assert_weft_fails("dump g.weft --stage=llvm --output=Square", 1, "did you mean \"square\"?");
    assert_weft_fails("run g.weft --input=x=x.npy --shape=x=5,2", 1, "float32[5, 2]");
}

TEST(dump_shows_the_stage_asked_for) {
    write_files();
    assert_contains(succeed("dump g.pb --stage=llvm"), "fmul");
}

TEST(bench_reports_two_times) {
    write_files();
    const char *json = succeed("bench g.pb --input=x=x.npy --json");
    const char *keys[] = {"{\"median_us\": ", ", \"compile_ms\": "};
    for (size_t i = 0; i < 2; i++) {
        assert_memory_equal(json, keys[i], strlen(keys[i]));
        char *end = NULL;
        assert_true(strtod(json + strlen(keys[i]), &end) > 0);
        json = end;
    }
    assert_string_equal(json, "}\n");
    assert_contains(succeed("bench g.pb --input=x=x.npy"), " us (median of ");
}

TEST(compile_writes_an_object_and_its_header) {
    write_files();
    succeed("compile g.pb -o squares.o");
    assert_memory_equal(read_text("squares.o"), "\177ELF", 4);
    assert_contains(read_text("squares.h"), "squares");
}

TEST(run_takes_and_prints_strings) {
    write_text("g.weft", "weft 1 graph { %x: string[n] = input(\"x\") output \"y\" = %x }");
    wf_array array = wf_array_wrap_strings(WF_SHAPE(2), "a\tb", 3, (int64_t[]){0, 2, 3});
    assert_int_equal(wf_npy_save("x.npy", &array, NULL), WF_OK);
    succeed("run g.weft --input x=x.npy --out-dir out");
    assert_string_equal(succeed("run g.weft --input x=out/y.npy"),
                        "y: string[2]\n[\"a\\t\", \"b\"]\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(bad_usage_exits_with_2),
        FOLDER_TEST(an_inputs_name_and_its_path_may_have_equals_signs),
        FOLDER_TEST(a_values_name_reaches_errors_reports_and_profiles),
        FOLDER_TEST(run_prints_the_sinks),
        FOLDER_TEST(run_prints_the_parts_of_a_tensor_together_and_saves_them_apart),
        FOLDER_TEST(run_prints_outputs_apart_that_only_look_like_parts),
        FOLDER_TEST(run_saves_the_outputs_named),
        FOLDER_TEST(the_common_options_keep_the_answer),
        FOLDER_TEST(an_inner_node_may_be_fed),
        FOLDER_TEST(an_unknown_rank_comes_from_the_file_or_the_shape),
        FOLDER_TEST(names_cannot_leave_the_folder_or_collide),
        FOLDER_TEST(long_names_are_cut_and_stay_apart),
        FOLDER_TEST(names_stay_text_on_the_terminal),
        FOLDER_TEST(an_error_in_a_text_shows_its_line),
        FOLDER_TEST(a_file_that_is_no_graph_is_recognised),
        FOLDER_TEST(a_failure_exits_with_1_and_names_its_cause),
        FOLDER_TEST(bad_data_names_the_node_and_writes_nothing),
        FOLDER_TEST(a_dumped_graph_runs),
        FOLDER_TEST(dump_shows_the_stage_asked_for),
        FOLDER_TEST(bench_reports_two_times),
        FOLDER_TEST(compile_writes_an_object_and_its_header),
        FOLDER_TEST(run_takes_and_prints_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
