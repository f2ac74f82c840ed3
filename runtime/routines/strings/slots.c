#include "runtime/routines/strings/slots.h"

#include <string.h>

#include "runtime/routines/rows.h"

enum {
    // So many strings are tested together for lying end to end.
    BLOCK = 64,
    // The times to copy a cache line, and to take up a string.
    LINE_CYCLES = 3,
    STRING_CYCLES = 2,
};

typedef struct fit_job {
    const rt_string *strings;
    const int64_t *bytes_before;
    int64_t *splits;
} fit_job;

static void fit_piece(void *argument, rt_piece piece) {
    const fit_job *job = argument;
    int64_t end = job->bytes_before[piece.index];
    for (int64_t index = piece.start; index < piece.end; index++) {
        end += rt_bytes_of_string(job->strings[index]).length;
        job->splits[index + 1] = end;
    }
}

bool rt_fit_slots(rt_team team, const rt_string *strings, const rt_string_pieces *pieces,
                  int64_t *splits) {
    splits[0] = 0;
    return rt_share_strings(team, fit_piece, &(fit_job){strings, pieces->bytes_before, splits},
                            pieces, RT_VECTOR_BYTE_CYCLES);
}

// Whether the strings are short, lie end to end, and fit their slots. It becomes vector code.
static inline bool are_packed(const rt_string *strings, const int64_t *splits, int64_t count) {
    uint64_t base = (uintptr_t)rt_bytes_of_string(strings[0]).data - (uint64_t)splits[0];
    uint64_t differences = 0;
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t length = (uint64_t)splits[i + 1] - (uint64_t)splits[i];
        differences |=
            strings[i] ^ ((base + (uint64_t)splits[i]) | length << RT_STRING_ADDRESS_BITS);
        bits |= length | (length + 1);
    }
    return differences == 0 && bits <= RT_LONG_STRING;
}

// The bytes that one thread has yet to write.
typedef struct writer {
    rt_run *run;
    char *bytes;
    int64_t next;
    int64_t end;
} writer;

// Writes what is left of a slot, which starts no later than the next byte.
RT_INLINE void fill_slot(writer *out, rt_bytes text, int64_t start, int64_t end) {
    end = least(end, out->end);
    if (end <= out->next) {
        return;
    }
    uint64_t skipped = (uint64_t)out->next - (uint64_t)start;
    if (skipped < (uint64_t)text.length) {
        text =
            (rt_bytes){text.data + skipped, least(text.length - (int64_t)skipped, end - out->next)};
        rt_copy_with_room(out->run, out->bytes + out->next, out->end - out->next, text);
        out->next += text.length;
    }
    if (out->next < end) {
        memset(out->bytes + out->next, 0, (size_t)(end - out->next));
        out->next = end;
    }
}

RT_INLINE void fill_block(writer *out, const rt_string *strings, const int64_t *splits,
                          int64_t count) {
    if (count > 1 && are_packed(strings, splits, 2) && are_packed(strings, splits, count)) {
        rt_bytes all = {rt_bytes_of_string(strings[0]).data, splits[count] - splits[0]};
        fill_slot(out, all, splits[0], splits[count]);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        fill_slot(out, rt_bytes_of_string(strings[i]), splits[i], splits[i + 1]);
    }
}

typedef struct fill_job {
    rt_run *run;
    rt_slots slots;
} fill_job;

static void fill_lines(void *argument, rt_piece lines) {
    const fill_job *job = argument;
    const rt_slots *slots = &job->slots;
    int64_t start = lines.start * RT_ALIGNMENT;
    writer out = {job->run, slots->bytes, start, least(lines.end * RT_ALIGNMENT, slots->length)};
    if (slots->count > 0) {
        int64_t index = rt_rows_before(slots->splits + 1, slots->count, start + 1, 0);
        fill_slot(&out, (rt_bytes){0}, start, slots->splits[index]);
        for (; index < slots->count && out.next < out.end && !rt_abandons(out.run);
             index += BLOCK) {
            fill_block(&out, slots->strings + index, slots->splits + index,
                       least(BLOCK, slots->count - index));
        }
    }
    fill_slot(&out, (rt_bytes){0}, start, out.end);
    if (slots->edit != NULL) {
        slots->edit(slots->bytes + start, out.end - start, slots->argument);
    }
}

bool rt_fill_slots(rt_team team, rt_slots slots) {
    int64_t lines = divide_up(slots.length, RT_ALIGNMENT);
    if (lines == 0) {
        return true;
    }
    int64_t cycles = LINE_CYCLES + (slots.edit != NULL ? LINE_CYCLES : 0) +
                     least(slots.count / lines * STRING_CYCLES, INT32_MAX);
    return rt_share(team, fill_lines, &(fill_job){team.run, slots},
                    rt_cut(team, lines, RT_LEAST_PIECE / RT_ALIGNMENT), cycles);
}
