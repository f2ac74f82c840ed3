#include "runtime/npy/strings.h"

#include <string.h>
#include <sys/stat.h>

#include "runtime/error.h"
#include "runtime/routines/strings/utf8.h"

enum {
    // A shorter gap spans too few blocks of a file to be worth a seek.
    LEAST_HOLE_BYTES = 16 * 1024,
    // They take no room in the file, so a few bytes could otherwise ask for all of memory.
    MOST_ITEMS_OF_NO_WIDTH = 1 << 20,
};

// Reading ---------------------------------------------------------------------------------------

static uint32_t code_point_at(const rt_npy_header *header, const unsigned char *item,
                              size_t index) {
    uint32_t code = 0;
    memcpy(&code, item + (index * sizeof(code)), sizeof(code));
    return header->swapped ? __builtin_bswap32(code) : code;
}

// Returns the length, or -1 if the item has something that is not a character. Writes only if
// `bytes` is not NULL.
static int64_t decode_item(const rt_npy_header *header, const unsigned char *item, char *bytes) {
    size_t used = header->item_size;
    while (used > 0 && item[used - 1] == 0) {
        used--;
    }
    if (!header->has_code_points) {
        if (bytes != NULL) {
            memcpy(bytes, item, used);
        }
        return (int64_t)used;
    }
    int64_t length = 0;
    for (size_t index = 0; index * sizeof(uint32_t) < used; index++) {
        uint32_t code = code_point_at(header, item, index);
        if (U8_LENGTH(code) == 0) {
            return -1;
        }
        length += bytes == NULL ? U8_LENGTH(code) : rt_utf8_write((int32_t)code, bytes + length);
    }
    return length;
}

wf_status rt_npy_strings_decode(const rt_npy_header *header, const void *items, const char *path,
                                wf_array *array, wf_error *error) {
    const unsigned char *first = items;
    size_t count = (size_t)wf_array_count(&(wf_array){WF_STRING, header->shape});
    if (header->item_size == 0 && count > MOST_ITEMS_OF_NO_WIDTH) {
        return rt_error(error, WF_UNIMPLEMENTED,
                        "\"%s\" has %zu strings of no width, but Weft's limit is %d", path, count,
                        MOST_ITEMS_OF_NO_WIDTH);
    }
    count = header->item_size == 0 ? 0 : count;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t length = decode_item(header, first + (i * header->item_size), NULL);
        if (length < 0) {
            return rt_error(error, WF_INVALID_ARGUMENT,
                            "\"%s\": string %zu has a code point that UTF-8 cannot encode", path,
                            i);
        }
        total += (size_t)length;
    }
    wf_status status = wf_array_allocate_strings(array, header->shape, total, error);
    for (size_t i = 0; status == WF_OK && i < count; i++) {
        int64_t start = array->offsets[i];
        array->offsets[i + 1] = start + decode_item(header, first + (i * header->item_size),
                                                    (char *)array->data + start);
    }
    return status;
}

// Writing ---------------------------------------------------------------------------------------

size_t rt_npy_strings_width(const wf_array *array) {
    int64_t width = 1; // NumPy has no narrower one
    for (int64_t i = wf_array_count(array); i-- > 0;) {
        int64_t length = array->offsets[i + 1] - array->offsets[i];
        width = length > width ? length : width;
    }
    return (size_t)width;
}

static bool write_padding(FILE *file, size_t bytes, bool can_seek) {
    static const char zeros[LEAST_HOLE_BYTES];
    if (can_seek && bytes > sizeof(zeros)) {
        // Only a write makes the file longer.
        return fseeko(file, (off_t)bytes - 1, SEEK_CUR) == 0 && fputc(0, file) != EOF;
    }
    for (size_t part = 0; bytes > 0; bytes -= part) {
        part = bytes < sizeof(zeros) ? bytes : sizeof(zeros);
        if (fwrite(zeros, 1, part, file) != part) {
            return false;
        }
    }
    return true;
}

bool rt_npy_strings_write(FILE *file, const void *array) {
    struct stat facts;
    bool can_seek = fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode);
    size_t width = rt_npy_strings_width(array);
    int64_t count = wf_array_count(array);
    for (int64_t i = 0; i < count; i++) {
        size_t length = 0;
        const char *bytes = wf_array_string(array, i, &length);
        if (fwrite(bytes, 1, length, file) != length ||
            !write_padding(file, width - length, can_seek)) {
            return false;
        }
    }
    return true;
}
