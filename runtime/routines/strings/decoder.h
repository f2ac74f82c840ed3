// Decodes one stretch of text, on one thread.
#ifndef RUNTIME_ROUTINES_STRINGS_DECODER_H
#define RUNTIME_ROUTINES_STRINGS_DECODER_H

#include "runtime/routines/strings/each.h"
#include "runtime/routines/strings/utf8.h"

// What a decoder gives for each character.
typedef enum rt_decoded {
    RT_DECODED_CODES,   // int32
    RT_DECODED_OFFSETS, // int64: where it starts in its string
    RT_DECODED_VIEWS,   // strings
    RT_DECODED_ERRORS,  // only for counting: broken sequences, and no other characters
} rt_decoded;

typedef struct rt_decoder {
    rt_utf8_reader reader;
    rt_decoded kind;
    int64_t encoding;
    int32_t replacement; // negative to drop what would be replaced
    uint8_t least_code;  // those below it are replaced too
    rt_string replacement_view;
} rt_decoder;

// The last place at or shortly before a byte where the text can be cut, and each part be decoded by
// itself.
int64_t rt_decoder_boundary(const rt_decoder *decoder, rt_bytes text, int64_t position);

// Each takes the part of the text between two such places.
int64_t rt_count_decoded(const rt_decoder *decoder, rt_bytes text, rt_range part);

// Writes exactly the `slots` of `results`: the first of the characters, and then zeros.
void rt_decode(const rt_decoder *decoder, rt_bytes text, rt_range part, void *results,
               rt_range slots);

#endif
