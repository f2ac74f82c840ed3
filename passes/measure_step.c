#include "passes/measure_step.h"

#include "passes/count_work.h"
#include "passes/kernel_nodes.h"

void measure_last_step(const lowering *shared, const fusion_kernel *kernel) {
    loop_program *program = shared->program;
    loop_step *step = &program->steps.items[program->steps.count - 1];
    loop_measure *measure = IR_NEW(program->context, loop_measure);
    *measure = (loop_measure){
        program->measures.count, ir_format(program->context, "kernel%zu", kernel->number),
        .origins = kernel_origins(shared->program->context, shared->plan, kernel),
        .work = count_work(shared->plan, kernel, step)};
    if (step->kind == LOOP_STEP_CALL) {
        measure->kind = "routine";
        measure->callee = ir_routines[step->routine].name;
    } else if (step->kind == LOOP_STEP_CALLBACK) {
        measure->kind = "callback";
        measure->callee = step->callback->text;
    } else {
        measure->kind = step->kind == LOOP_STEP_LAUNCH ? "kernel" : "copy";
    }
    step->measure = measure;
    IR_PUSH(program->context, &program->measures, measure);
}
