// Loads and saves .npy files. Data is read straight into its array, and only Fortran order and
// strings cost a copy.
#include <weft/npy.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/npy/header.h"
#include "runtime/npy/strings.h"
#include "runtime/dtype.h"
#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/file.h"

enum {
    LAST_VERSION = 3,
    // Far more than NumPy itself agrees to parse, and little enough to allocate on trust.
    MAX_HEADER_SIZE = 1 << 20,
};

typedef struct reader {
    FILE *file;
    const char *path;
    wf_error error;
} reader;

// The bytes of an array's data, or SIZE_MAX if no such array can exist.
static size_t data_size(size_t item_size, const wf_shape *shape) {
    int64_t bytes = (int64_t)item_size;
    if (shape->rank < 0 || shape->rank > WF_MAX_RANK) {
        return SIZE_MAX;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->sizes[axis] < 0 || __builtin_mul_overflow(bytes, shape->sizes[axis], &bytes)) {
            return SIZE_MAX;
        }
    }
    return (size_t)bytes;
}

// Each step of reading returns false once it has filled in the reader's error.

static bool fail_errno(reader *in, int number) {
    rt_file_error(&in->error, "read", in->path, number);
    return false;
}

static bool fail(reader *in, wf_status code, const char *problem) {
    rt_error(&in->error, code, "\"%s\" %s", in->path, problem);
    return false;
}

static bool fail_truncated(reader *in, const char *part, size_t needed, size_t found) {
    rt_error(&in->error, WF_DATA_LOSS, "\"%s\" is truncated: its %s has %zu of %zu bytes", in->path,
             part, found, needed);
    return false;
}

static bool read_part(reader *in, const char *part, void *bytes, size_t size) {
    size_t found = size == 0 ? 0 : fread(bytes, 1, size, in->file);
    if (ferror(in->file)) {
        return fail_errno(in, errno);
    }
    return found == size || fail_truncated(in, part, size, found);
}

// Reads all that comes before the header's dictionary, and gives the dictionary's size.
static bool read_prefix(reader *in, size_t *header_size) {
    unsigned char start[NPY_MAGIC_SIZE + 2] = {0};
    bool is_whole = read_part(in, "header", start, sizeof(start));
    if (!ferror(in->file) && memcmp(start, NPY_MAGIC, NPY_MAGIC_SIZE) != 0) {
        return fail(in, WF_INVALID_ARGUMENT, "is not a .npy file");
    }
    if (!is_whole) {
        return false;
    }
    int version = start[NPY_MAGIC_SIZE];
    if (version < 1 || version > LAST_VERSION) {
        rt_error(&in->error, WF_UNIMPLEMENTED, "\"%s\": .npy version %d is not supported", in->path,
                 version);
        return false;
    }
    unsigned char length[4] = {0};
    if (!read_part(in, "header", length, version == 1 ? 2 : 4)) {
        return false;
    }
    for (size_t i = 0; i < sizeof(length); i++) {
        *header_size |= (size_t)length[i] << (8 * i);
    }
    return *header_size <= MAX_HEADER_SIZE ||
           fail(in, WF_INVALID_ARGUMENT, "has a .npy header of more than a megabyte");
}

static bool read_header(reader *in, rt_npy_header *header) {
    size_t size = 0;
    if (!read_prefix(in, &size)) {
        return false;
    }
    char *text = calloc(size + 1, 1);
    if (text == NULL) {
        return fail_errno(in, ENOMEM);
    }
    bool is_valid = read_part(in, "header", text, size) &&
                    rt_npy_header_parse(text, in->path, header, &in->error) == WF_OK;
    free(text);
    return is_valid;
}

// Padded strings are read as bytes.
static wf_status allocate_items(const rt_npy_header *header, wf_array *array, wf_error *error) {
    int64_t size = (int64_t)data_size(header->item_size, &header->shape);
    return header->dtype == WF_STRING
               ? wf_array_allocate(array, WF_UINT8, WF_SHAPE(size), error)
               : wf_array_allocate(array, header->dtype, header->shape, error);
}

static bool read_data(reader *in, const rt_npy_header *header, wf_array *array) {
    size_t size = data_size(header->item_size, &header->shape);
    if (size == SIZE_MAX) {
        return fail(in, WF_INVALID_ARGUMENT, "has sizes whose product overflows");
    }
    // A damaged header should be reported as such, and not as a lack of memory.
    struct stat facts;
    if (fstat(fileno(in->file), &facts) == 0 && S_ISREG(facts.st_mode)) {
        size_t left = (size_t)(facts.st_size - ftello(in->file));
        if (left < size) {
            return fail_truncated(in, "data", size, left);
        }
    }
    return allocate_items(header, array, &in->error) == WF_OK &&
           read_part(in, "data", array->data, size);
}

