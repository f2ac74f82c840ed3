// Numbers the values of a row with a hash table, in rounds. In each, all the threads look up the
// next stretch of the row while the table stays as it is. Then one thread adds the keys that were
// missing, in order, so the numbers come out right with no merge.
#include <string.h>

#include "runtime/routines/sort.h"
#include "runtime/routines/unique.h"

enum {
    // In a table that is at most half full, chance never makes a search this long.
    MOST_PROBES = 40,
    // A row up to this length gets a table for any number of values, and is not sampled.
    SHORT_ROW = 4096,
    // A longer one sorts in less time than it takes to fill more slots than these,
    ALWAYS_ALLOWED_SLOT_BITS = 17,
    // or more than one for every two elements, or far more than the caches hold.
    MOST_SLOT_BITS = 22,
    // A table that is this small may as well be so sparse that keys seldom collide.
    SPARSE_SLOT_BITS = 15,
    MOST_SAMPLES = 8192,
    TILE_WORDS = 16,
    TILE_KEYS = 64 * TILE_WORDS,
    // A round is a fraction of what went before, so that few of its keys are missing twice.
    LEAST_ROUND_TILES = 4,
    MOST_ROUND_TILES = 256,
    ROUND_DIVISOR = 4,
    LOOK_UP_CYCLES = 6,
    // Far enough ahead for a slot to arrive from the last cache.
    PREFETCH_KEYS = 48,
};

// All ones where empty.
typedef struct slot {
    uint64_t key;
    int64_t number;
} slot;

typedef struct hash_table {
    slot *slots;
    int bits;
} hash_table;

// A bit for each key of a tile that was not found.
typedef struct missing_keys {
    uint64_t words[TILE_WORDS];
} missing_keys;

typedef struct hashing {
    rt_numbering row;
    hash_table table;
    int64_t round_start;
    missing_keys *missing; // for each tile of the round
} hashing;

static int most_slot_bits(int64_t length) {
    int for_any_row = bit_length(length) + 1;
    if (for_any_row <= ALWAYS_ALLOWED_SLOT_BITS) {
        return for_any_row;
    }
    return (int)least(greatest(for_any_row - 2, ALWAYS_ALLOWED_SLOT_BITS), MOST_SLOT_BITS);
}

int64_t rt_hashing_bytes(int64_t length) {
    int64_t tiles = length <= SHORT_ROW ? 0 : least(divide_up(length, TILE_KEYS), MOST_ROUND_TILES);
    return ((int64_t)sizeof(slot) << most_slot_bits(length)) +
           tiles * (int64_t)sizeof(missing_keys);
}

// The table -------------------------------------------------------------------------------------

// The steps grow by one each time, which keeps clusters short.
static inline slot *probe(hash_table table, uint64_t key, uint64_t attempt) {
    uint64_t home = key * RT_HASH_MULTIPLIER >> (64 - table.bits);
    return &table.slots[attempt == 0 ? home
                                     : (home + attempt * (attempt + 1) / 2) &
                                           ((UINT64_C(1) << table.bits) - 1)];
}

// The key's slot, or the empty one where it belongs, or NULL after too many others.
static inline slot *find_slot(hash_table table, uint64_t key) {
    for (int attempt = 0; attempt < MOST_PROBES; attempt++) {
        slot *found = probe(table, key, attempt);
        if ((found->key == key) | (found->number < 0)) {
            return found;
        }
    }
    return NULL;
}

// Makes a table of the values so far, with room for `count` of them.
static bool build_table(hashing *job, int64_t count) {
    int needed_bits = bit_length(count - 1) + 1;
    int most_bits = most_slot_bits(job->row.length);
    if (needed_bits > most_bits) {
        return false;
    }
    job->table.bits =
        (int)least(greatest(needed_bits, least(needed_bits + 4, SPARSE_SLOT_BITS)), most_bits);
    memset(job->table.slots, 0xff, sizeof(slot) << job->table.bits);
    for (int64_t number = 0; number < job->row.count; number++) {
        uint64_t key = key_at(job->row.keys, job->row.firsts[number]);
        slot *found = find_slot(job->table, key);
        if (found == NULL) {
            return false;
        }
        *found = (slot){key, number};
    }
    return true;
}

// The table must have room for another value.
static inline bool add_element(rt_numbering *row, hash_table table, int64_t position) {
    uint64_t key = key_at(row->keys, position);
    slot *found = find_slot(table, key);
    if (found == NULL) {
        return false;
    }
    if (found->number < 0) {
        row->firsts[row->count] = position;
        *found = (slot){key, row->count++};
    }
    row->numbers[position] = found->number;
    return true;
}

// Rounds ----------------------------------------------------------------------------------------

// Lists the offsets of the ones, and returns their number.
static int64_t list_ones(const uint64_t *words, uint32_t *offsets) {
    int64_t count = 0;
    for (int word = 0; word < TILE_WORDS; word++) {
        for (uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
            offsets[count++] = 64 * word + __builtin_ctzll(bits);
        }
    }
    return count;
}

// The key's number, or -1 at an empty slot, or less than that at another key's.
static inline int64_t try_slot(hash_table table, uint64_t key, uint64_t attempt) {
    slot found = *probe(table, key, attempt);
    return found.number | (int64_t)((uint64_t)(found.key != key) << 63);
}

