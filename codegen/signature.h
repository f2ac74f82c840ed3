// The parameters of an object's typed entry points, which the header declares and the object
// defines: the symbolic sizes, the inputs and the outputs, as in
//
//     wf_status mlp_run(int64_t batch, const float *x, float *y, options, error);
#ifndef CODEGEN_SIGNATURE_H
#define CODEGEN_SIGNATURE_H

#include "ir/loop_model.h"

// How the caller passes a port.
typedef enum port_passing {
    PASS_NOTHING, // an input that isn't needed
    PASS_VALUE,   // an input that is one real number or one bool
    PASS_POINTER, // elements, whose shape is sums and products of the sizes that are parameters
    PASS_ARRAY,   // a wf_array
} port_passing;

typedef struct port_parameter {
    const char *name;
    const loop_port *port;
    port_passing passing;
    bool is_output;
} port_parameter;

typedef struct input_size {
    const char *name;
    const ir_size *symbol;
    bool is_parameter; // or else only a wf_array has it
} input_size;

typedef struct entry_signature {
    const char *prefix; // of every symbol
    const char *model_symbol;
    const char *run_symbol;
    const char *scratch_symbol;     // NULL if the scratch's size depends on the data
    IR_ARRAY(input_size) sizes;     // those that are parameters
    IR_ARRAY(port_parameter) ports; // every input, and then every output
    ir_map sizes_by_symbol;
} entry_signature;

const entry_signature *signature_of(const loop_model *model, const char *prefix);

// Whether the port is a parameter of the function that runs, or else of the one that measures.
bool takes_port(const port_parameter *port, bool runs);

// NULL unless the atom is a size of a needed input.
const input_size *find_size(const entry_signature *signature, const ir_atom *atom);

#endif
