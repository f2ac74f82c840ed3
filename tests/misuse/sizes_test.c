// Sizes whose product overflows, wherever they first become known.
#include <weft/weft.h>

#include "runtime/abi.h"
#include "tests/support/test.h"

// Its square is 0 in 64 bits.
static const int64_t side = (int64_t)1 << 32;

typedef wf_tensor *use_of_square(wf_tensor *square);

static wf_tensor *first_sorted(wf_tensor *square) {
    return wf_index(wf_sort(wf_reshape(square, WF_SIZES(-1)), 0, NULL), ":1");
}

static wf_tensor *sum(wf_tensor *square) {
    return wf_reduce_sum(square, WF_ALL_AXES, NULL);
}

static use_of_square *const uses[] = {wf_identity, first_sorted, wf_size_of, sum};

// The input has no elements, so any number of rows can be given.
static wf_graph *square_graph(const char *sizes, use_of_square *use) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *rows = wf_dim(wf_input(graph, "x", WF_FLOAT32, sizes), 0);
    wf_output("y", use(wf_ones(graph, WF_FLOAT32, WF_SIZES(rows, rows))));
    return graph;
}

TEST(building_refuses_them) {
    for (size_t i = 0; i < sizeof(uses) / sizeof(uses[0]); i++) {
        wf_graph *graph = square_graph("4294967296, 0", uses[i]);
        wf_error error;
        assert_int_equal(wf_graph_status(graph, &error), WF_RESOURCE_EXHAUSTED);
        assert_contains(error.message, "overflow");
        wf_graph_free(graph);
    }
}

TEST(binding_refuses_them) {
    for (size_t i = 0; i < sizeof(uses) / sizeof(uses[0]); i++) {
        wf_graph *graph = square_graph("n, 0", uses[i]);
        wf_compile_options options = {.shapes = &(wf_shape_binding){"x", "4294967296, 0"}, 1};
        wf_error error;
        assert_null(wf_compile(graph, &options, &error));
        assert_contains(error.message, "overflow");
        wf_graph_free(graph);
    }
}

TEST(a_run_refuses_them) {
    for (size_t i = 0; i < 2 * sizeof(uses) / sizeof(uses[0]); i++) {
        wf_graph *graph = square_graph("n, 0", uses[i / 2]);
        wf_program *program = wf_compile(graph, &(wf_compile_options){.unoptimized = i % 2}, NULL);
        wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(side, 0), NULL);
        wf_array y = {0};
        wf_error error;
        assert_int_equal(wf_run(program, &x, 1, &y, 1, NULL, &error), WF_RESOURCE_EXHAUSTED);
        assert_contains(error.message, i < 2 ? "is too large" : "overflows");
        wf_program_free(program);
        wf_graph_free(graph);
    }
}

TEST(the_typed_entry_refuses_them) {
    wf_graph *graph = wf_graph_new();
    wf_output("y", wf_negative(wf_input(graph, "x", WF_FLOAT32, "n, m")));
    wf_program *program = wf_compile(graph, NULL, NULL);
    float values[2] = {0};
    const int64_t sizes[] = {side, side};
    rt_argument arguments[] = {{.pointer = &values[0], .sizes = sizes},
                               {.pointer = &values[1], .sizes = sizes}};
    wf_array arrays[2];
    wf_error error;
    wf_rt_run_typed(wf_program_model(program), arguments, arrays, NULL, &error);
    assert_contains(error.message, "has sizes whose product overflows");
    wf_program_free(program);
    wf_graph_free(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(building_refuses_them),
        cmocka_unit_test(binding_refuses_them),
        cmocka_unit_test(a_run_refuses_them),
        cmocka_unit_test(the_typed_entry_refuses_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
