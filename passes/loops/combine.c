#include "passes/loops/combine.h"

#include "ir/combining.h"
#include "passes/elementwise.h"

static bool finds_position(ir_combiner combiner) {
    return combiner == IR_COMBINE_ARGMAX || combiner == IR_COMBINE_ARGMIN;
}

loop_parts combine_identity(loop_builder *builder, ir_combiner combiner, const wf_dtype *dtypes) {
    loop_parts identity = {{loop_bits(builder, dtypes[0], ir_identity_bits(combiner, dtypes[0]))}};
    if (ir_combiners[combiner].parts > 1) {
        identity.part[1] = loop_bits(builder, dtypes[1], 0);
    }
    return identity;
}

loop_parts combine_identity_like(loop_builder *builder, ir_combiner combiner, loop_parts like) {
    wf_dtype dtypes[] = {like.part[0]->is.dtype,
                         like.part[1] == NULL ? WF_NO_DTYPE : like.part[1]->is.dtype};
    return splat_parts(builder, combine_identity(builder, combiner, dtypes),
                       like.part[0]->is.lanes);
}

loop_parts select_parts(loop_builder *builder, const loop_value *condition, loop_parts yes,
                        loop_parts no) {
    for (int i = 0; i < IR_MAX_PARTS && yes.part[i] != NULL; i++) {
        yes.part[i] = loop_select(builder, condition, yes.part[i], no.part[i]);
    }
    return yes;
}

loop_parts splat_parts(loop_builder *builder, loop_parts parts, int lanes) {
    for (int i = 0; i < IR_MAX_PARTS && parts.part[i] != NULL; i++) {
        parts.part[i] = loop_splat(builder, parts.part[i], lanes);
    }
    return parts;
}

// A number beats anything worse, and NaN.
static const loop_value *beats(loop_builder *builder, ir_combiner combiner,
                               const loop_value *challenger, const loop_value *best) {
    const loop_value *low = combiner == IR_COMBINE_ARGMAX ? best : challenger;
    const loop_value *high = combiner == IR_COMBINE_ARGMAX ? challenger : best;
    if (!ir_dtype_is(best->is.dtype, IR_FLOAT)) {
        return loop_binary(builder, LOOP_LESS, low, high);
    }
    const loop_value *is_no_better = loop_binary(builder, LOOP_LESS_EQUAL, high, low);
    const loop_value *is_number = loop_binary(builder, LOOP_EQUAL, challenger, challenger);
    return loop_binary(builder, LOOP_AND, loop_not(builder, is_no_better), is_number);
}

// The better value comes from a maximum or a minimum, which is ready long before a comparison is.
static loop_parts keep_better(loop_builder *builder, ir_combiner combiner, loop_parts best,
                              loop_parts challenger) {
    const loop_value *x = challenger.part[0];
    const loop_value *value = loop_binary(
        builder, combiner == IR_COMBINE_ARGMAX ? LOOP_MAXIMUM : LOOP_MINIMUM, best.part[0], x);
    if (ir_dtype_is(x->is.dtype, IR_FLOAT)) {
        value = loop_select(builder, loop_binary(builder, LOOP_EQUAL, x, x), value, best.part[0]);
    }
    const loop_value *wins = beats(builder, combiner, x, best.part[0]);
    return (loop_parts){{value, loop_select(builder, wins, challenger.part[1], best.part[1])}};
}

static loop_parts multiply_complex(loop_builder *builder, loop_parts a, loop_parts b) {
    const loop_value *products[IR_MAX_PARTS][IR_MAX_PARTS];
    for (int i = 0; i < IR_MAX_PARTS; i++) {
        for (int j = 0; j < IR_MAX_PARTS; j++) {
            products[i][j] = loop_binary(builder, LOOP_MULTIPLY, a.part[i], b.part[j]);
        }
    }
    return (loop_parts){{loop_binary(builder, LOOP_SUBTRACT, products[0][0], products[1][1]),
                         loop_binary(builder, LOOP_ADD, products[0][1], products[1][0])}};
}

