// What the scheduler asks about a stage's scalar code.
#ifndef PASSES_KERNEL_STAGE_SURVEY_H
#define PASSES_KERNEL_STAGE_SURVEY_H

#include "ir/loop.h"
#include "ir/target.h"

typedef struct inner_loop {
    const loop_for *loop;
    int depth;
    bool is_innermost;
} inner_loop;

typedef struct stage_survey {
    loop_nest nest;
    IR_ARRAY(inner_loop) loops; // each before those inside it
    IR_ARRAY(const loop_value *) accesses;
} stage_survey;

stage_survey survey_stage(ir_context *context, loop_nest nest);

// Copies and lanes go through inner loops together, so they cannot be those of such a variable.
bool decides_a_bound(const stage_survey *survey, const ir_size *variable);

// A register's worth of the narrowest element that is common among what varies with the variable.
int lanes_for(const stage_survey *survey, const ir_size *variable, const ir_target *target);

// Whether some access that is strided along `vector`, if given, is contiguous along `axis`, in
// records of so many elements.
bool is_contiguous_along(const stage_survey *survey, const ir_size *axis, int record,
                         const ir_size *vector);

// Whether some work that repeats along `vector`, or in an inner loop, stays the same along `axis`.
bool shares_work_along(const stage_survey *survey, const ir_size *axis, const ir_size *vector);

// Whether a reduction loads vectors along `vector` that stay the same along `axis`, as those of a
// dot's right operand do along its rows.
bool reuses_vectors_along(const stage_survey *survey, const ir_size *axis, const ir_size *vector);

// Whether every access moves along the axis by at most `most` elements, or back by one.
bool every_access_follows(const stage_survey *survey, const ir_size *axis, int most);

#endif
