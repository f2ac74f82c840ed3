#include "codegen/signature.h"

#include <string.h>

#include "codegen/identifiers.h"

const input_size *find_size(const entry_signature *signature, const ir_atom *atom) {
    return ir_map_get(&signature->sizes_by_symbol, &atom->id, sizeof(atom->id));
}

bool takes_port(const port_parameter *port, bool runs) {
    return runs ? port->passing != PASS_NOTHING : !port->is_output && port->passing == PASS_ARRAY;
}

static port_passing passing_of_input(const loop_port *port) {
    const ir_node *node = port->node;
    if (!port->is_needed) {
        return PASS_NOTHING;
    }
    if (node->dtype == WF_STRING) {
        return PASS_ARRAY;
    }
    return node->shape.rank == 0 && ir_dtype_is(node->dtype, IR_ORDERED) ? PASS_VALUE
                                                                         : PASS_POINTER;
}

static bool is_polynomial_of_parameters(const entry_signature *signature, const ir_size *size) {
    for (size_t t = 0; t < size->term_count; t++) {
        for (size_t f = 0; f < size->terms[t].factor_count; f++) {
            const input_size *factor = find_size(signature, size->terms[t].factors[f]);
            if (factor == NULL || !factor->is_parameter) {
                return false;
            }
        }
    }
    return true;
}

// A pointer's room cannot be checked, so it is only for sizes that are hard to get wrong.
static port_passing passing_of_output(const entry_signature *signature, const loop_port *port) {
    const ir_node *node = port->node;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (!is_polynomial_of_parameters(signature, node->shape.sizes[axis])) {
            return PASS_ARRAY;
        }
    }
    return node->dtype == WF_STRING ? PASS_ARRAY : PASS_POINTER;
}

// A size that was declared without a name has a fresh one, such as "_3".
static bool is_unnamed(const ir_atom *symbol) {
    return symbol->name[0] == '_' &&
           symbol->name[1 + strspn(symbol->name + 1, "0123456789")] == '\0';
}

static void add_sizes(entry_signature *signature, ir_map *taken, const port_parameter *input) {
    const ir_shape *shape = &input->port->node->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        ir_context *context = shape->sizes[axis]->context;
        const ir_atom *symbol = ir_size_atom(shape->sizes[axis]);
        if (symbol == NULL || find_size(signature, symbol) != NULL) {
            continue;
        }
        const char *name =
            is_unnamed(symbol) ? ir_format(context, "%s_%d", input->name, axis) : symbol->name;
        input_size size = {parameter_name_of(context, taken, name, "size"), symbol->size,
                           input->passing == PASS_POINTER};
        ir_map_put(context, &signature->sizes_by_symbol, &symbol->id, sizeof(symbol->id),
                   ir_copy(context, &size, sizeof(size)));
        if (size.is_parameter) {
            IR_PUSH(context, &signature->sizes, size);
        }
    }
}

static void add_inputs(entry_signature *signature, ir_map *taken, const loop_program *program) {
    for (size_t i = 0; i < program->given_count; i++) {
        const loop_port *port = &program->inputs.items[i];
        port_parameter input = {NULL, port, passing_of_input(port)};
        if (input.passing != PASS_NOTHING) {
            input.name = parameter_name_of(program->context, taken, port->name, "input");
        }
        if (input.passing == PASS_POINTER) {
            add_sizes(signature, taken, &input);
        }
        IR_PUSH(program->context, &signature->ports, input);
    }
    for (size_t i = 0; i < program->given_count; i++) {
        if (signature->ports.items[i].passing == PASS_ARRAY) {
            add_sizes(signature, taken, &signature->ports.items[i]);
        }
    }
}

static bool scratch_is_known(const loop_model *model) {
    for (size_t i = 0; i < model->programs.count; i++) {
        if (loop_memory_depends_on_data(model->programs.items[i])) {
            return false;
        }
    }
    return true;
}

const entry_signature *signature_of(const loop_model *model, const char *prefix) {
    ir_context *context = model->context;
    const loop_program *program = model->programs.items[0];
    entry_signature *signature = IR_NEW(context, entry_signature);
    signature->prefix = prefix;
    signature->model_symbol = ir_format(context, "%s_model", prefix);
    signature->run_symbol = ir_format(context, "%s_run", prefix);
    signature->scratch_symbol =
        scratch_is_known(model) ? ir_format(context, "%s_scratch_bytes", prefix) : NULL;
    ir_map taken = {0};
    add_inputs(signature, &taken, program);
    for (size_t i = 0; i < program->outputs.count; i++) {
        const loop_port *port = &program->outputs.items[i];
        port_parameter output = {parameter_name_of(context, &taken, port->name, "output"), port,
                                 passing_of_output(signature, port), .is_output = true};
        IR_PUSH(context, &signature->ports, output);
    }
    return signature;
}
