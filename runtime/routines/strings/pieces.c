// The team adds up blocks of equal counts. Those are then joined into pieces, and only a block that
// is much heavier than a piece is looked at again.
#include "runtime/routines/strings/pieces.h"

enum {
    // Any routine spends about as long on taking up a string as on this many of its bytes.
    STRING_WEIGHT = 8,
    // Adding up this many lengths takes long enough to be worth a block.
    LEAST_BLOCK = 128,
};

// More than any address space, and little enough to add up for every block.
static const int64_t most_bytes = (int64_t)1 << 54;

typedef struct cutter {
    const uint64_t *words;
    bool are_lengths;
    int64_t block_bytes[RT_MOST_PIECES];
    int64_t piece_weight;
    int64_t bytes; // in the strings passed so far
    rt_string_pieces *pieces;
} cutter;

static inline int64_t length_at(const cutter *cut, int64_t index) {
    return cut->are_lengths ? least((int64_t)cut->words[index], most_bytes)
                            : rt_bytes_of_string(cut->words[index]).length;
}

// The sum of the words' own lengths needs no branch, and is right unless a string is long.
static bool add_short_lengths(const rt_string *strings, rt_piece block, int64_t *bytes) {
    uint64_t sum = 0;
    uint64_t carries = 0;
    for (int64_t index = block.start; index < block.end; index++) {
        uint64_t length = strings[index] >> RT_STRING_ADDRESS_BITS;
        sum += length;
        carries |= length + 1;
    }
    *bytes = least((int64_t)sum, most_bytes);
    return carries <= RT_LONG_STRING;
}

static void add_up_block(void *argument, rt_piece block) {
    cutter *cut = argument;
    if (!cut->are_lengths && add_short_lengths(cut->words, block, &cut->block_bytes[block.index])) {
        return;
    }
    int64_t bytes = 0;
    for (int64_t index = block.start; index < block.end; index++) {
        bytes = least(bytes + length_at(cut, index), most_bytes);
    }
    cut->block_bytes[block.index] = bytes;
}

static int64_t weight_of(int64_t strings, int64_t bytes) {
    return (strings * STRING_WEIGHT) + bytes;
}

static void end_piece(cutter *cut, int64_t end) {
    rt_string_pieces *pieces = cut->pieces;
    pieces->count++;
    pieces->starts[pieces->count] = end;
    pieces->bytes_before[pieces->count] = cut->bytes;
}

// Takes the strings up to `end` into the open piece, and ends that if it is full.
static void advance(cutter *cut, int64_t end, int64_t bytes) {
    const rt_string_pieces *pieces = cut->pieces;
    cut->bytes = least(cut->bytes + bytes, most_bytes);
    int64_t weight = weight_of(end - pieces->starts[pieces->count],
                               cut->bytes - pieces->bytes_before[pieces->count]);
    if (weight >= cut->piece_weight && pieces->count < RT_MOST_PIECES - 1) {
        end_piece(cut, end);
    }
}

static void join_blocks(cutter *cut, rt_pieces blocks) {
    for (int64_t number = 0; number < blocks.count; number++) {
        rt_piece block = rt_piece_at(blocks, number);
        int64_t bytes = cut->block_bytes[number];
        if (weight_of(block.end - block.start, bytes) / 2 <= cut->piece_weight) {
            advance(cut, block.end, bytes);
            continue;
        }
        for (int64_t index = block.start; index < block.end; index++) {
            advance(cut, index + 1, length_at(cut, index));
        }
    }
}

static bool cut_words(rt_team team, const uint64_t *words, bool are_lengths, int64_t count,
                      rt_string_pieces *pieces) {
    cutter cut;
    cut.words = words;
    cut.are_lengths = are_lengths;
    cut.bytes = 0;
    cut.pieces = pieces;
    pieces->count = pieces->starts[0] = pieces->bytes_before[0] = 0;
    rt_pieces blocks = rt_cut(team, count, LEAST_BLOCK);
    if (!rt_share(team, add_up_block, &cut, blocks, 1)) {
        return false;
    }
    int64_t weight = weight_of(count, 0);
    for (int64_t number = 0; number < blocks.count; number++) {
        weight += cut.block_bytes[number];
    }
    cut.piece_weight = team.is_alone ? weight : greatest(weight / RT_MOST_PIECES, RT_LEAST_PIECE);
    join_blocks(&cut, blocks);
    if (pieces->count == 0 || pieces->starts[pieces->count] < count) {
        end_piece(&cut, count);
    }
    return true;
}

bool rt_cut_strings(rt_team team, const rt_string *strings, int64_t count,
                    rt_string_pieces *pieces) {
    return cut_words(team, strings, false, count, pieces);
}

bool rt_cut_lengths(rt_team team, const int64_t *lengths, int64_t count, rt_string_pieces *pieces) {
    return cut_words(team, (const uint64_t *)lengths, true, count, pieces);
}

typedef struct shared_strings {
    rt_piece_task *task;
    void *job;
    const int64_t *starts;
} shared_strings;

static void run_piece(void *argument, rt_piece piece) {
    const shared_strings *shared = argument;
    const int64_t *start = &shared->starts[piece.index];
    shared->task(shared->job, (rt_piece){piece.index, start[0], start[1]});
}

bool rt_share_strings(rt_team team, rt_piece_task *task, void *job, const rt_string_pieces *pieces,
                      double byte_cycles) {
    int64_t weight = weight_of(pieces->starts[pieces->count], rt_total_bytes(pieces));
    return rt_share(team, run_piece, &(shared_strings){task, job, pieces->starts},
                    rt_one_each(pieces->count),
                    (int64_t)((double)least(weight / pieces->count, INT32_MAX) * byte_cycles));
}

bool rt_reserve_long_strings(rt_run *run, rt_long_strings *room, int64_t count, int64_t bytes) {
    count = run->is_dry ? count : least(count, bytes / RT_LONG_STRING);
    room->used = 0;
    room->items = wf_rt_temporary(run, rt_bytes_of(count, sizeof(rt_bytes)));
    return room->items != NULL && rt_can_view(run, room->items, count * (int64_t)sizeof(rt_bytes));
}