static void swap_bytes(wf_array *array) {
    unsigned char *bytes = array->data;
    size_t size = array->capacity;
    size_t width = rt_part_size(array->dtype);
    for (size_t start = 0; start < size; start += width) {
        for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
            unsigned char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

// NumPy reads any byte but 0 as true, and C allows only 1.
static void normalize_bools(wf_array *array) {
    unsigned char *bytes = array->data;
    for (int64_t i = wf_array_count(array); i-- > 0;) {
        bytes[i] = bytes[i] != 0;
    }
}

static wf_status reorder_from_fortran(const rt_npy_header *header, wf_array *array, wf_error *error) {
    wf_array rows = {0};
    wf_status status = allocate_items(header, &rows, error);
    if (status != WF_OK) {
        return status;
    }
    int64_t width = (int64_t)header->item_size;
    for (int64_t target = 0; target * width < (int64_t)array->capacity; target++) {
        int64_t rest = target;
        int64_t source = 0;
        for (int axis = header->shape.rank - 1; axis >= 0; axis--) {
            int64_t size = header->shape.sizes[axis];
            source = (source * size) + (rest % size);
            rest /= size;
        }
        memcpy((char *)rows.data + (target * width), (char *)array->data + (source * width), width);
    }
    wf_array_release(array);
    *array = rows;
    return WF_OK;
}

static bool read_array(reader *in, wf_array *array) {
    rt_npy_header header = {0};
    if (!read_header(in, &header) || !read_data(in, &header, array)) {
        return false;
    }
    if (header.swapped) {
        swap_bytes(array);
    }
    if (header.dtype == WF_BOOL) {
        normalize_bools(array);
    }
    if (header.fortran_order && reorder_from_fortran(&header, array, &in->error) != WF_OK) {
        return false;
    }
    if (header.dtype != WF_STRING) {
        return true;
    }
    wf_array items = *array;
    *array = (wf_array){0};
    wf_status status = rt_npy_strings_decode(&header, items.data, in->path, array, &in->error);
    wf_array_release(&items);
    return status == WF_OK;
}

wf_status wf_npy_load(const char *path, wf_array *array, wf_error *error) {
    if (array != NULL) {
        *array = (wf_array){0};
    }
    if (path == NULL || array == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "wf_npy_load needs a path and an array");
    }
    reader in = {.file = fopen(path, "rbe"), .path = path};
    if (in.file == NULL) {
        return rt_file_error(error, "read", path, errno);
    }
    bool is_read = read_array(&in, array);
    fclose(in.file);
    if (is_read) {
        return rt_succeed(error);
    }
    wf_array_release(array);
    if (error != NULL) {
        *error = in.error;
    }
    return in.error.code;
}

static wf_status check_strings(const char *path, const wf_array *array, wf_error *error) {
    rt_fault_text fault;
    if (!rt_is_readable(array, &fault)) {
        return rt_error(error, WF_INVALID_ARGUMENT, "cannot write \"%s\": %s %s", path,
                        rt_describe_type(WF_STRING, &array->shape).text, fault.text);
    }
    size_t width = rt_npy_strings_width(array);
    if (width > INT32_MAX) {
        return rt_error(error, WF_UNIMPLEMENTED,
                        "cannot write \"%s\": a string of %zu bytes is too long for NumPy", path,
                        width);
    }
    return WF_OK;
}

static wf_status check_savable(const char *const *paths, const wf_array *arrays, size_t count,
                               wf_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (paths == NULL || arrays == NULL || paths[i] == NULL) {
            return rt_error(error, WF_INVALID_ARGUMENT, "saving needs a path and an array");
        }
        int64_t size = rt_array_bytes(arrays[i].dtype, &arrays[i].shape);
        if (arrays[i].dtype == WF_STRING) {
            wf_status status = check_strings(paths[i], &arrays[i], error);
            if (status != WF_OK) {
                return status;
            }
        } else if (size < 0 || (size > 0 && arrays[i].data == NULL)) {
            return rt_error(error, WF_INVALID_ARGUMENT,
                            "cannot write \"%s\": the array lacks a dtype, a shape or its data",
                            paths[i]);
        }
    }
    return rt_succeed(error);
}

static rt_file_contents contents_of(const char *path, const wf_array *array, char *header) {
    if (array->dtype == WF_STRING) {
        return (rt_file_contents){path, header,
                                  rt_npy_header_write(array, rt_npy_strings_width(array), header), array,
                                  .write_body = rt_npy_strings_write};
    }
    size_t item_size = wf_dtype_size(array->dtype);
    return (rt_file_contents){path, header, rt_npy_header_write(array, item_size, header), array->data,
                              data_size(item_size, &array->shape)};
}

wf_status wf_npy_save_all(const char *const *paths, const wf_array *arrays, size_t count,
                          wf_error *error) {
    wf_status status = check_savable(paths, arrays, count, error);
    if (status != WF_OK || count == 0) {
        return status;
    }
    rt_file_contents *files = calloc(count, sizeof(*files));
    char(*headers)[NPY_HEADER_CAPACITY] = calloc(count, sizeof(*headers));
    if (files == NULL || headers == NULL) {
        status = rt_file_error(error, "write", paths[0], ENOMEM);
    } else {
        for (size_t i = 0; i < count; i++) {
            files[i] = contents_of(paths[i], &arrays[i], headers[i]);
        }
        status = rt_file_write_all(files, count, error);
    }
    free(files);
    free(headers);
    return status;
}

wf_status wf_npy_save(const char *path, const wf_array *array, wf_error *error) {
    return wf_npy_save_all(&path, array, 1, error);
}
