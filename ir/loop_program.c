#include "ir/loop_program.h"

#include <string.h>

loop_port_type loop_type_of_port(const loop_port *port) {
    const ir_node *node = port->node;
    if (!port->holds_pairs) {
        return (loop_port_type){node->dtype, node->shape};
    }
    return (loop_port_type){ir_dtype_of(IR_COMPLEX, 2 * wf_dtype_size(node->dtype)),
                            ir_shape_remove(&node->shape, node->shape.rank - 1)};
}

const loop_port *loop_variables(const loop_program *program) {
    return program->variable_count == 0 ? NULL : &program->inputs.items[program->given_count];
}

bool loop_initializes(const loop_program *program) {
    return program->inputs.count > program->given_count + program->variable_count;
}

const loop_site *loop_add_site(loop_program *program, loop_site site) {
    site.index = program->sites.count;
    const loop_site *added = ir_copy(program->context, &site, sizeof(site));
    IR_PUSH(program->context, &program->sites, added);
    return added;
}

void loop_add_callback(loop_program *program, const char *name) {
    if (ir_map_get(&program->callbacks_by_name, name, strlen(name)) == NULL) {
        ir_map_put(program->context, &program->callbacks_by_name, name, strlen(name), name);
        IR_PUSH(program->context, &program->callbacks, name);
    }
}

const loop_buffer *loop_kernel_buffer(const loop_kernel *kernel, const loop_buffer *buffer) {
    const loop_buffer *own =
        ir_map_get(&kernel->own_buffers, (const void *)&buffer, sizeof(const loop_buffer *));
    return own != NULL ? own : buffer;
}

const ir_size *loop_buffer_bytes(const loop_buffer *buffer) {
    return ir_size_scale(buffer->count, (int64_t)wf_dtype_size(buffer->dtype));
}

const ir_size *loop_align(const ir_size *bytes) {
    const ir_size *alignment = ir_size_constant(bytes->context, LOOP_ALIGNMENT);
    return ir_size_multiply(ir_size_ceil_divide(bytes, alignment), alignment);
}

// `read` holds the ids of symbols.
static bool uses_any(const ir_map *read, const ir_size *const *sizes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < sizes[i]->leaf_count; j++) {
            const size_t *id = &sizes[i]->leaves[j]->size->id;
            if (ir_map_get(read, id, sizeof(*id)) != NULL) {
                return true;
            }
        }
    }
    return false;
}

static bool step_depends_on(const loop_program *program, const loop_step *step,
                            const ir_map *read) {
    switch (step->kind) {
    case LOOP_STEP_BIND:
    case LOOP_STEP_READ:
    case LOOP_STEP_PLACE:
    case LOOP_STEP_SWAP:
    case LOOP_STEP_REPEAT:
        return false;
    case LOOP_STEP_MEASURE:
        return true;
    case LOOP_STEP_CHECK:
        return uses_any(read, (const ir_size *[]){step->condition->left, step->condition->right},
                        2);
    case LOOP_STEP_OUTPUT: {
        const ir_shape *shape = &program->outputs.items[step->place].node->shape;
        return uses_any(read, shape->sizes, (size_t)shape->rank);
    }
    case LOOP_STEP_LAUNCH: {
        const loop_kernel *kernel = step->kernel;
        const ir_size *sizes[] = {loop_range_of(kernel->tile).end, kernel->tile_cycles,
                                  kernel->scratch_bytes};
        return uses_any(read, sizes, IR_COUNT(sizes));
    }
    case LOOP_STEP_CALL:
    case LOOP_STEP_CALLBACK:
        return read->count > 0;
    default:
        return uses_any(read, &step->size, 1);
    }
}

bool loop_memory_depends_on_data(const loop_program *program) {
    ir_map read = {0};
    for (size_t i = 0; i < program->steps.count; i++) {
        const loop_step *step = &program->steps.items[i];
        if (step_depends_on(program, step, &read)) {
            return true;
        }
        if (step->kind == LOOP_STEP_READ) {
            ir_map_put(program->context, &read, &step->size->id, sizeof(step->size->id), step);
        }
    }
    return false;
}
