// The report's words for vectors, tiles and threads.
#include <inttypes.h>

#include "frontend/inspect/report.h"
#include "ir/print.h"
#include "passes/expand_dots.h"
#include "runtime/run.h"

static const char *const scalar_reasons[] = {
    [SCALAR_UNOPTIMIZED] = "vectors are off, as -O0 asks",
    [SCALAR_NEGLIGIBLE] = "there is too little work to gain from vectors",
    [SCALAR_IN_ORDER] = "its loop must run in order, and it has no other long axis",
    [SCALAR_UNEVEN_LOOPS] = "its rows have loops of different lengths, which lanes cannot share",
    [SCALAR_NO_AXIS] = "it has no long axis",
    [SCALAR_IS_FASTER] = "each vector form was priced as slower, or as too much code",
};

static const char *own_axis_words(const reporter *out, const ir_node *value,
                                  const stage_notes *notes) {
    int dropped = out->reader->drops_axis[value->id] ? value->axis : IR_MAX_RANK;
    int first = notes->first_axis - (notes->first_axis > dropped);
    int last = notes->last_axis - (notes->last_axis > dropped);
    const char *type = value_type_words(out->reader, value);
    return first == last
               ? ir_format(out->context, "axis %d of %s", first, type)
               : ir_format(out->context, "axes %d to %d of %s, taken as one", first, last, type);
}

// The fold in the stage whose loop has this extent, or else one whose loop it may be a part of.
static const ir_node *find_fold(const fusion_stage *stage, const ir_size *extent) {
    const ir_node *found = NULL;
    for (size_t i = 0; i < stage->stores.count; i++) {
        const fusion_store *store = stage->stores.items[i];
        for (size_t j = 0; j < store->computed.count; j++) {
            const ir_node *node = store->computed.items[j];
            if (node->op != IR_REDUCE && node->op != IR_SEGMENT) {
                continue;
            }
            const ir_size *length =
                node->size_count > 0 ? node->sizes[0] : node->operands[0]->shape.sizes[node->axis];
            if (length == extent) {
                return node;
            }
            bool may_be_part = found == NULL || ir_size_exact_divide(length, extent) != NULL;
            found = may_be_part ? node : found;
        }
    }
    return found;
}

static const char *inner_axis_words(const reporter *out, const fusion_stage *stage,
                                    const ir_size *extent) {
    const ir_node *fold = find_fold(stage, extent);
    if (fold == NULL) {
        return "the values of each ragged row";
    }
    const char *operation = operation_words(out->context, fold);
    const ir_node *operand = fold->operands[0];
    if (is_outer_product(operand)) {
        return ir_format(out->context, "the inner axis of %s, of size %s", operation,
                         ir_spell_size(out->context, operand->shape.sizes[fold->axis]));
    }
    return ir_format(out->context, "%saxis %d of %s, which %s reduces",
                     fold->op == IR_SEGMENT ? "each segment of " : "", fold->axis,
                     type_words(out->context, operand->dtype, &operand->shape), operation);
}

const char *vector_words(const reporter *out, const fusion_stage *stage, const stage_notes *notes) {
    const fusion_store *first = stage->stores.items[0];
    if (fusion_is_call(first)) {
        return ir_format(out->context, "calls the runtime's %s, on the tile's rows",
                         ir_routines[first->value->routine].name);
    }
    if (notes->lanes == 1) {
        return ir_format(out->context, "scalar: %s", scalar_reasons[notes->why_scalar]);
    }
    ir_text text = {out->context};
    ir_write(&text, "vectors of %d along %s", notes->lanes,
             notes->inner_extent != NULL ? inner_axis_words(out, stage, notes->inner_extent)
                                         : own_axis_words(out, first->value, notes));
    if (notes->register_rows > 0) {
        ir_write(&text, ", in a register tile of %d rows by %s", notes->register_rows,
                 counted(out->context, (size_t)notes->vectors, "vector"));
    }
    return ir_text_string(&text);
}

static const ir_size *tile_count(const kernel_notes *notes) {
    return loop_range_of(notes->kernel->tile).end;
}

static const char *sizes_words(ir_context *context, const ir_size *const *sizes, size_t count) {
    ir_text text = {context};
    ir_print_sizes(&text, sizes, count);
    return count == 1 ? ir_spell_size(context, sizes[0]) : ir_text_string(&text);
}

// A size that is worked out from others says little to a reader.
static bool has_plain_tiles(const kernel_notes *notes) {
    bool is_plain = true;
    for (size_t i = 0; i < notes->axis_count; i++) {
        is_plain = is_plain && (ir_size_is_constant(notes->tile_sizes[i], NULL) ||
                                notes->tile_sizes[i] == notes->extents[i]);
    }
    return is_plain;
}

static const char *cut_words(ir_context *context, const kernel_notes *notes) {
    if (tile_count(notes)->range.high <= 1) {
        return "one";
    }
    const char *rows = sizes_words(context, notes->extents, notes->axis_count);
    if (!has_plain_tiles(notes)) {
        return ir_format(context, "each takes as many of the %s rows as suit the run's sizes",
                         rows);
    }
    const char *each = ir_format(context, "each takes %s of %s rows",
                                 sizes_words(context, notes->tile_sizes, notes->axis_count), rows);
    int64_t count = 0;
    return ir_size_is_constant(tile_count(notes), &count)
               ? ir_format(context, "%" PRId64 ", and %s", count, each)
               : each;
}

const char *tile_words(const reporter *out, const kernel_notes *notes) {
    const char *cut = cut_words(out->context, notes);
    const ir_size *scratch = notes->kernel->scratch_bytes;
    return ir_size_is(scratch, 0) ? cut
                                  : ir_format(out->context, "%s, with %s of scratch", cut,
                                              bounded_bytes_words(out->context, scratch));
}

const char *thread_words(const reporter *out, const kernel_notes *notes) {
    int64_t tiles = 0;
    int64_t cycles = 0;
    if (tile_count(notes)->range.high <= 1) {
        return notes->axis_count == 0 ? "one, since the work has no independent rows"
                                      : "one, since all rows fit one tile";
    }
    if (!ir_size_is_constant(tile_count(notes), &tiles) ||
        !ir_size_is_constant(notes->kernel->tile_cycles, &cycles)) {
        return notes->kernel->splits != NULL
                   ? "as many as the run's sizes repay, with about as many values each"
                   : "as many as the run's sizes repay";
    }
    int64_t useful = rt_useful_threads(tiles, cycles);
    return useful <= 1 ? "one, since there is too little work to repay another"
                       : ir_format(out->context, "up to %" PRId64, useful);
}
