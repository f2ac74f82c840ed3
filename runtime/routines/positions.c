// Puts positions in the order of their keys, by sorting 64-bit items: a key above its position.
//
// If both don't fit, an item holds only the leading bits of the key's distance from the least key.
// Items that agree in those are a tie, and each tie is put in order in the same way. Its keys are
// closer together, so a row of up to 2^32 keys needs at most two rounds.
#include "runtime/routines/sort.h"

typedef struct ordering {
    rt_team team;
    rt_keys keys;
    int position_bits;
    uint64_t *items;
    int64_t count;
    bool is_listed; // otherwise the items are unset, and the positions count from 0
    uint64_t lowest;
    int dropped_bits;
} ordering;

static bool order_items(ordering job);

static uint64_t position_mask(const ordering *job) {
    return (UINT64_C(1) << job->position_bits) - 1;
}

static uint64_t position_at(const ordering *job, int64_t index) {
    return job->is_listed ? job->items[index] & position_mask(job) : (uint64_t)index;
}

// Packing ---------------------------------------------------------------------------------------

typedef struct bounds {
    uint64_t lowest;
    uint64_t highest;
} bounds;

typedef struct bounds_job {
    const ordering *order;
    bounds *of_piece;
} bounds_job;

static bounds widen(bounds a, bounds b) {
    return (bounds){a.lowest < b.lowest ? a.lowest : b.lowest,
                    a.highest > b.highest ? a.highest : b.highest};
}

static void bound_piece(void *closure, rt_piece piece) {
    const bounds_job *job = closure;
    bounds found = {UINT64_MAX, 0};
    for (int64_t index = piece.start; index < piece.end; index++) {
        uint64_t key = key_at(job->order->keys, (int64_t)position_at(job->order, index));
        found = widen(found, (bounds){key, key});
    }
    job->of_piece[piece.index] = found;
}

static bool fit_keys(ordering *job, rt_pieces pieces) {
    bounds of_piece[RT_MOST_PIECES];
    if (!rt_share(job->team, bound_piece, &(bounds_job){job, of_piece}, pieces, 1)) {
        return false;
    }
    bounds all = {UINT64_MAX, 0};
    for (int64_t index = 0; index < pieces.count; index++) {
        all = widen(all, of_piece[index]);
    }
    job->lowest = all.lowest;
    job->dropped_bits =
        (int)greatest(bit_length(all.highest - all.lowest) + job->position_bits - 64, 0);
    return true;
}

static void pack_piece(void *closure, rt_piece piece) {
    // A copy, which the stores cannot change.
    const ordering job = *(const ordering *)closure;
    for (int64_t index = piece.start; index < piece.end; index++) {
        uint64_t position = position_at(&job, index);
        uint64_t distance = key_at(job.keys, (int64_t)position) - job.lowest;
        job.items[index] = distance >> job.dropped_bits << job.position_bits | position;
    }
}

static void unpack_piece(void *closure, rt_piece piece) {
    const ordering *job = closure;
    uint64_t mask = position_mask(job);
    uint64_t *items = job->items;
    for (int64_t index = piece.start; index < piece.end; index++) {
        items[index] &= mask;
    }
}

// Ties ------------------------------------------------------------------------------------------

// A tie that includes the first item of a piece may be of any length, so it is left to the team.
typedef struct ties_job {
    ordering *order;
    rt_piece *edges; // that tie for each piece, and an empty one at the end
} ties_job;

static bool order_tie(const ordering *job, rt_team team, int64_t start, int64_t end) {
    return order_items(
        (ordering){team, job->keys, job->position_bits, job->items + start, end - start, true});
}

static bool is_tie(uint64_t a, uint64_t b, uint64_t mask) {
    return (a ^ b) <= mask;
}

// The first item after `start` that ties with the one before it and has a lower key, or `end`.
// Most ties are of equal keys, and in order already. To pass those with no branch that depends on
// them, an item that doesn't tie compares the key at position 0 with itself.
static int64_t find_disorder(const ordering *job, int64_t start, int64_t end) {
    const uint64_t *items = job->items;
    uint64_t mask = position_mask(job);
    for (int64_t index = start + 1; index < end; index++) {
        uint64_t kept = mask & -(uint64_t)is_tie(items[index - 1], items[index], mask);
        if (key_at(job->keys, (int64_t)(items[index] & kept)) <
            key_at(job->keys, (int64_t)(items[index - 1] & kept))) {
            return index;
        }
    }
    return end;
}

static void order_inner_ties(void *closure, rt_piece piece) {
    const ties_job *job = closure;
    const uint64_t *items = job->order->items;
    uint64_t mask = position_mask(job->order);
    rt_piece inner = {0, job->edges[piece.index].end, job->edges[piece.index + 1].start};
    for (int64_t done = inner.start; done < inner.end;) {
        int64_t start = find_disorder(job->order, done, inner.end);
        if (start == inner.end) {
            break;
        }
        int64_t end = start + 1;
        while (end < inner.end && is_tie(items[start], items[end], mask)) {
            end++;
        }
        while (start > done && is_tie(items[start], items[start - 1], mask)) {
            start--;
        }
        order_tie(job->order, rt_alone(job->order->team), start, end);
        done = end;
    }
    unpack_piece(job->order, inner);
}

// How many items have leading bits below these.
static int64_t count_before(const ordering *job, uint64_t leading_bits) {
    int64_t low = 0;
    for (int64_t high = job->count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (job->items[middle] >> job->position_bits < leading_bits) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool order_ties(ordering *job, rt_pieces pieces) {
    rt_piece edges[RT_MOST_PIECES + 1];
    edges[0] = (rt_piece){0};
    for (int64_t index = 1; index < pieces.count; index++) {
        uint64_t leading_bits = job->items[rt_piece_at(pieces, index).start] >> job->position_bits;
        edges[index] =
            (rt_piece){index, count_before(job, leading_bits), count_before(job, leading_bits + 1)};
    }
    edges[pieces.count] = (rt_piece){pieces.count, job->count, job->count};
    bool goes_on = rt_share(job->team, order_inner_ties, &(ties_job){job, edges}, pieces, 2);
    for (int64_t index = 1; index < pieces.count && goes_on; index++) {
        if (edges[index].end != edges[index - 1].end) {
            goes_on = order_tie(job, job->team, edges[index].start, edges[index].end);
        }
    }
    return goes_on;
}

// Ordering --------------------------------------------------------------------------------------

static bool order_items(ordering job) {
    rt_pieces pieces = rt_cut(job.team, job.count, RT_LEAST_PIECE);
    bool always_fits = 8 * job.keys.width + job.position_bits <= 64;
    if (!(always_fits || fit_keys(&job, pieces)) ||
        !rt_share(job.team, pack_piece, &job, pieces, 1) ||
        !rt_sort(job.team, (rt_keys){job.items, sizeof(*job.items)}, job.count)) {
        return false;
    }
    return job.dropped_bits > 0 ? order_ties(&job, pieces)
                                : rt_share(job.team, unpack_piece, &job, pieces, 1);
}

bool rt_order(rt_team team, rt_keys keys, int64_t count, uint64_t *positions) {
    return order_items((ordering){team, keys, bit_length(count - 1), positions, count, false});
}

bool rt_order_listed(rt_team team, rt_keys keys, int64_t length, uint64_t *positions,
                     int64_t count) {
    return order_items((ordering){team, keys, bit_length(length - 1), positions, count, true});
}
