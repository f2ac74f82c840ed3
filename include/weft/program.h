// Compiling a graph: to a program that runs now, to an object file, or to text for inspection.
#ifndef WEFT_PROGRAM_H
#define WEFT_PROGRAM_H

#include <weft/graph.h>
#include <weft/progress.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A compiled graph. It outlives its graph, and may be run from many threads at once.
typedef struct wf_program wf_program;

/// The zero value, or NULL, means the defaults.
typedef struct wf_compile_options {
    /// The names of the outputs to compute, in the order wanted. Default: every wf_output().
    const char *const *outputs;
    size_t output_count;
    /// Sizes to fix now. A size that stays symbolic is read from the inputs at each run.
    const wf_shape_binding *shapes;
    size_t shape_count;
    /// "x86-64", "x86-64-v2", "x86-64-v3" (AVX2), "x86-64-v4" (AVX-512), "native" for this
    /// processor's level, or several with commas between them, of which a run takes the best that
    /// its processor has. "all" is "x86-64,x86-64-v3,x86-64-v4". Default: "all" for an object, and
    /// otherwise "native".
    const char *cpu;
    /// The names of the updates whose assignments happen: see wf_begin_update(). Default: all of
    /// them. But if `outputs` are named in a graph with assignments, there is no default: name the
    /// updates too, or set `no_updates`.
    const char *const *updates;
    size_t update_count;
    /// Turns off rewrites, fusion and vectors, as -O0 does.
    bool unoptimized;
    /// No assignment happens, as when predicting.
    bool no_updates;
    /// The program has no outputs, and runs only for its updates and its stateful callbacks.
    bool no_outputs;
    /// Compiles, in place of any outputs and updates, a program that does the work of
    /// wf_store_initialize() on the store that it is run with.
    bool initializer;
    /// Lets runs measure each kernel: see wf_profile_new(). The kernels' code stays the same.
    bool profile;
    /// Freezes the variables: each that the outputs read becomes a constant, with its value in this
    /// store, and the program needs no store. No assignment happens, and none may be chosen.
    /// Whatever would change the store waits until compiling ends.
    const wf_store *frozen;
    /// The machine that an object or a dump is for: "x86_64-linux-gnu", or "aarch64-linux-gnu",
    /// whose one `cpu` is "armv8-a" (NEON). Default: this one, the only choice for wf_compile().
    const char *target;
    /// For an object: the path of a file to write its weights to, in place of holding them. A run
    /// then takes them in its options: see wf_weights_map().
    const char *weights_file;
    /// For an object: what its symbols start with, so that "mlp" gives mlp_run(). It must be a C
    /// identifier. Default: the header's name, made into one.
    const char *name;
    /// Is told how far compiling has come, along with `progress_context`, and may cancel it.
    wf_progress_function *progress;
    void *progress_context;
} wf_compile_options;

/// Compiles the graph to native code. Returns NULL on failure, which includes any earlier error
/// in building the graph. The graph is left unchanged.
WF_API wf_program *wf_compile(const wf_graph *graph, const wf_compile_options *options,
                              wf_error *error);

/// Frees the program. Outputs of its runs stay valid. Accepts NULL.
WF_API void wf_program_free(wf_program *program);

/// The program's model, which describes its inputs, outputs and scratch.
WF_API const wf_model *wf_program_model(const wf_program *program);

/// Runs the program, as wf_model_run() does. Each program has a wf_state of its own.
WF_API wf_status wf_run(const wf_program *program, const wf_array *inputs, size_t input_count,
                        wf_array *outputs, size_t output_count, const wf_run_options *options,
                        wf_error *error);

/// Writes an object, a static library or a shared library, as the path's ending says, and a C
/// header beside it: "out/mlp.o", "out/libmlp.a" and "out/libmlp.so" each get "out/mlp.h". The
/// header declares the entry point, and names the libraries to link. An object needs
/// libweft_runtime. A library includes it, and is made by running the system's `ar` or `cc`. A
/// failure leaves no half-written file.
WF_API wf_status wf_compile_to_object(const wf_graph *graph, const char *path,
                                      const wf_compile_options *options, wf_error *error);

/// The name of a stage that wf_dump() shows, in the compiler's order, or NULL past the last one.
WF_API const char *wf_dump_stage(size_t index);

/// Compiles as far as `stage` and returns its result as text, or NULL on failure. The stages are
/// "graph" (as built, and the default), the name of each pass, "kernels", "loops", "llvm" and
/// "asm"; "all" shows every one. wf_parse() reads a dumped graph back. Free the text with free().
/// With `frozen`, the default is "infer_shapes", the first stage that has the constants.
/// The environment variable WEFT_DUMP=FOLDER saves all of this for each compilation in a program.
WF_API char *wf_dump(const wf_graph *graph, const char *stage, const wf_compile_options *options,
                     wf_error *error);

/// Like wf_dump(), but returns what one pass changed, as a unified diff that is empty if it changed
/// nothing. Nodes keep their numbers from the stage before. "all", the default, gives each pass.
WF_API char *wf_dump_diff(const wf_graph *graph, const char *pass_name,
                          const wf_compile_options *options, wf_error *error);

/// Like wf_dump(), but returns a picture in Graphviz's DOT language: of the graph at "graph" or
/// after a pass, or of "kernels", the default, as clusters of the operations that they fuse.
WF_API char *wf_dump_dot(const wf_graph *graph, const char *stage,
                         const wf_compile_options *options, wf_error *error);

/// Like wf_dump(), but returns a report in plain words: what fused into each kernel and why
/// anything didn't, each stage's vector axis, the tiles and threads, and the memory plan.
WF_API char *wf_dump_report(const wf_graph *graph, const wf_compile_options *options,
                            wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
