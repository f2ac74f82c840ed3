#include "runtime/npy/header.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/dtype.h"
#include "runtime/error.h"

enum {
    // Version 1 has the magic string, two bytes of version and two of length.
    PREFIX_SIZE = NPY_MAGIC_SIZE + 4,
    // The format pads the header so that a mapped file's data is aligned.
    DATA_ALIGNMENT = 64,
    // Longer than every key and every plain dtype.
    WORD_CAPACITY = 32,
};

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

// NumPy's letters for the kinds of element. Weft has none of those without an rt_kind.
static const struct {
    char letter;
    rt_kind kind;
    const char *name;
} kinds[] = {
    {'b', RT_BOOLEAN_KIND, "bool"},
    {'i', RT_SIGNED_KIND, "int"},
    {'u', RT_UNSIGNED_KIND, "uint"},
    {'f', RT_FLOAT_KIND, "float"},
    {'c', RT_COMPLEX_KIND, "complex"},
    {'S', RT_STRING_KIND, "string"},
    {'U', RT_STRING_KIND, "string"},
    {'O', 0, "object"},
    {'V', 0, "void"},
    {'M', 0, "datetime"},
    {'m', 0, "timedelta"},
};

// pandas's text and NumPy's StringDType are saved this way too.
static const char object_advice[] =
    ", since they hold a Python pickle: convert with astype() first, to str if they hold text";

// The dictionary's entries, as the file gives them.
typedef struct entries {
    char descr[WORD_CAPACITY];
    bool has_order;
    bool has_shape;
    bool fortran_order;
    wf_shape shape; // its rank may pass WF_MAX_RANK
} entries;

static void skip_spaces(const char **at) {
    *at += strspn(*at, " \t\r\n");
}

static bool accept(const char **at, const char *token) {
    skip_spaces(at);
    bool found = strncmp(*at, token, strlen(token)) == 0;
    *at += found ? strlen(token) : 0;
    return found;
}

static bool parse_word(const char **at, char word[WORD_CAPACITY]) {
    if (!accept(at, "'") && !accept(at, "\"")) {
        return false;
    }
    const char *end = strchr(*at, (*at)[-1]);
    if (end == NULL || end - *at >= WORD_CAPACITY) {
        return false;
    }
    snprintf(word, WORD_CAPACITY, "%.*s", (int)(end - *at), *at);
    *at = end + 1;
    return true;
}

static bool parse_shape(const char **at, wf_shape *shape) {
    if (!accept(at, "(")) {
        return false;
    }
    for (shape->rank = 0; !accept(at, ")");) {
        char *end = NULL;
        errno = 0;
        int64_t size = strtoll(*at, &end, 10);
        if (end == *at || errno != 0 || size < 0) {
            return false;
        }
        if (shape->rank < WF_MAX_RANK) {
            shape->sizes[shape->rank] = size;
        }
        shape->rank++;
        *at = end + (*end == 'L'); // Python 2 marks its long integers
        if (!accept(at, ",")) {
            return accept(at, ")");
        }
    }
    return true;
}

static bool parse_value(const char **at, const char *key, entries *found) {
    if (strcmp(key, "descr") == 0) {
        return parse_word(at, found->descr);
    }
    if (strcmp(key, "fortran_order") == 0) {
        found->has_order = true;
        found->fortran_order = accept(at, "True");
        return found->fortran_order || accept(at, "False");
    }
    found->has_shape = true;
    return strcmp(key, "shape") == 0 && parse_shape(at, &found->shape);
}

// On failure, `at` is left at the part that is wrong.
static bool parse_entries(const char **at, entries *found) {
    if (!accept(at, "{")) {
        return false;
    }
    while (!accept(at, "}")) {
        char key[WORD_CAPACITY];
        if (!parse_word(at, key) || !accept(at, ":") || !parse_value(at, key, found)) {
            return false;
        }
        if (!accept(at, ",") && **at != '}') {
            return false;
        }
    }
    skip_spaces(at);
    return **at == '\0' && found->descr[0] != '\0' && found->has_order && found->has_shape;
}

