// The graph: immutable, hash-consed nodes in the order in which they were added, so every node
// comes after its operands, and after the node that defines any symbol it uses. A pass builds a new
// graph from an old one.
#ifndef IR_GRAPH_H
#define IR_GRAPH_H

#include "ir/op.h"
#include "ir/shape.h"

typedef struct ir_graph ir_graph;
typedef struct ir_node ir_node;

enum {
    IR_MAX_LOOP_DEPTH = 32
};

// The body of a loop. Maps, branches, scans and while loops are all loops: see ir/loops.h. Where a
// scope is expected, NULL is the graph's top level.
typedef struct ir_scope {
    const ir_node *loop;
    const ir_node *end; // NULL while the body is being built
    struct ir_scope *outer;
    int depth; // 1 for an outermost loop
} ir_scope;

typedef enum ir_relation {
    IR_RELATION_EQUAL,
    IR_RELATION_AT_MOST,
    IR_RELATION_BROADCASTS, // left is 1 or equals right
} ir_relation;

// A fact about sizes that could not be proved when compiling, and so is checked whenever its scope
// runs.
typedef struct ir_condition {
    ir_relation relation;
    const ir_size *left;
    const ir_size *right;
    const char *cause; // each "{}" takes the next of `values`
    size_t value_count;
    const ir_size *const *values;
    const ir_origin *origin;
    const ir_scope *scope;
} ir_condition;

// What each primitive means, and the attributes that it reads. `dtype` and `shape` are inferred
// unless they are listed.
//
//   input           dtype, shape, text: its name, part: an ir_input_role. Each size is a constant
//                   or one symbol.
//   constant        dtype, shape, data: the elements, in row-major order.
//   sizes           dtype, shape, sizes: the elements.
//   iota            dtype, shape of rank 1: 0, 1, 2, ...
//   unset           dtype, shape: any values, and no work.
//   reshape         shape
//   transpose       permutation: axis i of the result is axis permutation[i] of the operand.
//   slice           shape, sizes: a start for each axis, then a step of either sign for each.
//   broadcast       shape, of the operand's rank. Each size of the operand is 1 or the result's.
//   windows         axis, sizes: count, length, stride, dilation, none negative. The axis becomes
//                   [count, length], where element (i, k) is element i * stride + k * dilation.
//   require         relation, text: the cause, sizes: left, right, values. Its operand, unchanged.
//   identity        part: any number that tells it from others. Its operand, unchanged.
//   custom_gradient text: the name of a rule, sizes: its parameters. Operands: the rule's results,
//                   of which the first is the value, and its arguments.
//   custom_result   part. Operands: that result of a custom_gradient, and the custom_gradient.
//   cast, bitcast   dtype. A bitcast keeps the width.
//   select          Operands: a bool, the value where it is true, the value where it is false.
//   check           text: the cause. Operands: a bool, and a value that is also the result. Where
//                   the bool is false the run fails; the cause's first "{}" takes the element's
//                   position, its second takes the value, and any more take `sizes`. The first
//                   `axis` axes are those of maps: they are reported apart from the position.
//                   A "{_}" takes its turn like a "{}", but shows nothing. A string is quoted.
//                   With `exclusive`, the last of `sizes` is shown in place of the position.
//   divide, remainder, floor_divide, floor_mod, power
//                   On integers, the first two truncate. None can trap: a divisor of 0 or a
//                   negative exponent gives some value, and a builder puts a check on that operand.
//   philox          Operands, all uint64: the low and the high half of a Philox-4x32-10 counter,
//                   the key, and which of the four words, from 0 to 3, is the uint32 result.
//   gather          axis. Operands: values, and int32 or int64 indices with the result's shape,
//                   which is that of the values but for the axis. Each index replaces the position
//                   along the axis. One out of range reads some element, so a builder checks it
//                   first. Unless the result is empty, the axis must not be.
//   scatter         axis, combiner (of one part; a product is never complex). Operands: the initial
//                   result, then indices and updates, which have its shape but for the axis. In
//                   order along the axis, each update is combined into the element that its index
//                   names, or dropped if that is out of range.
//   segment         axis, combiner, part. Operands: those of a reduce, then int64 starts and ends
//                   with the result's shape, which is theirs but for the axis. Reduces the elements
//                   from each start up to its end, both clamped to the axis.
//   call            routine, and sizes if it takes one: see IR_ROUTINES.
//   dot             x[..., m, k] times y[..., k, n]. They share sizes pointer for pointer.
//   pack            Its operand, laid out in memory in this order before anything reads it.
//   concat          axis
//   reduce          axis, combiner, part: which part is the result. The axis stays, with size 1.
//                   With one of `sizes`, each block of that many elements gives its own result.
//   scan            axis, combiner (a sum or a product), part, exclusive. It runs forwards.
//   loop, element, carried, next, stack, append, end, result
//                   See ir/loops.h.
//   callback        text: the function's name, exclusive: whether it is stateful, sizes: for each
//                   output, 1 if the function decides its sizes and otherwise 0. Operands: a bool
//                   scalar that only says what it comes after, the inputs, and then an unset with
//                   each output's dtype and shape. The result, an int64 vector, is 1 followed by
//                   the sizes that each output came to have. part: bit i is set if operand i + 1 is
//                   float[..., 2] and the function sees it, and sizes it, as complex[...].
//   returned        part. That output of its operand, a callback. One whose sizes the function
//                   decides is flattened, with sizes: a '$' symbol for its length.
//   define_size     sizes: a '$' symbol, which takes the value of the scalar operand.
//   variable        text: its name, exclusive: whether it is trainable. Its value as the run
//   starts.
//                   The operand is its initial value, which only an initialiser computes.
//   assigned        text: the name of an update. Operands: a variable's value so far, and the value
//                   that is the result instead if that update is chosen. Shape inference removes
//                   both of these, and no gradient passes through either.
//   unpack_complex  complex[...] as float[..., 2], and pack_complex the reverse.
struct ir_node {
    ir_op op;
    size_t operand_count;
    const ir_node *const *operands;
    wf_dtype dtype;
    ir_shape shape;

