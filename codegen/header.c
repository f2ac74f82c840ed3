// Users' names appear only as identifiers that were made of them, or quoted and escaped in a line
// comment. The closing quote keeps a backslash or a trigraph from continuing the line.
#include "codegen/header.h"

#include <string.h>

#include "ir/print.h"

// Types -----------------------------------------------------------------------------------------

static const ir_size *rename_symbol(const ir_atom *symbol, void *signature) {
    return ir_size_symbol(symbol->size->context, find_size(signature, symbol)->name);
}

static const char *size_text(const entry_signature *signature, const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (find_size(signature, size->leaves[i]) == NULL) {
            return "?";
        }
    }
    return ir_size_text(ir_size_rewrite(size->context, size, rename_symbol, (void *)signature));
}

// As in "float32[batch, 128]", with the parameters' names.
static const char *type_text(ir_context *context, const entry_signature *signature,
                             const loop_port *port) {
    loop_port_type type = loop_type_of_port(port);
    ir_text text = {context};
    ir_write(&text, "%s[", wf_dtype_name(type.dtype));
    for (int axis = 0; axis < type.shape.rank; axis++) {
        ir_write(&text, "%s%s", axis == 0 ? "" : ", ",
                 size_text(signature, type.shape.sizes[axis]));
    }
    ir_write(&text, "]");
    return ir_text_string(&text);
}

static const char *element_type(ir_context *context, wf_dtype dtype) {
    dtype = ir_dtype_part(dtype);
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return dtype == WF_FLOAT32 ? "float" : "double";
    }
    return ir_format(context, "%s%s", wf_dtype_name(dtype), dtype == WF_BOOL ? "" : "_t");
}

// Comments --------------------------------------------------------------------------------------

static void write_ports(ir_text *text, const entry_signature *signature) {
    int width = 0;
    for (size_t i = 0; i < signature->ports.count; i++) {
        const char *name = signature->ports.items[i].name;
        width = name != NULL && (int)strlen(name) > width ? (int)strlen(name) : width;
    }
    for (size_t i = 0; i < signature->ports.count; i++) {
        const port_parameter *port = &signature->ports.items[i];
        if (port->name == NULL) {
            ir_write(text, "///   input   ");
            ir_print_string(text, port->port->name);
            ir_write(text, " is not needed, and has no parameter\n");
            continue;
        }
        ir_write(text, "///   %s  %-*s  %s", port->is_output ? "output" : "input ", width,
                 port->name, type_text(text->context, signature, port->port));
        if (strcmp(port->name, port->port->name) != 0) {
            ir_write(text, ", named ");
            ir_print_string(text, port->port->name);
        }
        ir_write(text, "\n");
    }
}

static void write_conventions(ir_text *text, const entry_signature *signature) {
    bool has_complex = false;
    bool has_array_output = false;
    bool has_strings = false;
    for (size_t i = 0; i < signature->ports.count; i++) {
        const port_parameter *port = &signature->ports.items[i];
        wf_dtype dtype = port->passing == PASS_NOTHING ? WF_NO_DTYPE : port->port->node->dtype;
        has_complex |= port->passing == PASS_POINTER && ir_dtype_is(dtype, IR_COMPLEX);
        has_array_output |= port->passing == PASS_ARRAY && port->is_output;
        has_strings |= dtype == WF_STRING;
    }
    ir_write(text, "/// Elements are dense and in row-major order. No output may overlap another "
                   "argument.\n");
    if (has_complex) {
        ir_write(text, "/// A complex number is its real part followed by its imaginary part.\n");
    }
    if (has_strings) {
        ir_write(text, "/// For strings, see wf_array_from_strings() and wf_array_string().\n");
    }
    if (has_array_output) {
        ir_write(text,
                 "/// An output that is a wf_array gets its shape from the run. Pass a zeroed one, "
                 "and call\n/// wf_array_release() later, or lend it memory with "
                 "wf_array_buffer().\n");
    }
}

static void write_variables(ir_text *text, const loop_program *program,
                            const entry_signature *signature) {
    bool initializes = loop_initializes(program);
    if (program->variable_count > 0) {
        ir_write(text, "/// The options' `store` %s:\n",
                 initializes ? "gains those of these variables that it lacks"
                             : "must hold these variables");
    }
    for (size_t i = 0; i < program->variable_count; i++) {
        const loop_port *port = &loop_variables(program)[i];
        ir_write(text, "///   ");
        ir_print_string(text, port->name);
        ir_write(text, "  %s%s\n", type_text(text->context, signature, port),
                 port->is_updated && !initializes ? ", updated" : "");
    }
}

