#include "passes/fusion/reasons.h"

#define IF_SMALL \
    "If these tensors are small, bind {symbols}: small work needs no threads, and can fuse."
#define IF_SMALL_MATRICES "If the matrices are small, bind {symbols}."

const fusion_reason_text fusion_reasons[FUSION_REASON_COUNT] = {
    [FUSION_OFF] = {"fusion is off", "fusion is off, as -O0 asks"},

    [FUSION_IS_OUTPUT] = {"it is an output", "it is an output"},
    [FUSION_IS_UPDATED] = {"it is updated", "it is a variable, updated in place"},
    [FUSION_DECIDES_A_SIZE] = {"it decides a size",
                               "it decides a size, which the program reads between kernels"},
    [FUSION_FOLLOWS_EFFECTS] = {"it follows the effects",
                                "it makes sure that the checks and callbacks run"},
    [FUSION_HAS_PIECES] = {"its pieces are written one by one",
                           "its pieces are written into place one by one"},
    [FUSION_IS_PACKED] = {"it is packed",
                          "it is packed: stored whole and in its own order, as operands of matrix "
                          "products and checked indices are"},
    [FUSION_RUNS_IN_ORDER] = {"it runs in order",
                              "it is a scan or a scatter, whose elements are written in order"},
    [FUSION_ROUTINE_WRITES] = {"a routine writes it", "a routine of the runtime writes it"},
    [FUSION_ROUTINE_READS] = {"a routine reads it", "{user} takes it as an array"},
    [FUSION_CALLBACK_WRITES] = {"a callback writes it", "a callback writes it"},
    [FUSION_IS_CARRIED] = {"a loop carries it", "a loop or a branch carries it"},
    [FUSION_AWAITS_ITERATION] = {"it waits for the iteration to end",
                                 "it replaces a value that is still needed when it is computed"},
    [FUSION_IS_STACKED] = {"each iteration writes a part", "each iteration writes a part of it"},
    [FUSION_HAS_BLOCKS] = {"its blocks are reduced in parallel",
                           "it holds the partial results of a long reduction, which threads share"},
    [FUSION_FEEDS_UPDATE_IN_PLACE] = {"it is needed for an update in place",
                                      "it must be complete before a scatter updates in place"},
    [FUSION_IS_TESTED_TWICE] = {"two branches test it", "both branches of a cond test it"},
    [FUSION_USER_TOO_LARGE] = {"its user is too large",
                               "{user} already has as much fused into it as compiles quickly"},
    [FUSION_CHECKED_BEFORE_UPDATE] = {"it may fail, and its user updates a variable",
                                      "its check may fail, which must happen before {user} "
                                      "changes a variable"},
    [FUSION_CHECKED_OUTSIDE_BODY] = {"it must be checked even if a body that uses it never runs",
                                     "it must be checked even if the body that holds {user} "
                                     "never runs"},
    [FUSION_NEEDS_REGISTER_TILE] = {"its user would not let it run as a register tile",
                                    "{user} reads it in an order in which a matrix product could "
                                    "not use a register tile"},
    [FUSION_LONG_SEGMENT] = {"a long segment could be recomputed",
                             "inside {user}, a long segment could be reduced again for each of "
                             "its elements"},
    [FUSION_TOO_MANY_USES] = {"it has too many uses",
                              "it has {figure} uses, and each would need a copy of its code"},
    [FUSION_LOOP_READS] = {"a loop reads it", "{user} would compute it again in each iteration"},
    [FUSION_RECOMPUTED] = {"it would be recomputed",
                           "fusing it into its users, such as {user}, would compute each element "
                           "about {figure} times"},

    [FUSION_BESIDE_LOOP] = {"a loop around kernels reads or writes it",
                            "it goes into or out of a loop that runs around whole kernels"},
    [FUSION_BESIDE_ROUTINE] = {"a routine reads or writes it",
                               "it goes into or out of a call that works on whole arrays"},
    [FUSION_UPDATE_READS] = {"an update reads it",
                             "{user} needs it to update a variable, and updates wait until "
                             "nothing can fail"},
    [FUSION_READER_AWAITS_SIZE] = {"a reader waits for a size",
                                   "{user} runs only once a size that depends on data is known"},
    [FUSION_LONG_PIECES] = {"its pieces share only long rows",
                            "its pieces are too long to stay in the cache until {user} reads them"},
    [FUSION_LARGE_DOT] = {"a large dot reads or writes it",
                          "{dot} is a large matrix product, with {figure} multiplications for each "
                          "row, and needs tiles of its own to stay in the cache",
                          IF_SMALL_MATRICES},
    [FUSION_ACROSS_ROWS] = {"it is read across rows", "{user} reads it across rows", IF_SMALL},
    [FUSION_FEW_SHARED_ROWS] = {"too few rows are shared for threads",
                                "a kernel that also held {user} would have only {size} independent "
                                "rows, too few for threads",
                                IF_SMALL},
    [FUSION_CROSSES_BOUNDARY] = {"a user is beyond a boundary",
                                 "{user} is beyond a boundary between kernels, where {earlier}"},
    [FUSION_IS_RAGGED] = {"it is ragged", "its rows are ragged, so no size of scratch would be "
                                          "sure to hold a tile's part"},

    [FUSION_BEFORE_SIZE] = {"a size must be known",
                            "what follows waits for the size {size}, which depends on data"},
    [FUSION_BEFORE_UPDATES] = {"the updates begin",
                               "what follows updates variables, and waits until nothing can fail"},
    [FUSION_IS_WHOLE] = {"it works on whole arrays", "{user} runs by itself, on whole arrays"},
    [FUSION_BEFORE_WHOLE] = {"the next works on whole arrays",
                             "what follows, {user}, runs by itself, on whole arrays"},
    [FUSION_UNRELATED] = {"the next is unrelated",
                          "what follows needs none of its results, and shares no pass over "
                          "memory with it"},
    [FUSION_TOO_MUCH_CODE] = {"it has enough code",
                              "adding {user} would make more code than compiles quickly"},
    [FUSION_WOULD_IDLE_THREADS] = {"threads would be idle",
                                   "adding {user} would leave too few independent rows for "
                                   "threads: {size}",
                                   IF_SMALL},
    [FUSION_WOULD_OVERFLOW_CACHE] = {"the cache would overflow",
                                     "with {user}, the matrix products of one tile would read "
                                     "more than the cache holds",
                                     IF_SMALL_MATRICES},

    [FUSION_BODY_DEFINES_SIZE] = {"its body has a size from data",
                                  "the size {size} in its body depends on data"},
    [FUSION_BODY_CHECKS_SIZES] = {"its body checks sizes",
                                  "its body has sizes that could not be proved to fit, and checks "
                                  "them each time",
                                  "Bind {symbols}, or give equal sizes one name."},
    [FUSION_BODY_IS_EMPTY] = {"its body is empty", "its body computes nothing"},
    [FUSION_BODY_HAS_WHOLE] = {"its body works on whole arrays",
                               "its body holds {user}, which runs by itself, on whole arrays"},
};
