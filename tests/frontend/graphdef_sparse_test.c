// TensorFlow's ops on the parts of sparse tensors.
#include <stdlib.h>

#include "tests/support/graphdef_writer.h"
#include "tests/support/ops.h"

#define INDICES(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)

// One result of a node "y" whose inputs, from "a" to "d", are the operands.
static wf_tensor *imported(const char *words, fields attributes, const char *output,
                           wf_list operands) {
    static const char *const names[] = {"a", "b", "c", "d"};
    graphdef def = {0};
    wf_feed feeds[sizeof(names) / sizeof(names[0])];
    for (size_t i = 0; i < operands.count; i++) {
        add_node(&def, (const char[]){names[i][0], ' ', 'X', '\0'}, NO_FIELDS);
        feeds[i] = (wf_feed){names[i], operands.items[i]};
    }
    add_node(&def, words, attributes);
    wf_tensor *result = NULL;
    wf_import_options options = {&output, 1, &result, feeds, operands.count};
    wf_import_graphdef(graph, def.bytes, def.size, &options, NULL);
    free(def.bytes);
    return result;
}

static wf_tensor *to_dense(wf_tensor *indices, wf_tensor *shape, bool validates) {
    return imported("y SparseToDense a b c d", bool_attribute("validate_indices", validates), "y",
                    WF_LIST(indices, shape, FLOATS("2", 1, 2), FLOATS("", 9)));
}

TEST(sparse_to_dense_takes_its_rank_from_the_indices_or_the_shape) {
    assert_tensor(to_dense(INTS("2", 2, 0), INTS("1", 3), false), "float32[3]", 2, 9, 1);
    wf_tensor *square = wf_ensure_shape(INTS("2", 2, 2), WF_SIZES(2));
    assert_tensor(to_dense(INTS("2, 2", 0, 1, 1, 0), square, true), "float32[2, 2]", 9, 1, 2, 9);
    assert_fails(to_dense(INTS("2", 2, 0), INTS("1", 3), true),
                 "index 1 is out of row-major order");
}

static wf_tensor *reordered(const char *output, wf_tensor *shape) {
    return imported("y SparseReorder a b c", NO_FIELDS, output,
                    WF_LIST(INDICES("4, 2", 7, 0, -1, 1, 7, -4, 7, 0), INTS("4", 1), shape));
}

TEST(sparse_reorder_sorts_any_indices_of_any_rank) {
    assert_tensor(reordered("y", INDICES("2", 2, 2)), "int64[4, 2]", -1, 1, 7, -4, 7, 0, 7, 0);
    assert_tensor(reordered("y:1", INDICES("2", 2, 2)), "int32[4]", 2, 3, 1, 4);
    assert_fails(reordered("y:1", INDICES("3", 2)), "and dense shape int64[3] do not fit");
}

static wf_tensor *product(wf_tensor *indices, wf_tensor *shape, const char *adjoint) {
    return imported("y SparseTensorDenseMatMul a b c d", bool_attribute(adjoint, true), "y",
                    WF_LIST(indices, FLOATS("2", 1, 10), shape, FLOATS("2, 2", 1)));
}

TEST(sparse_matmul_takes_adjoints_and_checks_its_indices) {
    wf_tensor *indices = INTS("2, 2", 1, 0, 0, 0);
    assert_tensor(product(indices, INDICES("2", 2, 1), "adjoint_a"), "float32[1, 2]", 13, 24);
    assert_tensor(product(indices, INDICES("2", 2, 2), "adjoint_b"), "float32[2, 2]", 10, 30, 1, 3);
    assert_fails(product(indices, INDICES("2", 1, 2), "adjoint_b"),
                 "coordinate 0 of sparse index 0 is 1, which is not in [0, 1)");
    assert_fails(product(INTS("2, 2", 0, 0, 0, 2), INDICES("2", 1, 2), "adjoint_b"),
                 "coordinate 1 of sparse index 1 is 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(sparse_to_dense_takes_its_rank_from_the_indices_or_the_shape),
        WITH_ANY_CODE(sparse_reorder_sorts_any_indices_of_any_rank),
        WITH_ANY_SIZES(sparse_matmul_takes_adjoints_and_checks_its_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