static loop_parts join(loop_builder *builder, ir_combiner combiner, loop_parts accumulator,
                       loop_parts element) {
    if (combiner == IR_COMBINE_COMPLEX_PRODUCT) {
        return multiply_complex(builder, accumulator, element);
    }
    wf_dtype dtype = accumulator.part[0]->is.dtype;
    const loop_value *operands[] = {element.part[0], accumulator.part[0]};
    return (loop_parts){
        {expand_elementwise(builder, ir_combining_op(combiner, dtype), dtype, operands)}};
}

loop_parts combine_step(loop_builder *builder, ir_combiner combiner, loop_parts accumulator,
                        loop_parts element) {
    const loop_instruction *term = &element.part[0]->is;
    if (combiner == IR_COMBINE_LAST) {
        return element;
    }
    if (finds_position(combiner)) {
        return keep_better(builder, combiner, accumulator, element);
    }
    if (combiner == IR_COMBINE_SUM && term->op == LOOP_MULTIPLY &&
        ir_dtype_is(term->dtype, IR_FLOAT)) {
        return (loop_parts){
            {loop_fma(builder, term->operands[0], term->operands[1], accumulator.part[0])}};
    }
    return join(builder, combiner, accumulator, element);
}

loop_parts combine_merge(loop_builder *builder, ir_combiner combiner, loop_parts a, loop_parts b) {
    loop_parts identity = combine_identity_like(builder, combiner, a);
    if (a.part[0] == identity.part[0] && a.part[1] == identity.part[1]) {
        return b;
    }
    if (!finds_position(combiner)) {
        return join(builder, combiner, a, b);
    }
    const loop_value *ties = loop_binary(builder, LOOP_EQUAL, a.part[0], b.part[0]);
    const loop_value *is_earlier = loop_binary(builder, LOOP_LESS, b.part[1], a.part[1]);
    const loop_value *wins =
        loop_binary(builder, LOOP_OR, beats(builder, combiner, b.part[0], a.part[0]),
                    loop_binary(builder, LOOP_AND, ties, is_earlier));
    return select_parts(builder, wins, b, a);
}

static loop_parts half_of(loop_builder *builder, loop_parts vector, int first) {
    int lanes = vector.part[0]->is.lanes / 2;
    int picks[LOOP_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        picks[lane] = first + lane;
    }
    for (int i = 0; i < IR_MAX_PARTS && vector.part[i] != NULL; i++) {
        vector.part[i] = loop_shuffle(builder, vector.part[i], vector.part[i], picks, lanes);
    }
    return vector;
}

loop_parts combine_lanes(loop_builder *builder, ir_combiner combiner, loop_parts vector) {
    while (vector.part[0]->is.lanes > 1) {
        loop_parts low = half_of(builder, vector, 0);
        loop_parts high = half_of(builder, vector, vector.part[0]->is.lanes / 2);
        vector = combine_merge(builder, combiner, low, high);
    }
    return vector;
}

// Each step joins pairs of runs: the lanes of the second take in the last lane of the first.
const loop_value *combine_prefixes(loop_builder *builder, ir_combiner combiner,
                                   const loop_value *vector) {
    int lanes = vector->is.lanes;
    loop_parts identity = combine_identity_like(builder, combiner, (loop_parts){{vector}});
    for (int run = 1; run < lanes; run *= 2) {
        int picks[LOOP_MAX_LANES];
        for (int lane = 0; lane < lanes; lane++) {
            picks[lane] = (lane & run) != 0 ? lane - (lane % run) - 1 : lanes + lane;
        }
        loop_parts earlier = {{loop_shuffle(builder, vector, identity.part[0], picks, lanes)}};
        vector = join(builder, combiner, earlier, (loop_parts){{vector}}).part[0];
    }
    return vector;
}
