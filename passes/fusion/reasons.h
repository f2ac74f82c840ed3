// Why fusion stops where it does. Each decision records its reason as it is made, for the dumps and
// the report.
#ifndef PASSES_FUSION_REASONS_H
#define PASSES_FUSION_REASONS_H

#include "ir/graph.h"

typedef enum fusion_reason {
    FUSION_NO_REASON,
    FUSION_OFF,
    // A value is stored, and not computed inside its users.
    FUSION_IS_OUTPUT,
    FUSION_IS_UPDATED,
    FUSION_DECIDES_A_SIZE,
    FUSION_FOLLOWS_EFFECTS,
    FUSION_HAS_PIECES,
    FUSION_IS_PACKED,
    FUSION_RUNS_IN_ORDER,
    FUSION_ROUTINE_WRITES,
    FUSION_ROUTINE_READS,
    FUSION_CALLBACK_WRITES,
    FUSION_IS_CARRIED,
    FUSION_AWAITS_ITERATION,
    FUSION_IS_STACKED,
    FUSION_HAS_BLOCKS,
    FUSION_FEEDS_UPDATE_IN_PLACE,
    FUSION_IS_TESTED_TWICE,
    FUSION_USER_TOO_LARGE,
    FUSION_CHECKED_BEFORE_UPDATE,
    FUSION_CHECKED_OUTSIDE_BODY,
    FUSION_NEEDS_REGISTER_TILE,
    FUSION_LONG_SEGMENT,
    FUSION_TOO_MANY_USES,
    FUSION_LOOP_READS,
    FUSION_RECOMPUTED,
    // Its writer and a reader are in different kernels, or it is in memory all the same.
    FUSION_BESIDE_LOOP,
    FUSION_BESIDE_ROUTINE,
    FUSION_UPDATE_READS,
    FUSION_READER_AWAITS_SIZE,
    FUSION_LONG_PIECES,
    FUSION_LARGE_DOT,
    FUSION_ACROSS_ROWS,
    FUSION_FEW_SHARED_ROWS,
    FUSION_CROSSES_BOUNDARY,
    FUSION_IS_RAGGED,
    // A kernel ends.
    FUSION_BEFORE_SIZE,
    FUSION_BEFORE_UPDATES,
    FUSION_IS_WHOLE,
    FUSION_BEFORE_WHOLE,
    FUSION_UNRELATED,
    FUSION_TOO_MUCH_CODE,
    FUSION_WOULD_IDLE_THREADS,
    FUSION_WOULD_OVERFLOW_CACHE,
    // A loop goes around kernels, and not inside one.
    FUSION_BODY_DEFINES_SIZE,
    FUSION_BODY_CHECKS_SIZES,
    FUSION_BODY_HAS_WHOLE,
    FUSION_BODY_IS_EMPTY,
    FUSION_REASON_COUNT
} fusion_reason;

// A reason, and what it is about. Any field that the reason's text doesn't mention may be unset.
typedef struct fusion_cause {
    fusion_reason reason;
    const struct fusion_store *user;
    const struct fusion_home *home; // what "it" is, if the cause is used apart from that home
    const ir_size *size;
    const ir_condition *condition;
    double figure;
    const struct fusion_cause *earlier; // the one that this follows from
} fusion_cause;

typedef struct fusion_reason_text {
    const char *brief;
    // For users. {user}, {size}, {figure} and {earlier} stand for those of the cause, and {dot} for
    // the matrix product in its user.
    const char *explanation;
    // What to do if the decision was about sizes that only a run knows, which {symbols} lists.
    const char *advice;
} fusion_reason_text;

extern const fusion_reason_text fusion_reasons[FUSION_REASON_COUNT];

#endif
