// Symbolic sizes as int64 arithmetic. Nothing here can trap.
#include "codegen/emitter.h"

// A kernel gets a size of more terms than this from the entry, if it is the same for all tiles.
// Otherwise each piece of a long concat would add up all the pieces before it.
enum {
    MOST_TERMS_IN_KERNEL = 12
};

// The entry tests for overflow after this many operations, even in the middle of a size. LLVM
// recurses on a longer chain of conditions, and takes quadratic time over a long block.
enum {
    MOST_CHAINED_CHECKS = 32
};

typedef struct known_size {
    LLVMValueRef value;
    const emit_scope *scope;
} known_size;

void bind_size(const emitter *out, const ir_size *size, LLVMValueRef value) {
    known_size known = {value, out->function->scope};
    ir_map_put(out->context, &out->function->sizes, &size->id, sizeof(size->id),
               ir_copy(out->context, &known, sizeof(known)));
}

static LLVMValueRef combine(const emitter *out, LLVMOpcode op, LLVMValueRef a, LLVMValueRef b) {
    emit_function *function = out->function;
    if (a == NULL || !function->checks_overflow) {
        return a == NULL ? b : LLVMBuildBinOp(out->builder, op, a, b, "");
    }
    const char *name = op == LLVMAdd ? "llvm.sadd.with.overflow" : "llvm.smul.with.overflow";
    LLVMValueRef pair = emit_intrinsic(out, name, VALUES(a), VALUES(a, b));
    LLVMValueRef overflowed = LLVMBuildExtractValue(out->builder, pair, 1, "");
    function->overflowed = function->overflowed == NULL
                               ? overflowed
                               : LLVMBuildOr(out->builder, function->overflowed, overflowed, "");
    if (++function->check_count % MOST_CHAINED_CHECKS == 0) {
        stop_on_overflow(out);
    }
    return LLVMBuildExtractValue(out->builder, pair, 0, "");
}

static LLVMValueRef choose(const emitter *out, LLVMValueRef condition, LLVMValueRef yes,
                           LLVMValueRef no) {
    return LLVMBuildSelect(out->builder, condition, yes, no, "");
}

// A negative dividend is complemented before and after, which turns truncation into flooring.
static LLVMValueRef floor_divide(const emitter *out, const ir_atom *atom, LLVMValueRef dividend,
                                 LLVMValueRef divisor) {
    LLVMBuilderRef builder = out->builder;
    if (atom->right->range.low < 0) {
        LLVMValueRef is_negative = emit_compare(out, LLVMIntSLT, divisor, 0);
        dividend = choose(out, is_negative, LLVMBuildNeg(builder, dividend, ""), dividend);
        divisor = choose(out, is_negative, LLVMBuildNeg(builder, divisor, ""), divisor);
    }
    if (!ir_size_is_constant(atom->right, NULL)) {
        divisor = emit_intrinsic(out, "llvm.umax", VALUES(divisor),
                                 VALUES(divisor, emit_integer(out, 1)));
    }
    if (atom->left->range.low >= 0 && atom->right->range.low >= 0) {
        return LLVMBuildUDiv(builder, dividend, divisor, "");
    }
    LLVMValueRef sign = LLVMBuildAShr(builder, dividend, emit_integer(out, 63), "");
    LLVMValueRef quotient =
        LLVMBuildUDiv(builder, LLVMBuildXor(builder, dividend, sign, ""), divisor, "");
    return LLVMBuildXor(builder, quotient, sign, "");
}

static LLVMValueRef emit_atom(emitter *out, const ir_atom *atom) {
    if (atom->right == NULL) {
        IR_ASSERT(out->context, atom->kind == IR_ATOM_SYMBOL);
        return out->function->load_symbol(out, atom->size);
    }
    LLVMValueRef left = emit_size(out, atom->left);
    LLVMValueRef right = emit_size(out, atom->right);
    switch (atom->kind) {
    case IR_ATOM_FLOOR_DIVIDE:
        return floor_divide(out, atom, left, right);
    case IR_ATOM_BROADCAST:
        return choose(out, emit_compare(out, LLVMIntEQ, left, 1), right, left);
    default:
        return emit_intrinsic(out, atom->kind == IR_ATOM_MINIMUM ? "llvm.smin" : "llvm.smax",
                              VALUES(left), VALUES(left, right));
    }
}

static const ir_atom *factor_at(const ir_term *term, size_t position) {
    return position < term->factor_count ? term->factors[position] : NULL;
}

// Whether a kernel can take the size as an argument: it binds none of its leaves itself.
static bool is_known_to_entry(const emitter *out, const ir_size *size) {
    const emit_function *function = out->function;
    bool is_known = !function->checks_overflow;
    for (size_t i = 0; is_known && i < size->leaf_count; i++) {
        const ir_size *leaf = size->leaves[i]->size;
        uintptr_t key = (uintptr_t)leaf;
        is_known = ir_map_get(&function->sizes, &leaf->id, sizeof(leaf->id)) == NULL ||
                   ir_map_get(&function->argument_values, &key, sizeof(key)) != NULL;
    }
    return is_known;
}