// Marks the keys that their own slot doesn't hold.
static void try_first_slots(hash_table table, rt_keys keys, int64_t count, int64_t *numbers,
                            uint64_t *words) {
    for (int64_t start = 0; start < count; start += 64) {
        int64_t end = least(start + 64, count);
        uint64_t signs = 0;
        for (int64_t offset = start; offset < end; offset++) {
            uint64_t later = key_at(keys, least(offset + PREFETCH_KEYS, count - 1));
            __builtin_prefetch(probe(table, later, 0));
            int64_t number = try_slot(table, key_at(keys, offset), 0);
            numbers[offset] = number;
            signs = signs >> 1 | (uint64_t)(number & INT64_MIN);
        }
        words[start / 64] = signs >> (start + 64 - end);
    }
}

// A branch on a collision cannot be predicted. So each attempt is a loop with none, and its loads
// overlap. Another loop then keeps the keys that need one more.
static void look_up_tile(void *closure, rt_piece tile) {
    const hashing *job = closure;
    hash_table table = job->table;
    rt_keys keys = keys_from(job->row.keys, job->round_start + tile.start);
    int64_t *numbers = job->row.numbers + job->round_start + tile.start;
    missing_keys missing = {{0}};
    try_first_slots(table, keys, tile.end - tile.start, numbers, missing.words);
    uint32_t offsets[TILE_KEYS];
    int64_t count = list_ones(missing.words, offsets);
    // If most are missing, as in a sorted row, few of them are in the table at all.
    count = count > TILE_KEYS - TILE_KEYS / 4 ? 0 : count;
    for (int attempt = 1; attempt < MOST_PROBES && count > 0; attempt++) {
        for (int64_t index = 0; index < count; index++) {
            numbers[offsets[index]] = try_slot(table, key_at(keys, offsets[index]), attempt);
        }
        int64_t kept = 0;
        for (int64_t index = 0; index < count; index++) {
            uint32_t offset = offsets[index];
            missing.words[offset / 64] ^= (uint64_t)(numbers[offset] >= 0) << offset % 64;
            offsets[kept] = offset;
            kept += numbers[offset] < -1;
        }
        count = kept;
    }
    job->missing[tile.index] = missing;
}

static bool add_missing_keys(hashing *job, const missing_keys *missing, int64_t start) {
    uint32_t offsets[TILE_KEYS];
    int64_t count = list_ones(missing->words, offsets);
    int64_t most_values = job->row.count + count;
    if (most_values > INT64_C(1) << (job->table.bits - 1) && !build_table(job, most_values)) {
        return false;
    }
    // Copies, which the stores cannot change.
    rt_numbering row = job->row;
    hash_table table = job->table;
    for (int64_t index = 0; index < count; index++) {
        __builtin_prefetch(probe(table, key_at(row.keys, start + offsets[index]), 0), 1);
    }
    for (int64_t index = 0; index < count; index++) {
        if (!add_element(&row, table, start + offsets[index])) {
            return false;
        }
    }
    job->row.count = row.count;
    return true;
}

static bool run_rounds(hashing *job) {
    while (job->round_start < job->row.length) {
        int64_t tiles =
            least(greatest(job->round_start / TILE_KEYS / ROUND_DIVISOR, LEAST_ROUND_TILES),
                  MOST_ROUND_TILES);
        int64_t length = least(tiles * TILE_KEYS, job->row.length - job->round_start);
        rt_pieces round = {length, divide_up(length, TILE_KEYS), TILE_KEYS};
        if (!rt_share(job->row.team, look_up_tile, job, round, LOOK_UP_CYCLES)) {
            return false;
        }
        for (int64_t tile = 0; tile < round.count; tile++) {
            if (!add_missing_keys(job, &job->missing[tile], job->round_start + tile * TILE_KEYS)) {
                return false;
            }
        }
        job->round_start += length;
    }
    return true;
}

// Chao's estimate, from how many values a random sample holds once and how many twice.
static int64_t estimate_values(const rt_numbering *row, uint64_t *sample) {
    int64_t count = least(INT64_C(2) << bit_length(row->length) / 2, MOST_SAMPLES);
    uint64_t state = 1;
    for (int64_t index = 0; index < count; index++) {
        state = state * RT_HASH_MULTIPLIER + 1;
        sample[index] = key_at(row->keys, (int64_t)((state >> 16) % (uint64_t)row->length));
    }
    rt_sort(rt_alone(row->team), (rt_keys){sample, sizeof(*sample)}, count);
    int64_t seen = 0;
    int64_t once = 0;
    int64_t twice = 0;
    for (int64_t start = 0, end = 0; start < count; start = end, seen++) {
        while (end < count && sample[end] == sample[start]) {
            end++;
        }
        once += end - start == 1;
        twice += end - start == 2;
    }
    return least(seen + once * once / (2 * (twice + 1)), row->length);
}

bool rt_number_by_hashing(rt_numbering *row, void *memory) {
    slot *slots = memory;
    hashing job = {
        *row, {slots}, 0, (missing_keys *)(slots + (INT64_C(1) << most_slot_bits(row->length)))};
    bool is_done = false;
    if (row->length <= SHORT_ROW) {
        is_done = build_table(&job, row->length);
        for (int64_t position = 0; position < row->length && is_done; position++) {
            is_done = add_element(&job.row, job.table, position);
        }
    } else {
        is_done = build_table(&job, estimate_values(row, memory)) && run_rounds(&job);
    }
    row->count = job.row.count;
    return is_done;
}
