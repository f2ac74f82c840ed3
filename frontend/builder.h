// What the op builders and the importer share.
//
// A builder fails as the rest of the compiler does, by jumping to the context's handler. A public
// call that finds no handler is the outermost one: it installs a handler and an origin, and turns a
// jump into a failed result. Public calls inside it keep both, so compositions check no errors.
// To build under an origin of its own, the importer calls builders inside ir_try(), with
// context->origin set. The other functions here may only be called under a handler.
#ifndef FRONTEND_BUILDER_H
#define FRONTEND_BUILDER_H

#include <weft/weft.h>

#include "frontend/graph.h"

// Calls -----------------------------------------------------------------------------------------

#ifndef __clang__
// After the jump a builder reads none of its variables but `call`, which lives in memory.
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

typedef struct op_call {
    wf_graph *graph;
    bool outermost;
    jmp_buf handler;
} op_call;

// The first line of a public builder whose tensor operands are the arguments.
#define BEGIN_OP(...) BEGIN_OP_RETURNING(call_failure(&call), NULL, OPERANDS(__VA_ARGS__))

// The same for any builder: its result after a failure, its graph or NULL to take that of the
// operands, and the list of its operands. The op's name is the function's.
#define BEGIN_OP_RETURNING(failure, graph_or_null, operands) \
    __attribute__((cleanup(call_end))) op_call call;         \
    if (!call_begin(&call, graph_or_null, operands)) {       \
        return failure;                                      \
    }                                                        \
    if (call.outermost) {                                    \
        if (setjmp(call.handler) != 0) {                     \
            return failure;                                  \
        }                                                    \
    }                                                        \
    call_check_operands(&call, __func__, operands)

// A list that lives until the end of the block.
#define OPERANDS(...) \
    ((wf_list){IR_COUNT(((wf_tensor *[]){__VA_ARGS__})), (wf_tensor *[]){__VA_ARGS__}})
#define NO_OPERANDS ((wf_list){0})

// Returns false if there is no graph, or if it has already failed.
bool call_begin(op_call *call, wf_graph *graph, wf_list operands);
void call_check_operands(op_call *call, const char *function, wf_list operands);
void call_end(op_call *call);
wf_tensor *call_failure(const op_call *call);
wf_list call_failure_list(const op_call *call);

// Tensors ---------------------------------------------------------------------------------------

// Fails if the node has more than WF_MAX_RANK axes.
wf_tensor *tensor_new(wf_graph *graph, const ir_node *node);

// The elements of an integer tensor, in row-major order, as sizes. Their number must be known.
typedef struct size_vector {
    size_t count;
    const ir_size **items;
} size_vector;
size_vector tensor_sizes(wf_tensor *tensor, const char *what);

// The value of an integer tensor with one element, or of one with an axis in each element, which
// must be known now. `what` names the tensor in errors, as in "the axis".
int64_t tensor_known_integer(wf_tensor *tensor, const char *what);
int tensor_known_axis(wf_tensor *tensor, const char *what);
wf_axes tensor_known_axes(wf_tensor *tensor, const char *what);

#endif
