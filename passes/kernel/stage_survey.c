#include "passes/kernel/stage_survey.h"

// The share of a body's values that makes their width a common one.
static const double COMMON_SHARE = 0.34;

static void survey_block(ir_context *context, stage_survey *survey, const loop_block *block,
                         int depth) {
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_value *value = block->values.items[i];
        if (value->is.op == LOOP_FOR) {
            size_t position = survey->loops.count;
            IR_PUSH(context, &survey->loops, (inner_loop){value->is.loop, depth});
            survey_block(context, survey, value->is.loop->body, depth + 1);
            survey->loops.items[position].is_innermost = survey->loops.count == position + 1;
        } else if (loop_is_access(value)) {
            IR_PUSH(context, &survey->accesses, value);
        }
    }
}

stage_survey survey_stage(ir_context *context, loop_nest nest) {
    stage_survey survey = {nest};
    survey_block(context, &survey, nest.block, 0);
    return survey;
}

typedef struct dependence {
    const ir_size *variable;
    bool *depends; // by id
    bool decides_a_bound;
    double uses_of_width[sizeof(int64_t) + 1];
} dependence;

// Indices, masks and the products of 32-bit words take their lanes from what they serve.
static bool has_own_width(const loop_value *value) {
    const loop_instruction *instruction = &value->is;
    return loop_is_access(value) ||
           (instruction->op != LOOP_SIZE && instruction->dtype != WF_BOOL &&
            instruction->dtype != WF_UINT64);
}

static void trace_value(const loop_value *value, void *argument) {
    dependence *trace = argument;
    const loop_instruction *instruction = &value->is;
    bool depends = instruction->index != NULL && ir_size_uses(instruction->index, trace->variable);
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        // What a loop carries may depend on anything.
        const loop_value *operand = instruction->operands[i];
        depends |= operand != NULL && (trace->depends[operand->id] || operand->is.loop != NULL);
    }
    trace->depends[value->id] = depends;
    if (instruction->op == LOOP_FOR) {
        trace->decides_a_bound |=
            depends || ir_size_uses(instruction->loop->range.end, trace->variable);
    } else if (depends && has_own_width(value)) {
        trace->uses_of_width[wf_dtype_size(instruction->dtype)] += 1 + value->block->depth;
    }
}

static dependence trace_variable(const stage_survey *survey, const ir_size *variable) {
    dependence trace = {variable, IR_NEW_ARRAY(variable->context, bool, survey->nest.value_count)};
    loop_visit(survey->nest.block, trace_value, &trace);
    return trace;
}

bool decides_a_bound(const stage_survey *survey, const ir_size *variable) {
    return trace_variable(survey, variable).decides_a_bound;
}

int lanes_for(const stage_survey *survey, const ir_size *variable, const ir_target *target) {
    dependence trace = trace_variable(survey, variable);
    double total = 0;
    for (size_t bytes = 1; bytes <= sizeof(int64_t); bytes *= 2) {
        total += trace.uses_of_width[bytes];
    }
    size_t bytes = 1;
    double narrow = trace.uses_of_width[bytes];
    while (bytes < sizeof(int64_t) && narrow <= COMMON_SHARE * total) {
        bytes *= 2;
        narrow += trace.uses_of_width[bytes];
    }
    return target->vector_bytes / (int)bytes;
}

static bool has_stride(const loop_value *access, const ir_size *variable, int64_t stride) {
    const ir_size *found = ir_size_stride(access->is.index, variable);
    return found != NULL && ir_size_is(found, stride);
}

bool is_contiguous_along(const stage_survey *survey, const ir_size *axis, int record,
                         const ir_size *vector) {
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const loop_value *access = survey->accesses.items[i];
        bool is_strided =
            vector == NULL || (!has_stride(access, vector, 0) && !has_stride(access, vector, 1));
        if (is_strided && has_stride(access, axis, record)) {
            return true;
        }
    }
    return false;
}

typedef struct sharing {
    const bool *along_axis;
    const bool *along_vector; // may be NULL
    bool is_found;
} sharing;

static void find_shared_work(const loop_value *value, void *argument) {
    sharing *search = argument;
    bool repeats = value->block->depth > 0 ||
                   (search->along_vector != NULL && search->along_vector[value->id]);
    search->is_found |= repeats && !search->along_axis[value->id] && value->is.op != LOOP_FOR;
}

bool shares_work_along(const stage_survey *survey, const ir_size *axis, const ir_size *vector) {
    sharing search = {trace_variable(survey, axis).depends,
                      vector == NULL ? NULL : trace_variable(survey, vector).depends};
    loop_visit(survey->nest.block, find_shared_work, &search);
    return search.is_found;
}

bool reuses_vectors_along(const stage_survey *survey, const ir_size *axis, const ir_size *vector) {
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const loop_value *access = survey->accesses.items[i];
        if (access->block->depth > 0 && access->is.order != LOOP_ORDERED &&
            access->is.operands[LOOP_OFFSETS] == NULL && has_stride(access, vector, 1) &&
            has_stride(access, axis, 0)) {
            return true;
        }
    }
    return false;
}

bool every_access_follows(const stage_survey *survey, const ir_size *axis, int most) {
    dependence trace = trace_variable(survey, axis);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const loop_instruction *access = &survey->accesses.items[i]->is;
        const ir_size *stride = ir_size_stride(access->index, axis);
        const loop_value *offsets = access->operands[LOOP_OFFSETS];
        if (stride == NULL || stride->range.low < -1 || stride->range.high > most ||
            (offsets != NULL && trace.depends[offsets->id])) {
            return false;
        }
    }
    return true;
}
