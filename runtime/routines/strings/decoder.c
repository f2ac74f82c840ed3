#include "runtime/routines/strings/decoder.h"

#include <string.h>
#include <unicode/utf16.h>

enum {
    BROKEN = -1,
    UNIT_BYTES = 2,
    UTF32_BYTES = 4,
};

// One character at a time -----------------------------------------------------------------------

static uint32_t unit_at(rt_bytes text, int64_t position) {
    return (uint32_t)(uint8_t)text.data[position] << 8 | (uint8_t)text.data[position + 1];
}

// A character that the end of the text cuts short is one broken sequence.
static int32_t next_utf16(rt_bytes text, int64_t *position) {
    int64_t start = *position;
    int64_t left = text.length - start;
    uint32_t first = left < UNIT_BYTES ? 0 : unit_at(text, start);
    if (left < (U16_IS_LEAD(first) ? 2 * UNIT_BYTES : UNIT_BYTES)) {
        *position = text.length;
        return BROKEN;
    }
    *position += UNIT_BYTES;
    if (U16_IS_LEAD(first) && U16_IS_TRAIL(unit_at(text, *position))) {
        *position += UNIT_BYTES;
        return U16_GET_SUPPLEMENTARY(first, unit_at(text, start + UNIT_BYTES));
    }
    return U_IS_SURROGATE(first) ? BROKEN : (int32_t)first;
}

static int32_t next_utf32(rt_bytes text, int64_t *position) {
    int64_t start = *position;
    *position = least(start + UTF32_BYTES, text.length);
    if (*position - start < UTF32_BYTES) {
        return BROKEN;
    }
    uint32_t code = unit_at(text, start) << 16 | unit_at(text, start + UNIT_BYTES);
    return code > RT_LAST_CODE_POINT || U_IS_SURROGATE(code) ? BROKEN : (int32_t)code;
}

// Negative for what is to be replaced.
static int32_t next_code(const rt_decoder *decoder, rt_bytes text, int64_t *position) {
    int32_t code = 0;
    if (decoder->encoding == RT_UTF8) {
        code = rt_utf8_next(text, position);
    } else {
        code = (decoder->encoding == RT_UTF16_BE ? next_utf16 : next_utf32)(text, position);
    }
    return code < decoder->least_code ? BROKEN : code;
}

static int64_t count_singly(const rt_decoder *decoder, rt_bytes text, rt_range part) {
    int64_t all = 0;
    int64_t broken = 0;
    for (int64_t position = part.start; position < part.end; all++) {
        broken += next_code(decoder, text, &position) < 0;
    }
    if (decoder->kind == RT_DECODED_ERRORS) {
        return broken;
    }
    return decoder->replacement < 0 ? all - broken : all;
}

static rt_string view_between(rt_bytes text, int64_t start, int64_t end) {
    return rt_short_string((rt_bytes){text.data + start, end - start});
}

// Returns the first slot that it has not written.
static int64_t decode_singly(const rt_decoder *decoder, rt_bytes text, rt_range part, void *results,
                             rt_range slots) {
    int64_t slot = slots.start;
    for (int64_t position = part.start; position < part.end && slot < slots.end;) {
        int64_t start = position;
        int32_t code = next_code(decoder, text, &position);
        if (code < 0 && decoder->replacement < 0) {
            continue;
        }
        if (decoder->kind == RT_DECODED_CODES) {
            ((int32_t *)results)[slot++] = code < 0 ? decoder->replacement : code;
        } else if (decoder->kind == RT_DECODED_OFFSETS) {
            ((int64_t *)results)[slot++] = start;
        } else {
            ((rt_string *)results)[slot++] =
                code < 0 ? decoder->replacement_view : view_between(text, start, position);
        }
    }
    return slot;
}

// A block at a time -----------------------------------------------------------------------------

static rt_bytes bytes_in(rt_bytes text, rt_range part) {
    return (rt_bytes){text.data + part.start, part.end - part.start};
}

// Takes the first block off a part that is not empty. Only UTF-8 has plain blocks.
static inline rt_utf8_marks take_block(const rt_decoder *decoder, rt_bytes text, rt_range *part,
                                       rt_range *block) {
    *block = *part;
    if (decoder->encoding != RT_UTF8) {
        part->start = part->end;
        return (rt_utf8_marks){0};
    }
    part->start = block->end = block->start + rt_utf8_block_length(bytes_in(text, *part));
    return decoder->reader.mark(bytes_in(text, *block), decoder->least_code);
}

static void decode_plain_block(const rt_decoder *decoder, rt_bytes text, rt_range block,
                               uint64_t starts, void *results, int64_t slot) {
    if (decoder->kind == RT_DECODED_CODES) {
        decoder->reader.decode(bytes_in(text, block), starts, (int32_t *)results + slot);
    } else if (decoder->kind == RT_DECODED_OFFSETS) {
        for (; starts != 0; starts &= starts - 1) {
            ((int64_t *)results)[slot++] = block.start + __builtin_ctzll(starts);
        }
    } else {
        int64_t start = block.start;
        while ((starts &= starts - 1) != 0) {
            int64_t end = block.start + __builtin_ctzll(starts);
            ((rt_string *)results)[slot++] = view_between(text, start, end);
            start = end;
        }
        ((rt_string *)results)[slot] = view_between(text, start, block.end);
    }
}

int64_t rt_decoder_boundary(const rt_decoder *decoder, rt_bytes text, int64_t position) {
    if (decoder->encoding == RT_UTF8) {
        return rt_utf8_boundary(text, position);
    }
    position -= position % UTF32_BYTES;
    bool follows_lead = decoder->encoding == RT_UTF16_BE && position > 0 &&
                        U16_IS_LEAD(unit_at(text, position - UNIT_BYTES));
    return follows_lead ? position - UNIT_BYTES : position;
}

int64_t rt_count_decoded(const rt_decoder *decoder, rt_bytes text, rt_range part) {
    int64_t count = 0;
    while (part.start < part.end) {
        rt_range block;
        rt_utf8_marks marks = take_block(decoder, text, &part, &block);
        if (!marks.is_plain) {
            count += count_singly(decoder, text, block);
        } else if (decoder->kind != RT_DECODED_ERRORS) {
            count += marks.count;
        }
    }
    return count;
}

void rt_decode(const rt_decoder *decoder, rt_bytes text, rt_range part, void *results,
               rt_range slots) {
    while (part.start < part.end && slots.start < slots.end) {
        rt_range block;
        rt_utf8_marks marks = take_block(decoder, text, &part, &block);
        if (marks.is_plain && marks.count <= slots.end - slots.start) {
            decode_plain_block(decoder, text, block, marks.starts, results, slots.start);
            slots.start += marks.count;
        } else {
            slots.start = decode_singly(decoder, text, block, results, slots);
        }
    }
    if (slots.start < slots.end) {
        size_t size = decoder->kind == RT_DECODED_CODES ? sizeof(int32_t) : sizeof(int64_t);
        memset((char *)results + (slots.start * size), 0, (slots.end - slots.start) * size);
    }
}
