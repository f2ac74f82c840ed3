#include "runtime/exchange/arrow_reader.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/array.h"
#include "runtime/dtype.h"
#include "runtime/error.h"
#include "runtime/quote.h"

// A string of a binary_view array. One that is short enough starts at `prefix`.
typedef struct string_view {
    int32_t length;
    char prefix[4];
    int32_t buffer;
    int32_t offset;
} string_view;

enum {
    LONGEST_INLINE_STRING = sizeof(string_view) - offsetof(string_view, prefix),
    FIRST_BYTES_BUFFER = 2,
};

// No buffer is this long, and so the address of an element of any type cannot overflow.
static const int64_t most_elements = INT64_MAX / sizeof(string_view);

bool rt_arrow_fail(rt_arrow_reader *in, wf_status code, const char *format, ...) {
    char problem[sizeof(in->error.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof(problem), format, arguments);
    va_end(arguments);
    if (in->column == NULL) {
        rt_error(&in->error, code, "the Arrow array %s", problem);
    } else {
        rt_error(&in->error, code, "the Arrow column %s %s", rt_quote_text(in->column).text,
                 problem);
    }
    return false;
}

static bool malformed(rt_arrow_reader *in, const rt_arrow_span *span, const char *fault) {
    return rt_arrow_fail(in, WF_INVALID_ARGUMENT, "is malformed: its %s %s", span->type.name,
                         fault);
}

static bool bit_at(const void *bits, int64_t index) {
    return (((const unsigned char *)bits)[index / CHAR_BIT] >> (index % CHAR_BIT)) & 1;
}

// An element of a buffer at any alignment. A uint64 above INT64_MAX comes out negative.
static int64_t integer_at(const void *buffer, wf_dtype dtype, int64_t index) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes come first");
    size_t size = wf_dtype_size(dtype);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)buffer + (index * (int64_t)size), size);
    uint64_t sign = rt_kind_of(dtype) == RT_SIGNED_KIND ? UINT64_C(1) << (size * CHAR_BIT - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

// Opening ---------------------------------------------------------------------------------------

static bool has_children(const rt_arrow_span *span) {
    rt_arrow_layout layout = span->type.layout;
    int64_t count = span->schema->n_children;
    bool is_list = layout == RT_ARROW_LIST || layout == RT_ARROW_FIXED_LIST;
    return (layout == RT_ARROW_STRUCT ? count >= 0 : count == is_list) &&
           span->array->n_children == count &&
           (count == 0 || (span->schema->children != NULL && span->array->children != NULL));
}

// A buffer of no bytes may be NULL.
static bool has_buffers(const rt_arrow_span *span) {
    rt_arrow_layout layout = span->type.layout;
    const struct ArrowArray *array = span->array;
    int count = rt_arrow_buffer_count(layout);
    bool is_empty =
        span->count == 0 || (layout == RT_ARROW_FIXED_STRINGS && span->type.fixed_size == 0);
    return (layout == RT_ARROW_STRING_VIEWS ? array->n_buffers >= count
                                            : array->n_buffers == count) &&
           array->buffers != NULL && (array->null_count <= 0 || array->buffers[0] != NULL) &&
           (count == 1 || is_empty || array->buffers[1] != NULL);
}

static const char *structure_fault(const rt_arrow_span *span) {
    const struct ArrowArray *array = span->array;
    if (array->length < 0 || array->offset < 0 || array->length > most_elements - array->offset) {
        return "has a length or an offset that is negative or too large";
    }
    if (span->start > array->length - span->count) {
        return "has fewer elements than its parent refers to";
    }
    if (!has_children(span)) {
        return "has the wrong children";
    }
    if (!has_buffers(span)) {
        return "has the wrong buffers";
    }
    if ((span->schema->dictionary == NULL) != (array->dictionary == NULL)) {
        return "and its schema disagree about a dictionary";
    }
    rt_kind kind = rt_kind_of(span->type.dtype);
    return array->dictionary == NULL || kind == RT_SIGNED_KIND || kind == RT_UNSIGNED_KIND
               ? NULL
               : "cannot index a dictionary";
}

// The count may be -1 for unknown, and may be of nulls outside the span.
static bool check_nulls(rt_arrow_reader *in, const rt_arrow_span *span) {
    const void *validity = span->array->null_count == 0 ? NULL : span->array->buffers[0];
    for (int64_t index = span->start; validity != NULL && index < span->start + span->count;
         index++) {
        if (!bit_at(validity, index)) {
            return rt_arrow_fail(in, WF_UNIMPLEMENTED,
                                 "has a null, at element %" PRId64
                                 " of its %s: nulls are not supported, so fill or drop them",
                                 index - span->array->offset, span->type.name);
        }
    }
    return true;
}

bool rt_arrow_open(rt_arrow_reader *in, rt_arrow_span *span) {
    if (span->schema == NULL || span->schema->release == NULL || span->schema->format == NULL ||
        span->array == NULL || span->array->release == NULL) {
        return rt_arrow_fail(in, WF_INVALID_ARGUMENT, "or its schema is NULL or has been released");
    }
    span->type = rt_arrow_parse_format(span->schema->format);
    if (span->type.layout == RT_ARROW_UNSUPPORTED) {
        return rt_arrow_fail(in, WF_UNIMPLEMENTED, "has the %s type %s, which is not supported",
                             span->type.name != NULL ? span->type.name : "unknown",
                             rt_quote_text(span->schema->format).text);
    }
    const char *fault = structure_fault(span);
    if (fault != NULL) {
        return malformed(in, span, fault);
    }
    span->start += span->array->offset;
    return check_nulls(in, span);
}

// Offsets ---------------------------------------------------------------------------------------

// The elements of a child, or the bytes of strings.
typedef struct extent {
    int64_t start;
    int64_t end;
} extent;

// Only the outer offsets decide what is read here. A run checks those between them.
static bool read_extent(rt_arrow_reader *in, const rt_arrow_span *span, extent *found) {
    *found = (extent){0};
    int64_t end = span->start + span->count;
    wf_dtype index_type = span->type.index_type;
    if (span->count == 0) {
        return true;
    }
    if (index_type == WF_NO_DTYPE) {
        int64_t size = span->type.layout == RT_ARROW_STRUCT ? 1 : span->type.fixed_size;
        return (!__builtin_mul_overflow(span->start, size, &found->start) &&
                !__builtin_mul_overflow(end, size, &found->end)) ||
               malformed(in, span, "has sizes whose product overflows");
    }
    const void *offsets = span->array->buffers[1];
    *found = (extent){integer_at(offsets, index_type, span->start),
                      integer_at(offsets, index_type, end)};
    return (found->start >= 0 && found->end >= found->start) ||
           malformed(in, span, "has offsets that are negative or decrease");
}

bool rt_arrow_child(rt_arrow_reader *in, const rt_arrow_span *span, int64_t index,
                    rt_arrow_span *child) {
    extent found;
    if (!read_extent(in, span, &found)) {
        return false;
    }
    *child = (rt_arrow_span){span->schema->children[index], span->array->children[index],
                             found.start, found.end - found.start};
    return true;
}

// The span's own offsets, if they are what Weft uses. Otherwise NULL.
static const int64_t *offsets_in_place(const rt_arrow_span *span) {
    bool is_usable = span->type.index_type == WF_INT64 && span->count > 0 &&
                     rt_is_aligned(span->array->buffers[1], WF_INT64);
    return is_usable ? (const int64_t *)span->array->buffers[1] + span->start : NULL;
}

static void fill_splits(const rt_arrow_span *span, int64_t *splits) {
    wf_dtype index_type = span->type.index_type;
    if (index_type == WF_NO_DTYPE || span->count == 0) {
        for (int64_t index = 0; index <= span->count; index++) {
            splits[index] = index * span->type.fixed_size;
        }
        return;
    }
    const void *offsets = span->array->buffers[1];
    uint64_t first = (uint64_t)integer_at(offsets, index_type, span->start);
    for (int64_t index = 0; index <= span->count; index++) {
        splits[index] =
            (int64_t)((uint64_t)integer_at(offsets, index_type, span->start + index) - first);
    }
}

bool rt_arrow_read_splits(rt_arrow_reader *in, const rt_arrow_span *span, wf_array *splits) {
    const int64_t *offsets = offsets_in_place(span);
    if (offsets != NULL && offsets[0] == 0) {
        *splits = wf_array_wrap(WF_INT64, WF_SHAPE(span->count + 1), offsets);
        return true;
    }
    extent found;
    if (!read_extent(in, span, &found) ||
        wf_array_allocate(splits, WF_INT64, WF_SHAPE(span->count + 1), &in->error) != WF_OK) {
        return false;
    }
    fill_splits(span, splits->data);
    return true;
}

// Values ----------------------------------------------------------------------------------------

static bool read_numbers(rt_arrow_reader *in, const rt_arrow_span *span, wf_array *array) {
    wf_dtype dtype = span->type.dtype;
    const char *first =
        (const char *)span->array->buffers[1] + (span->start * (int64_t)wf_dtype_size(dtype));
    if (rt_is_aligned(first, dtype)) {
        *array = wf_array_wrap(dtype, WF_SHAPE(span->count), first);
        return true;
    }
    if (wf_array_allocate(array, dtype, WF_SHAPE(span->count), &in->error) != WF_OK) {
        return false;
    }
    memcpy(array->data, first, array->capacity);
    return true;
}

static bool read_bits(rt_arrow_reader *in, const rt_arrow_span *span, wf_array *array) {
    if (wf_array_allocate(array, WF_BOOL, WF_SHAPE(span->count), &in->error) != WF_OK) {
        return false;
    }
    bool *values = array->data;
    const void *bits = span->array->buffers[1];
    for (int64_t index = 0; index < span->count; index++) {
        values[index] = bit_at(bits, span->start + index);
    }
    return true;
}

static bool read_strings(rt_arrow_reader *in, const rt_arrow_span *span, rt_arrow_vector *values) {
    const char *bytes = span->array->buffers[span->array->n_buffers - 1];
    extent found;
    if (!read_extent(in, span, &found)) {
        return false;
    }
    if (bytes == NULL && found.end > 0) {
        return malformed(in, span, "has no bytes");
    }
    bytes = bytes != NULL ? bytes : rt_no_bytes();
    // Unlike row splits, the offsets of strings may start anywhere.
    const int64_t *offsets = offsets_in_place(span);
    if (offsets != NULL) {
        values->array =
            wf_array_wrap_strings(WF_SHAPE(span->count), bytes, (size_t)found.end, offsets);
        return true;
    }
    if (!rt_arrow_read_splits(in, span, &values->offsets)) {
        return false;
    }
    values->array = wf_array_wrap_strings(WF_SHAPE(span->count), bytes + found.start,
                                          (size_t)(found.end - found.start), values->offsets.data);
    return true;
}

// Finds an element's bytes, in a dictionary if there is one. They are NULL if they don't exist.
typedef rt_bytes element_finder(const rt_arrow_span *span, const wf_array *dictionary,
                                int64_t index);

static rt_bytes find_viewed(const rt_arrow_span *span, const wf_array *dictionary, int64_t index) {
    (void)dictionary;
    const struct ArrowArray *array = span->array;
    const char *place =
        (const char *)array->buffers[1] + ((span->start + index) * sizeof(string_view));
    string_view view;
    memcpy(&view, place, sizeof(view));
    if (view.length >= 0 && view.length <= LONGEST_INLINE_STRING) {
        return (rt_bytes){place + offsetof(string_view, prefix), view.length};
    }
    const void *sizes = array->buffers[array->n_buffers - 1];
    bool has_buffer = view.buffer >= 0 && view.buffer < array->n_buffers - 1 - FIRST_BYTES_BUFFER;
    const char *bytes = has_buffer ? array->buffers[FIRST_BYTES_BUFFER + view.buffer] : NULL;
    bool exists = bytes != NULL && sizes != NULL && view.length >= 0 && view.offset >= 0 &&
                  (int64_t)view.offset + view.length <= integer_at(sizes, WF_INT64, view.buffer);
    return exists ? (rt_bytes){bytes + view.offset, view.length} : (rt_bytes){0};
}

static rt_bytes find_entry(const rt_arrow_span *span, const wf_array *dictionary, int64_t index) {
    int64_t entry = integer_at(span->array->buffers[1], span->type.dtype, span->start + index);
    if (dictionary->dtype == WF_STRING) {
        size_t length = 0;
        const char *bytes = wf_array_string(dictionary, entry, &length);
        return (rt_bytes){bytes, (int64_t)length};
    }
    int64_t size = (int64_t)wf_dtype_size(dictionary->dtype);
    return entry >= 0 && entry < dictionary->shape.sizes[0]
               ? (rt_bytes){(const char *)dictionary->data + (entry * size), size}
               : (rt_bytes){0};
}

// Copies elements that lie anywhere into a new array.
static bool gather(rt_arrow_reader *in, const rt_arrow_span *span, element_finder *find,
                   const wf_array *dictionary, wf_array *array) {
    int64_t total = 0;
    for (int64_t index = 0; index < span->count; index++) {
        rt_bytes element = find(span, dictionary, index);
        if (element.data == NULL || __builtin_add_overflow(total, element.length, &total)) {
            return rt_arrow_fail(in, WF_INVALID_ARGUMENT,
                                 "is malformed: element %" PRId64 " lies outside its %s", index,
                                 dictionary != NULL ? "dictionary" : "buffers");
        }
    }
    wf_dtype dtype = dictionary != NULL ? dictionary->dtype : WF_STRING;
    if (rt_array_allocate(array, dtype, WF_SHAPE(span->count), (size_t)total, &in->error) !=
        WF_OK) {
        return false;
    }
    for (int64_t index = 0, used = 0; index < span->count; index++) {
        rt_bytes element = find(span, dictionary, index);
        if (element.data != NULL) {
            memcpy((char *)array->data + used, element.data, (size_t)element.length);
        }
        used += element.length;
        if (dtype == WF_STRING) {
            array->offsets[index + 1] = used;
        }
    }
    return true;
}

static bool read_encoded(rt_arrow_reader *in, const rt_arrow_span *span, wf_array *array) {
    rt_arrow_span entries = {span->schema->dictionary, span->array->dictionary,
                             .count = span->array->dictionary->length};
    if (!rt_arrow_open(in, &entries)) {
        return false;
    }
    if (entries.type.dtype == WF_NO_DTYPE || entries.schema->dictionary != NULL) {
        return rt_arrow_fail(in, WF_UNIMPLEMENTED,
                             "has a dictionary of the type %s, which is not supported",
                             entries.schema->dictionary != NULL ? "dictionary" : entries.type.name);
    }
    rt_arrow_vector dictionary = {0};
    bool is_read = rt_arrow_read_values(in, &entries, &dictionary) &&
                   gather(in, span, find_entry, &dictionary.array, array);
    wf_array_release(&dictionary.array);
    wf_array_release(&dictionary.offsets);
    return is_read;
}

bool rt_arrow_read_values(rt_arrow_reader *in, const rt_arrow_span *span, rt_arrow_vector *values) {
    if (span->schema->dictionary != NULL) {
        return read_encoded(in, span, &values->array);
    }
    if (span->count == 0) {
        return wf_array_allocate(&values->array, span->type.dtype, WF_SHAPE(0), &in->error) ==
               WF_OK;
    }
    switch (span->type.layout) {
    case RT_ARROW_NUMBERS:
        return read_numbers(in, span, &values->array);
    case RT_ARROW_BITS:
        return read_bits(in, span, &values->array);
    case RT_ARROW_STRING_VIEWS:
        return gather(in, span, find_viewed, NULL, &values->array);
    default:
        return read_strings(in, span, values);
    }
}
