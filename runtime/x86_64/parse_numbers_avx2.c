// Most fields are at most 16 bytes of digits, with perhaps a minus and a point. Half a vector holds
// such a field, and four are read at once with no branch.
#include <immintrin.h>

#include "runtime/routines/byte_vectors.h"
#include "runtime/routines/strings/parse_numbers.h"

#define INLINE RT_INLINE RT_AVX2

enum {
    FIELD_BYTES = sizeof(__m128i),
    GROUP = 4,
    // The bits that a double has beyond a float's.
    EXTRA_BITS = 29,
};

// A field's form is the sum of a number for each byte. Its low bits count the lanes up to and
// including the point. A second point, like any stray byte, takes the sum to REFUSED or beyond.
enum {
    THROUGH_POINT = 31,
    HAS_MINUS = 32,
    HAS_POINT = 64,
    REFUSED = 128,
};

// A word for each of four fields.
typedef struct short_decimals {
    __m256i forms;
    __m256i halves; // the numbers that the first and the last 8 digits make, as 32 bits each
    __m256i refused;
} short_decimals;

INLINE __m256i bytes_of(int value) {
    return _mm256_set1_epi8((char)value);
}

INLINE __m256i words_of(int64_t value) {
    return _mm256_set1_epi64x(value);
}

INLINE __m256i lane_numbers(void) {
    return _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

// The low byte of the first or the second word in each half, all across that half.
INLINE __m256i spread(__m256i words, int which) {
    return _mm256_shuffle_epi8(words, bytes_of(which * 8));
}

// Two fields, each in the last lanes of its half, so that a digit's lane gives its weight. Returns
// each digit's value, and 0 before the field and for its minus.
INLINE __m256i read_pair(const uint64_t *starts, __m256i lengths, int which, __m256i *form_sums) {
    __m256i text = _mm256_set_m128i((__m128i)rt_load_within_page(starts[which + 2]),
                                    (__m128i)rt_load_within_page(starts[which]));
    __m256i first = _mm256_sub_epi8(bytes_of(FIELD_BYTES), spread(lengths, which));
    __m256i minus =
        _mm256_cmpeq_epi8(text, bytes_of('-')) & _mm256_cmpeq_epi8(first, lane_numbers());
    __m256i values =
        _mm256_sub_epi8(text, bytes_of('0')) & ~(minus | _mm256_cmpgt_epi8(first, lane_numbers()));
    __m256i strays = _mm256_adds_epu8(values, bytes_of(REFUSED - 10)) & bytes_of(REFUSED);
    __m256i forms = _mm256_blendv_epi8(strays | (minus & bytes_of(HAS_MINUS)),
                                       _mm256_add_epi8(lane_numbers(), bytes_of(HAS_POINT + 1)),
                                       _mm256_cmpeq_epi8(values, bytes_of('.' - '0')));
    *form_sums = _mm256_sad_epu8(forms, _mm256_setzero_si256());
    return values;
}

// Moves the digits before the point up a lane, over it, and joins them in twos and then in fours.
INLINE __m256i join_in_fours(__m256i values, __m256i through_point) {
    __m256i digits = _mm256_blendv_epi8(values, _mm256_slli_si256(values, 1),
                                        _mm256_cmpgt_epi8(through_point, lane_numbers()));
    return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(10 | (1 << 8))),
                             _mm256_set1_epi32(100 | (1 << 16)));
}

INLINE __m256i has_flag(__m256i forms, int flag) {
    return (forms & words_of(flag)) == flag;
}

// Each load ends where its field does. A field that is too long, is empty, or ends too early in its
// page gets a length of 0 here, and so has no digit.
INLINE __m256i place_loads(const rt_string *strings, uint64_t *starts) {
    static const char blank[FIELD_BYTES] = {0};
    __m256i views = _mm256_loadu_si256((const __m256i *)strings);
    __m256i lengths = _mm256_srli_epi64(views, RT_STRING_ADDRESS_BITS);
    __m256i addresses = views & words_of(((int64_t)1 << RT_STRING_ADDRESS_BITS) - 1);
    __m256i fits = (lengths > 0) & (lengths <= FIELD_BYTES) &
                   ((views & words_of(RT_PAGE_BYTES - 1)) + lengths >= FIELD_BYTES);
    _mm256_storeu_si256(
        (__m256i *)starts,
        _mm256_blendv_epi8(words_of((intptr_t)blank), addresses + lengths - FIELD_BYTES, fits));
    return lengths & fits;
}