static wf_status parse_descr(const char *descr, const char *path, rt_npy_header *header,
                             wf_error *error) {
    bool has_order = strchr("<>|=", descr[0]) != NULL;
    header->swapped = strchr("<>", descr[0]) != NULL && descr[0] != native_order;
    const char *code = descr + has_order;
    for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
        if (kinds[i].letter != code[0]) {
            continue;
        }
        if (kinds[i].kind == 0) {
            return rt_error(error, WF_UNIMPLEMENTED, "\"%s\": %s arrays ('%s') are not supported%s",
                            path, kinds[i].name, descr, code[0] == 'O' ? object_advice : "");
        }
        char *end = NULL;
        size_t bytes = strtoul(code + 1, &end, 10);
        if (*end != '\0' || end == code + 1 || bytes > INT32_MAX ||
            (bytes == 0 && kinds[i].kind != RT_STRING_KIND)) {
            break;
        }
        header->has_code_points = code[0] == 'U';
        header->item_size = header->has_code_points ? bytes * sizeof(uint32_t) : bytes;
        header->dtype =
            kinds[i].kind == RT_STRING_KIND ? WF_STRING : rt_dtype_of(kinds[i].kind, bytes);
        if (header->dtype != WF_NO_DTYPE) {
            return WF_OK;
        }
        return rt_error(error, WF_UNIMPLEMENTED, "\"%s\": %s%zu arrays ('%s') are not supported",
                        path, kinds[i].name, bytes * 8, descr);
    }
    return rt_error(error, WF_INVALID_ARGUMENT,
                    "\"%s\": '%s' is not a NumPy dtype as numpy.save() writes one, such as '<f4'",
                    path, descr);
}

wf_status rt_npy_header_parse(const char *text, const char *path, rt_npy_header *header,
                              wf_error *error) {
    entries found = {0};
    const char *at = text;
    if (!parse_entries(&at, &found)) {
        // A list of fields stands where a plain array has the name of its dtype.
        if (*at == '[' && found.descr[0] == '\0') {
            return rt_error(error, WF_UNIMPLEMENTED, "\"%s\": structured arrays are not supported",
                            path);
        }
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "\"%s\": the .npy header is malformed at character %td", path, at - text);
    }
    if (found.shape.rank > WF_MAX_RANK) {
        return rt_error(error, WF_UNIMPLEMENTED, "\"%s\": rank %d is above the limit of %d", path,
                        found.shape.rank, WF_MAX_RANK);
    }
    header->shape = found.shape;
    header->fortran_order = found.fortran_order;
    return parse_descr(found.descr, path, header, error);
}

size_t rt_npy_header_write(const wf_array *array, size_t item_size,
                           char bytes[NPY_HEADER_CAPACITY]) {
    bool has_order = item_size > 1 && array->dtype != WF_STRING;
    int size = PREFIX_SIZE;
    size += snprintf(bytes + size, NPY_HEADER_CAPACITY - size,
                     "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                     has_order ? native_order : '|', (char)rt_kind_of(array->dtype), item_size);
    for (int axis = 0; axis < array->shape.rank; axis++) {
        size += snprintf(bytes + size, NPY_HEADER_CAPACITY - size, "%s%" PRId64,
                         axis == 0 ? "" : ", ", array->shape.sizes[axis]);
    }
    // A tuple of one needs its comma.
    size += snprintf(bytes + size, NPY_HEADER_CAPACITY - size, "%s), }",
                     array->shape.rank == 1 ? "," : "");
    while ((size + 1) % DATA_ALIGNMENT != 0) {
        bytes[size++] = ' ';
    }
    bytes[size++] = '\n';
    const char version_and_length[] = {1, 0, (char)(size - PREFIX_SIZE), 0};
    memcpy(bytes, NPY_MAGIC, NPY_MAGIC_SIZE);
    memcpy(bytes + NPY_MAGIC_SIZE, version_and_length, sizeof(version_and_length));
    return (size_t)size;
}
