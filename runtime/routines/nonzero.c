// The positions that are true. One pass counts them in each piece of a row, which tells each piece
// where to write, and a second lists them. Both take 64 flags at a time, as the bits of a word.
#include <immintrin.h>
#include <string.h>

#include "runtime/routines/bit_places.h"
#include "runtime/routines/keys.h"
#include "runtime/routines/team.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    WORD_FLAGS = 64,
    // Up to this many ones in a word are listed sooner one at a time.
    FEW_ONES = 4,
};

typedef struct listing {
    const uint8_t *flags;
    int64_t *positions;
    int64_t wanted;
    bool has_avx2;
    // Where each piece's positions start, and then where the last one's end.
    int64_t *starts;
} listing;

// A bit for each of the first 64 flags, or of all `count` if they are fewer.
INLINE uint64_t read_word(const uint8_t *flags, int64_t count) {
    uint64_t bits = 0;
    if (count < WORD_FLAGS) {
        for (int index = 0; index < count; index++) {
            bits |= (uint64_t)(flags[index] != 0) << index;
        }
        return bits;
    }
    for (int start = 0; start < WORD_FLAGS; start += sizeof(__m128i)) {
        __m128i some = _mm_loadu_si128((const __m128i *)(flags + start));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_setzero_si128())) << start;
    }
    return ~bits;
}

static void count_piece(void *closure, rt_piece piece) {
    const listing *job = closure;
    // A sum that fits in a byte takes the fewest instructions.
    const int64_t block = 240;
    int64_t count = 0;
    for (int64_t start = piece.start; start < piece.end; start += block) {
        uint8_t sum = 0;
        for (int64_t index = start; index < least(start + block, piece.end); index++) {
            sum += job->flags[index] != 0;
        }
        count += sum;
    }
    job->starts[piece.index] = count;
}

// Each function that lists writes from `next` on, never reaches `end`, and returns where it
// stopped.
INLINE int64_t *list_word(uint64_t bits, int64_t start, int64_t *next, const int64_t *end) {
    for (; bits != 0 && next < end; bits &= bits - 1) {
        *next++ = start + __builtin_ctzll(bits);
    }
    return next;
}

static int64_t *list_plainly(const uint8_t *flags, rt_piece piece, int64_t *next,
                             const int64_t *end) {
    for (int64_t start = piece.start; start < piece.end && next < end; start += WORD_FLAGS) {
        next = list_word(read_word(flags + start, piece.end - start), start, next, end);
    }
    return next;
}

// Writes eight positions for each eight flags, and then steps past only the true ones.
static RT_AVX2 int64_t *list_with_avx2(const uint8_t *flags, rt_piece piece, int64_t *next,
                                       const int64_t *end) {
    for (; piece.start + WORD_FLAGS <= piece.end && end - next >= WORD_FLAGS;
         piece.start += WORD_FLAGS) {
        uint64_t bits = read_word(flags + piece.start, WORD_FLAGS);
        if (__builtin_popcountll(bits) <= FEW_ONES) {
            next = list_word(bits, piece.start, next, end);
            continue;
        }
        __m256i start = _mm256_set1_epi64x(piece.start);
        for (int byte = 0; byte < 8; byte++, bits >>= 8, start += 8) {
            const uint8_t *places = (const uint8_t *)&rt_bit_places[bits & 0xff];
            _mm256_storeu_si256((__m256i *)next,
                                start + _mm256_cvtepu8_epi64(_mm_loadu_si32(places)));
            _mm256_storeu_si256((__m256i *)(next + 4),
                                start + _mm256_cvtepu8_epi64(_mm_loadu_si32(places + 4)));
            next += __builtin_popcountll(bits & 0xff);
        }
    }
    return list_plainly(flags, piece, next, end);
}

static int64_t list(const listing *job, rt_piece piece, int64_t start, int64_t end) {
    int64_t *next = job->positions + least(start, job->wanted);
    const int64_t *limit = job->positions + least(end, job->wanted);
    return (job->has_avx2 ? list_with_avx2 : list_plainly)(job->flags, piece, next, limit) -
           job->positions;
}

static void list_piece(void *closure, rt_piece piece) {
    const listing *job = closure;
    list(job, piece, job->starts[piece.index], job->starts[piece.index + 1]);
}

static void clear_piece(void *positions, rt_piece piece) {
    memset((int64_t *)positions + piece.start, 0, (piece.end - piece.start) * sizeof(int64_t));
}

// Returns how many are true, or at least `wanted` of them, or -1 if the run was cancelled.
static int64_t list_all(rt_team team, listing *job, int64_t length) {
    rt_pieces pieces = rt_cut(team, length, RT_LEAST_PIECE);
    if (pieces.count == 1) {
        return list(job, rt_piece_at(pieces, 0), 0, job->wanted);
    }
    if (!rt_share(team, count_piece, job, pieces, 1)) {
        return -1;
    }
    job->starts[pieces.count] = rt_counts_to_starts(job->starts, pieces.count);
    return rt_share(team, list_piece, job, pieces, 1) ? job->starts[pieces.count] : -1;
}

static bool list_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    int64_t starts[RT_MOST_PIECES + 1];
    listing job = {
        .positions = row_of_results(&arrays[1], row),
        .wanted = arrays[1].length,
        .has_avx2 = team.run->cpu_level >= RT_CPU_AVX2,
        .starts = starts,
    };
    int64_t count = 0;
    if (arrays->length > 0) {
        job.flags = (const uint8_t *)arrays->data + row * arrays->length;
        count = list_all(team, &job, arrays->length);
    }
    if (count < 0 || count >= job.wanted) {
        return count >= 0;
    }
    return rt_share(team, clear_piece, job.positions + count,
                    rt_cut(team, job.wanted - count, RT_LEAST_PIECE), 1);
}

int64_t wf_rt_nonzero(rt_run *run, const rt_rows *arrays) {
    int64_t wanted = arrays[1].length;
    int64_t length = wanted == 0 ? 0 : greatest(arrays->length, wanted);
    return rt_for_each_row(run, (rt_row_work){list_row, arrays, length, 1});
}