INLINE short_decimals read_group(const uint64_t *starts, __m256i lengths) {
    __m256i sums[2];
    __m256i even = read_pair(starts, lengths, 0, &sums[0]);
    __m256i odd = read_pair(starts, lengths, 1, &sums[1]);
    __m256i forms =
        _mm256_unpacklo_epi64(sums[0], sums[1]) + _mm256_unpackhi_epi64(sums[0], sums[1]);
    __m256i through_point = forms & words_of(THROUGH_POINT);
    __m256i fours = _mm256_packus_epi32(join_in_fours(even, spread(through_point, 0)),
                                        join_in_fours(odd, spread(through_point, 1)));
    // Each true flag is -1.
    __m256i digit_counts = lengths + has_flag(forms, HAS_MINUS) + has_flag(forms, HAS_POINT);
    return (short_decimals){forms, _mm256_madd_epi16(fours, _mm256_set1_epi32(10000 | (1 << 16))),
                            (forms >= REFUSED) | (digit_counts == 0)};
}

// Exact for words below 2^52.
INLINE __m256d to_doubles(__m256i words) {
    __m256d offset = _mm256_set1_pd(0x1p52);
    return (__m256d)(words | (__m256i)offset) - offset;
}

// Exponents are below 16. Up to 10^7, the low half of a double is 0, and this table has the rest.
INLINE __m256d powers_of_ten(__m256i exponents) {
    __m256i high_halves = _mm256_setr_epi32(0x3ff00000, 0x40240000, 0x40590000, 0x408f4000,
                                            0x40c38800, 0x40f86a00, 0x412e8480, 0x416312d0);
    __m256i small = _mm256_slli_epi64(_mm256_permutevar8x32_epi32(high_halves, exponents), 32);
    return (__m256d)small * _mm256_blendv_pd(_mm256_set1_pd(1), _mm256_set1_pd(1e8),
                                             (__m256d)has_flag(exponents, 8));
}

// With a point there are at most 15 digits, so only the division rounds, and without one only the
// sum. Rounding once more, to a float, is right unless that meets a tie.
INLINE __m256i store_floats(short_decimals group, bool is_narrow, char *results) {
    __m256d digits = (to_doubles(group.halves & words_of(UINT32_MAX)) * 1e8) +
                     to_doubles(_mm256_srli_epi64(group.halves, 32));
    __m256i after_point = -group.forms & words_of(FIELD_BYTES - 1);
    __m256i bits = (__m256i)(digits / powers_of_ten(after_point)) |
                   (has_flag(group.forms, HAS_MINUS) & words_of(INT64_MIN));
    if (!is_narrow) {
        _mm256_storeu_si256((__m256i *)results, bits);
        return group.refused;
    }
    _mm_storeu_ps((float *)results, _mm256_cvtpd_ps((__m256d)bits));
    return group.refused | (_mm256_slli_epi64(bits, 64 - EXTRA_BITS) == words_of(INT64_MIN));
}

// Leaves the extremes, and what doesn't fit, to rt_read_number().
INLINE __m256i store_integers(short_decimals group, wf_dtype dtype, bool is_narrow, char *results) {
    __m256i digits =
        _mm256_mul_epu32(group.halves, words_of(100000000)) + _mm256_srli_epi64(group.halves, 32);
    __m256i minus = has_flag(group.forms, HAS_MINUS);
    __m256i values = (digits ^ minus) - minus;
    bool is_signed = dtype == WF_INT32 || dtype == WF_INT64;
    __m256i refused =
        group.refused | has_flag(group.forms, HAS_POINT) | (minus & words_of(is_signed ? 0 : -1));
    if (!is_narrow) {
        _mm256_storeu_si256((__m256i *)results, values);
        return refused;
    }
    __m256i lows = _mm256_permutevar8x32_epi32(values, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_storeu_si128((__m128i *)results, _mm256_castsi256_si128(lows));
    return refused | (digits > words_of(is_signed ? INT32_MAX : UINT32_MAX));
}

// Each step has its own loop, which keeps chains of dependent instructions short enough to overlap.
RT_AVX2 uint64_t rt_parse_batch_with_avx2(const rt_string *strings, int64_t count, wf_dtype dtype,
                                          int64_t width, char *results) {
    bool is_float = dtype == WF_FLOAT32 || dtype == WF_FLOAT64;
    int64_t group_count = count / GROUP;
    uint64_t starts[RT_FIELD_BATCH];
    __m256i lengths[RT_FIELD_BATCH / GROUP];
    short_decimals groups[RT_FIELD_BATCH / GROUP];
    for (int64_t i = 0; i < group_count; i++) {
        lengths[i] = place_loads(strings + (i * GROUP), starts + (i * GROUP));
    }
    for (int64_t i = 0; i < group_count; i++) {
        groups[i] = read_group(starts + (i * GROUP), lengths[i]);
    }
    uint64_t left = 0;
    for (int64_t i = 0; i < group_count; i++, results += GROUP * width) {
        __m256i refused = is_float
                              ? store_floats(groups[i], width == sizeof(float), results)
                              : store_integers(groups[i], dtype, width == sizeof(float), results);
        left |= (uint64_t)_mm256_movemask_pd((__m256d)refused) << (i * GROUP);
    }
    for (int64_t index = group_count * GROUP; index < count; index++) {
        left |= (uint64_t)1 << index;
    }
    return left;
}