    int axis;
    int part;
    bool exclusive;
    ir_combiner combiner;
    ir_relation relation;
    ir_routine routine;
    uint8_t permutation[IR_MAX_RANK];
    size_t size_count;
    const ir_size *const *sizes;
    const char *text;
    const void *data;

    // Set by ir_add_node().
    ir_graph *graph;
    size_t id; // its position in graph->nodes
    const ir_origin *origin;
    ir_scope *scope; // where it is computed; a loop is in its own body
    size_t condition_count;
    const ir_condition *conditions;
    size_t generation;   // the graph's, when it was added
    const ir_node *twin; // the first node that computes the same, which is usually itself
};

// Where an input's value comes from. The caller's inputs are first in the graph's list.
typedef enum ir_input_role {
    IR_GIVEN,
    IR_STORED,       // a variable
    IR_STORED_PAIRS, // a complex variable, as float[..., 2]
    IR_MISSING,      // an initialiser's last input: for each variable, whether the store lacked it
    IR_INPUT_ROLE_COUNT
} ir_input_role;

// Where each of the sizes of a windows node is.
enum {
    IR_WINDOW_COUNT,
    IR_WINDOW_LENGTH,
    IR_WINDOW_STRIDE,
    IR_WINDOW_DILATION,
    IR_WINDOW_SIZES
};

// The list above as data: the fields of a draft that count.
typedef enum ir_attribute {
    IR_HAS_DTYPE = 1 << 0,
    IR_HAS_SHAPE = 1 << 1,
    IR_HAS_AXIS = 1 << 2,
    IR_HAS_COMBINER = 1 << 3,
    IR_HAS_PART = 1 << 4,
    IR_HAS_EXCLUSIVE = 1 << 5,
    IR_HAS_RELATION = 1 << 6,
    IR_HAS_PERMUTATION = 1 << 7,
    IR_HAS_SIZES = 1 << 8,
    IR_HAS_TEXT = 1 << 9,
    IR_HAS_DATA = 1 << 10,
    IR_HAS_ROUTINE = 1 << 11,
} ir_attribute;

// Whether the primitive has any of these attributes.
bool ir_op_has(ir_op op, unsigned wanted);

typedef struct ir_output {
    const char *name;
    const ir_node *node;
} ir_output;

typedef struct ir_variable {
    const ir_node *node;
    const ir_node *value; // after the assignments so far
    size_t position;      // among the graph's
} ir_variable;

