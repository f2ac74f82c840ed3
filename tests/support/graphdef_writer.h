// Writes small GraphDefs byte by byte, so that tests can write wrong ones too.
#ifndef TESTS_SUPPORT_GRAPHDEF_WRITER_H
#define TESTS_SUPPORT_GRAPHDEF_WRITER_H

#include <weft/graphdef.h>

// TensorFlow's numbers for dtypes.
enum {
    DT_FLOAT = 1,
    DT_DOUBLE = 2,
    DT_INT32 = 3,
    DT_STRING = 7,
    DT_COMPLEX64 = 8,
    DT_INT64 = 9,
    DT_HALF = 19,
    DT_VARIANT = 21,
    DT_RESOURCE = 20,
};

// The fields of a TensorProto that hold its elements.
enum {
    TENSOR_CONTENT = 4,
    TENSOR_FLOATS = 5,
    TENSOR_STRINGS = 8,
    TENSOR_COMPLEX_PARTS = 9,
};

// Some encoded fields.
typedef struct fields {
    size_t size;
    unsigned char bytes[768];
} fields;

#define NO_FIELDS ((fields){0})

fields join_fields(fields first, fields second);
fields number_field(int number, int64_t value);
fields bytes_field(int number, const void *bytes, size_t size);

// A node's attributes.
fields empty_attribute(const char *name);
fields int_attribute(const char *name, int64_t value);
fields ints_attribute(const char *name, const int *values, size_t count);
fields bool_attribute(const char *name, bool value);
fields type_attribute(const char *name, int type);
fields text_attribute(const char *name, const char *text);
fields texts_attribute(const char *name, const char *words);
fields function_attribute(const char *function);
fields body_attribute(const char *name, const char *function);
fields shape_attribute(wf_shape shape);
fields tensor_attribute(int type, wf_shape shape, fields elements);

// Starts as its zero value. Free `bytes`.
typedef struct graphdef {
    unsigned char *bytes;
    size_t size;
    size_t capacity;
    size_t library_start; // of the latest library's functions
    size_t library_end;
} graphdef;

void add_versions(graphdef *def, int producer, int min_consumer);

// `words` are the node's name, its op and its inputs, as in "y AddV2 x split:1 ^check".
void add_node(graphdef *def, const char *words, fields attributes);

// A Case whose branches are the functions b0, b1 and so on.
void add_case(graphdef *def, const char *words, int branch_count);

// The same node, for the body of a function, where a result is named as in "sum:z:0".
fields body_node(const char *words, fields attributes);

// `signature` is the name, the arguments, the results and the control outputs, as in
// "f x y -> sum:z:0 x ^check".
void add_function(graphdef *def, const char *signature, fields body);

// A Placeholder of float32.
void add_placeholder(graphdef *def, const char *name, wf_shape shape);

// A Const vector of float32.
void add_floats(graphdef *def, const char *name, const float *values, size_t count);

// A Const scalar of int32.
void add_int(graphdef *def, const char *name, int32_t value);

// Imports one output into the graph, and frees the GraphDef. NULL if that fails.
wf_tensor *import_output(wf_graph *graph, graphdef def, const char *output, const wf_feed *feeds,
                         size_t feed_count);

#endif
