// Fingerprints of strings, and the hash table of a vocabulary.
//
// A vocabulary is bytes and offsets. Neither it nor its table holds an address, so both can be
// constants. A slot is 0, or has a word's number plus 1 below the low half of its fingerprint.
#include <string.h>

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/equal.h"
#include "runtime/routines/strings/fingerprint.h"

// The last two are only for looking up.
enum {
    BYTES,
    OFFSETS,
    TABLE,
    STRINGS,
    NUMBERS
};

enum {
    BYTE_CYCLES = 2,
    WORD_CYCLES = 40,
    NUMBER_BITS = 32,
    // The slots of this many strings are fetched together, since a large table misses the cache.
    BATCH = 32,
};

static void fingerprint_span(const rt_string_span *span) {
    const rt_string *strings = rt_row_of(&span->arrays[0], span->row, sizeof(rt_string));
    uint64_t *results = rt_row_of(&span->arrays[1], span->row, sizeof(uint64_t));
    for (int64_t index = span->start; index < span->end; index++) {
        results[index] = rt_fingerprint(span->run, rt_bytes_of_string(strings[index]));
    }
}

int64_t wf_rt_fingerprint(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(
        run, (rt_string_work){fingerprint_span, arrays, &arrays[1], &arrays[0], BYTE_CYCLES});
}

typedef struct vocabulary {
    rt_bytes bytes;
    const int64_t *offsets;
    int64_t word_count;
    uint64_t *slots;
    uint64_t slot_count;
    rt_run *run;
} vocabulary;

// Has no words unless it has slots.
static vocabulary vocabulary_of(rt_run *run, const rt_rows *arrays, int64_t row) {
    if (arrays[OFFSETS].length == 0 || arrays[TABLE].length == 0) {
        return (vocabulary){{0}};
    }
    return (vocabulary){rt_bytes_in_row(&arrays[BYTES], row),
                        rt_row_of(&arrays[OFFSETS], row, sizeof(int64_t)),
                        least(arrays[OFFSETS].length - 1, INT32_MAX),
                        rt_row_of(&arrays[TABLE], row, sizeof(uint64_t)),
                        (uint64_t)least(arrays[TABLE].length, UINT32_MAX),
                        run};
}

static inline rt_bytes word_at(const vocabulary *words, int64_t number) {
    int64_t start = greatest(words->offsets[number], 0);
    int64_t end = least(words->offsets[number + 1], words->bytes.length);
    return end <= start ? (rt_bytes){0} : (rt_bytes){words->bytes.data + start, end - start};
}

static inline uint64_t first_slot(const vocabulary *words, uint64_t fingerprint) {
    return ((fingerprint >> NUMBER_BITS) * words->slot_count) >> NUMBER_BITS;
}

static inline int64_t number_in(uint64_t slot) {
    return (int64_t)(slot & UINT32_MAX) - 1;
}

static inline bool is_word(const vocabulary *words, int64_t number, rt_bytes text) {
    if (number < 0 || number >= words->word_count) {
        return false;
    }
    return rt_strings_equal(words->run, word_at(words, number), text);
}

// The slot that holds the text, or else the free one where it belongs, or NULL if there is none.
static inline uint64_t *find_slot(const vocabulary *words, rt_bytes text, uint64_t fingerprint) {
    uint64_t position = first_slot(words, fingerprint);
    for (uint64_t tried = 0; tried < words->slot_count; tried++) {
        uint64_t slot = words->slots[position];
        if (slot == 0 || (slot >> NUMBER_BITS == (uint32_t)fingerprint &&
                          is_word(words, number_in(slot), text))) {
            return &words->slots[position];
        }
        position = position + 1 == words->slot_count ? 0 : position + 1;
    }
    return NULL;
}

static bool fill_table(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    memset(rt_row_of(&arrays[TABLE], row, sizeof(uint64_t)), 0,
           (size_t)arrays[TABLE].length * sizeof(uint64_t));
    vocabulary words = vocabulary_of(team.run, arrays, row);
    RT_FOR_STRETCHES (team.run, number, 0, words.word_count) {
        rt_bytes word = word_at(&words, number);
        uint64_t fingerprint = rt_fingerprint(team.run, word);
        uint64_t *slot = find_slot(&words, word, fingerprint);
        if (slot != NULL && *slot == 0) {
            *slot = (fingerprint << NUMBER_BITS) | (uint64_t)(number + 1);
        }
    }
    return team.is_alone || !rt_stops_for_cancel(team.run);
}

int64_t wf_rt_vocabulary_table(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_row(run,
                           (rt_row_work){fill_table, arrays, arrays[TABLE].length, WORD_CYCLES});
}

static void look_up_span(const rt_string_span *span) {
    vocabulary words = vocabulary_of(span->run, span->arrays, span->row);
    const rt_string *strings = rt_row_of(&span->arrays[STRINGS], span->row, sizeof(rt_string));
    int64_t *numbers = rt_row_of(&span->arrays[NUMBERS], span->row, sizeof(int64_t));
    uint64_t fingerprints[BATCH];
    for (int64_t start = span->start; start < span->end; start += BATCH) {
        int64_t count = least(BATCH, span->end - start);
        for (int64_t i = 0; i < count; i++) {
            fingerprints[i] = rt_fingerprint(span->run, rt_bytes_of_string(strings[start + i]));
            if (words.slots != NULL) {
                __builtin_prefetch(&words.slots[first_slot(&words, fingerprints[i])]);
            }
        }
        for (int64_t i = 0; i < count; i++) {
            const uint64_t *slot =
                find_slot(&words, rt_bytes_of_string(strings[start + i]), fingerprints[i]);
            numbers[start + i] = slot == NULL ? -1 : number_in(*slot);
        }
    }
}

int64_t wf_rt_look_up(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_string(run, (rt_string_work){look_up_span, arrays, &arrays[NUMBERS],
                                                    &arrays[STRINGS], 2 * (int64_t)BYTE_CYCLES});
}