// How many of the last terms to take from the entry. Their first `shared` factors don't count.
static size_t count_given_terms(const emitter *out, const ir_term *terms, size_t count,
                                size_t shared) {
    size_t given = 0;
    for (; count > MOST_TERMS_IN_KERNEL && given < count; given++) {
        const ir_term *term = &terms[count - 1 - given];
        size_t factor = shared;
        while (factor < term->factor_count && is_known_to_entry(out, term->factors[factor]->size)) {
            factor++;
        }
        if (factor < term->factor_count) {
            break;
        }
    }
    return given > MOST_TERMS_IN_KERNEL ? given : 0;
}

// The sum of terms that share their first `shared` factors, without those. By Horner's rule the
// older atoms, which tend to change less often, make partial results that can leave loops.
static LLVMValueRef emit_terms(emitter *out, const ir_term *terms, size_t count, size_t shared) {
    size_t given = count_given_terms(out, terms, count, shared);
    count -= given;
    LLVMValueRef sum =
        given == 0
            ? NULL
            : out->function->load_symbol(
                  out, ir_size_of_terms(out->program->context, terms + count, given, shared));
    for (size_t end = count, start = count; end > 0; end = start) {
        const ir_atom *factor = factor_at(&terms[--start], shared);
        if (factor == NULL) {
            sum = combine(out, LLVMAdd, sum, emit_integer(out, terms[start].coefficient));
            continue;
        }
        while (start > 0 && factor_at(&terms[start - 1], shared) == factor) {
            start--;
        }
        LLVMValueRef rest = emit_terms(out, terms + start, end - start, shared + 1);
        // LLVM's loop analysis takes exponential time over sums of products that it can see into.
        const ir_atom *next = factor_at(&terms[start], shared + 1);
        if (end - start > 1 && next != NULL && next->kind == IR_ATOM_SYMBOL) {
            rest = LLVMBuildFreeze(out->builder, rest, "");
        }
        LLVMValueRef product = combine(out, LLVMMul, rest == emit_integer(out, 1) ? NULL : rest,
                                       emit_size(out, factor->size));
        sum = combine(out, LLVMAdd, sum, product);
    }
    return sum;
}

static LLVMValueRef emit_polynomial(emitter *out, const ir_size *size) {
    int64_t constant = ir_size_constant_part(size);
    LLVMValueRef sum = emit_terms(out, size->terms, size->term_count - (constant != 0), 0);
    return constant == 0 ? sum : combine(out, LLVMAdd, sum, emit_integer(out, constant));
}

static LLVMValueRef emit_long_sum(emitter *out, const ir_size *size) {
    emit_function *function = out->function;
    kept_sums *kept = function->kept;
    if (ir_map_get(&kept->by_id, &size->id, sizeof(size->id)) != NULL) {
        return function->load_symbol(out, size);
    }
    const ir_size *rest = kept->latest == NULL
                              ? NULL
                              : ir_size_short_difference(size, kept->latest, MOST_TERMS_IN_KERNEL);
    LLVMValueRef start = rest == NULL ? NULL : function->load_symbol(out, kept->latest);
    LLVMValueRef value = combine(out, LLVMAdd, start,
                                 rest == NULL ? emit_polynomial(out, size) : emit_size(out, rest));
    if (function->scope == function->keeping_scope) {
        store_in_frame(out, size, value);
        ir_map_put(out->context, &kept->by_id, &size->id, sizeof(size->id), size);
        kept->latest = size;
    }
    return value;
}

LLVMValueRef emit_size(emitter *out, const ir_size *size) {
    if (ir_size_is_constant(size, NULL)) {
        return emit_integer(out, ir_size_constant_part(size));
    }
    const known_size *known = ir_map_get(&out->function->sizes, &size->id, sizeof(size->id));
    if (known != NULL && known->scope->is_open) {
        return known->value;
    }
    const ir_atom *atom = ir_size_atom(size);
    LLVMValueRef value = NULL;
    if (size->length > MOST_TERMS_IN_KERNEL && is_known_to_entry(out, size)) {
        value = out->function->load_symbol(out, size);
    } else if (size->term_count > MOST_TERMS_IN_KERNEL && out->function->kept != NULL) {
        value = emit_long_sum(out, size);
    } else {
        value = atom != NULL ? emit_atom(out, atom) : emit_polynomial(out, size);
    }
    bind_size(out, size, value);
    return value;
}

LLVMValueRef *emit_sizes(emitter *out, const ir_size *const *sizes, size_t count) {
    LLVMValueRef *values = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = emit_size(out, sizes[i]);
    }
    return values;
}