static void write_callbacks(ir_text *text, const loop_program *program) {
    if (program->callbacks.count > 0) {
        ir_write(text,
                 "/// The options' `callbacks` must hold a function for each of these names:\n");
    }
    for (size_t i = 0; i < program->callbacks.count; i++) {
        ir_write(text, "///   ");
        ir_print_string(text, program->callbacks.items[i]);
        ir_write(text, "\n");
    }
}

// Declarations ----------------------------------------------------------------------------------

static void write_parameter(ir_text *text, const port_parameter *port) {
    const char *type = port->passing == PASS_ARRAY
                           ? "wf_array"
                           : element_type(text->context, port->port->node->dtype);
    bool is_pointer = port->passing != PASS_VALUE;
    ir_write(text, "    %s%s %s%s,\n", is_pointer && !port->is_output ? "const " : "", type,
             is_pointer ? "*" : "", port->name);
}

static void write_function(ir_text *text, const entry_signature *signature, bool runs) {
    ir_write(text, "WF_API wf_status %s(\n",
             runs ? signature->run_symbol : signature->scratch_symbol);
    for (size_t i = 0; i < signature->sizes.count; i++) {
        ir_write(text, "    int64_t %s,\n", signature->sizes.items[i].name);
    }
    for (size_t i = 0; i < signature->ports.count; i++) {
        if (takes_port(&signature->ports.items[i], runs)) {
            write_parameter(text, &signature->ports.items[i]);
        }
    }
    ir_write(text, "    const wf_run_options *options,\n%s    wf_error *error);\n\n",
             runs ? "" : "    size_t *bytes,\n");
}

static void write_declarations(ir_text *text, const loop_program *program,
                               const header_options *options) {
    const entry_signature *signature = options->signature;
    ir_write(text, "/// Runs the model, and may be called from many threads at once.\n///\n");
    write_ports(text, signature);
    ir_write(text, "///\n");
    write_conventions(text, signature);
    write_variables(text, program, signature);
    write_callbacks(text, program);
    if (options->has_weights_file) {
        ir_write(text, "/// The options' `weights` must hold the model's file of weights: see "
                       "wf_weights_map().\n");
    }
    bool needs_options =
        options->has_weights_file || program->variable_count > 0 || program->callbacks.count > 0;
    ir_write(text, "/// %s`error` may be NULL.\n", needs_options ? "" : "`options` and ");
    write_function(text, signature, true);
    if (signature->scratch_symbol != NULL) {
        ir_write(text, "/// Finds how much `scratch` in the options lets such a run allocate no "
                       "temporaries.\n/// That depends on the processor and on the options' "
                       "`threads`.\n");
        write_function(text, signature, false);
    }
    ir_write(text,
             "/// For wf_model_run(), which takes a wf_array for every input and output above, in "
             "that order.\nWF_API extern const wf_model %s;\n\n",
             signature->model_symbol);
}

static void write_summary(ir_text *text, const loop_model *model, const header_options *options) {
    ir_write(text, HEADER_START "%s\", compiled by Weft.\n//\n", options->signature->prefix);
    ir_write(text, "// Target: %s\n// Processors:",
             model->programs.items[0]->target->architecture->triple);
    for (size_t i = 0; i < model->programs.count; i++) {
        ir_write(text, "%s %s", i == 0 ? "" : ",", model->programs.items[i]->target->name);
    }
    ir_write(text, "\n");
    if (options->libraries != NULL) {
        ir_write(text, "// Libraries: %s\n", options->libraries);
    }
    if (options->runtime_header != NULL) {
        ir_write(text, "//\n// The library includes Weft's runtime. The model's own declarations "
                       "are at the end of this file,\n// after a copy of the runtime's header.\n");
    }
}

const char *generate_header(const loop_model *model, const header_options *options) {
    ir_text text = {model->context};
    const char *prefix = options->signature->prefix;
    write_summary(&text, model, options);
    ir_write(&text, "#ifndef WEFT_MODEL_%s_H\n#define WEFT_MODEL_%s_H\n\n%s\n", prefix, prefix,
             options->runtime_header != NULL ? options->runtime_header
                                             : "#include <weft/runtime.h>\n");
    ir_write(&text,
             "#if WF_RUNTIME_VERSION != %d\n"
             "#error \"%s was compiled for version %d of Weft's runtime: compile it again\"\n"
             "#endif\n\n",
             WF_RUNTIME_VERSION, prefix, WF_RUNTIME_VERSION);
    ir_write(&text, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
    write_declarations(&text, model->programs.items[0], options);
    ir_write(&text, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return ir_text_string(&text);
}