struct ir_graph {
    ir_context *context;
    IR_ARRAY(const ir_node *) nodes;
    IR_ARRAY(const ir_node *) inputs; // every pass keeps them all, in order
    IR_ARRAY(ir_output) outputs;
    // A bool scalar that depends on every effect, and so keeps them all live. NULL if there is
    // none.
    const ir_node *effects;
    // Adding a `variable` node lists it. Each is live, as its value is.
    IR_ARRAY(ir_variable *) variables;
    // The `next` of each stored input that a run overwrites. That happens only once nothing can
    // fail any more, and every node that uses the input sees its old value. Adding such a node
    // lists it.
    IR_ARRAY(const ir_node *) updates;
    ir_scope *scope; // that of the nodes being added, unless they can leave it
    // Shape inference moves the conditions of live nodes here, so that rewrites cannot lose them.
    IR_ARRAY(ir_condition) conditions;
    // In a user's graph, counts the public calls. A float or complex node is never shared or merged
    // with one of another generation, since a gradient with respect to either must not see the
    // other's uses. Shape inference copies the graph into one that has a single generation.
    size_t generation;
    ir_map interned;
    ir_map definitions;  // see ir_symbol_definition()
    ir_map size_symbols; // see ir_as_size()
    ir_map nexts;        // see ir_next_of()
    ir_map inputs_by_name;
    ir_map outputs_by_name;
    ir_map variables_by_name;
};

ir_graph *ir_graph_new(ir_context *context);

// Applies the primitive's shape rule to `draft`, and returns the graph's node for it: an existing
// one, a simpler one that it folds to, or a new one. Lists and text are copied, but `data` is
// borrowed and must outlive the graph. A broken rule fails with WF_INVALID_ARGUMENT. The node goes
// into the graph's scope, or further out: see ir/loops.h.
const ir_node *ir_add_node(ir_graph *graph, const ir_node *draft);

// Whether the node may be the x of a gradient, because an earlier public call made it.
bool ir_keeps_identity(const ir_node *node);

// A name that another node has as an output fails with WF_ALREADY_EXISTS.
void ir_add_output(ir_graph *graph, const char *name, const ir_node *node);

// NULL if there is none.
ir_variable *ir_find_variable(const ir_graph *graph, const char *name);

// Whether the node is an input that holds a variable.
bool ir_is_stored(const ir_node *node);

size_t ir_given_input_count(const ir_graph *graph);

// Adds a condition to the graph's, unless it is proved. One that is disproved fails, unless it
// is in a body, which may never run.
void ir_add_condition(ir_graph *graph, const ir_condition *condition);

// The '$' symbol that the node defines, or NULL. A loop's own is not one that nodes may use.
const ir_size *ir_defined_size(const ir_node *node);

// The first input with the symbol as a size, or the node that defines it, or NULL.
const ir_node *ir_symbol_definition(const ir_graph *graph, const ir_atom *symbol);

// Whether it is a '$' symbol.
bool ir_symbol_is_computed(const ir_atom *symbol);

// Calls `visit` for each use of a symbol in a node's shape and sizes, or in a condition.
typedef void ir_symbol_visitor(const ir_atom *symbol, void *argument);
void ir_visit_node_symbols(const ir_node *node, ir_symbol_visitor *visit, void *argument);
void ir_visit_condition_symbols(const ir_condition *condition, ir_symbol_visitor *visit,
                                void *argument);

// For each node, by id, whether an output, an effect or one of the graph's conditions depends on
// it, through operands, symbols or scopes. A live `end` may have dead operands after its first.
bool *ir_live_nodes(const ir_graph *graph);

// The same for whether one of these nodes does.
bool *ir_needed_nodes(const ir_graph *graph, const ir_node *const *roots, size_t count);

// The operand that gives the dtype and the shape of one of a callback's outputs.
const ir_node *ir_callback_output(const ir_node *callback, size_t position);

enum {
    IR_MAX_COMPLEX_ARGUMENTS = 31 // one for each bit of a callback's `part`
};

// What the function sees of an input or an output, given its position among the operands.
typedef struct ir_callback_type {
    wf_dtype dtype;
    int rank;
} ir_callback_type;
ir_callback_type ir_callback_operand_type(const ir_node *callback, size_t operand);

// The position of the operand that a check gives as its result.
size_t ir_passed_operand(const ir_node *check);

// How many complex numbers determine the spectrum of `length` reals.
const ir_size *ir_spectrum_length(const ir_size *length);

// The index into a view's operand that holds the view's element at `index`.
ir_shape ir_view_index(const ir_node *view, const ir_shape *index);

#endif
