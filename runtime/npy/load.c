// Loads .npy files. A large file is mapped, and any other is read straight into its array. Only
// Fortran order and strings then cost a copy.
#include <weft/npy.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/array.h"
#include "runtime/dtype.h"
#include "runtime/error.h"
#include "runtime/exchange/layout.h"
#include "runtime/file.h"
#include "runtime/npy/header.h"
#include "runtime/npy/strings.h"

enum {
    LAST_VERSION = 3,
    LAST_PICKLE_PROTOCOL = 5,
    // Far more than NumPy itself agrees to parse, and little enough to allocate on trust.
    MAX_HEADER_SIZE = 1 << 20,
    // A smaller file is read in a few milliseconds, and its array then doesn't depend on it.
    LEAST_MAPPED_BYTES = 16 << 20,
};

typedef struct reader {
    FILE *file;
    const char *path;
    bool may_map;
    wf_error error;
} reader;

// The bytes of an array's data, or SIZE_MAX if no such array can exist.
static size_t data_size(size_t item_size, const wf_shape *shape) {
    int64_t bytes = (int64_t)item_size;
    bool is_empty = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->sizes[axis];
        is_empty = is_empty || size == 0;
        if (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)) {
            return SIZE_MAX;
        }
    }
    return is_empty ? 0 : (size_t)bytes;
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

// Says what the file is instead, if it starts as one of NumPy's other files does.
static bool fail_foreign(reader *in, const unsigned char *start) {
    if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0) {
        return fail(in, WF_INVALID_ARGUMENT,
                    "is not a .npy file, but a zip archive such as a .npz: unzip it to get a .npy "
                    "file for each array");
    }
    // From protocol 2 on, a pickle starts with this byte and its protocol.
    bool is_pickle = start[0] == 0x80 && start[1] >= 2 && start[1] <= LAST_PICKLE_PROTOCOL;
    return fail(in, WF_INVALID_ARGUMENT,
                is_pickle
                    ? "is not a .npy file, but a Python pickle: write the array with numpy.save()"
                    : "is not a .npy file");
}

// Reads all that comes before the header's dictionary, and gives the dictionary's size.
static bool read_prefix(reader *in, size_t *header_size) {
    unsigned char start[NPY_MAGIC_SIZE + 2] = {0};
    bool is_whole = read_part(in, "header", start, sizeof(start));
    if (!ferror(in->file) && memcmp(start, NPY_MAGIC, NPY_MAGIC_SIZE) != 0) {
        return fail_foreign(in, start);
    }
    if (!is_whole) {
        return false;
    }
    int version = start[NPY_MAGIC_SIZE];
    int minor = start[NPY_MAGIC_SIZE + 1];
    if (version < 1 || version > LAST_VERSION || minor != 0) {
        rt_error(&in->error, WF_UNIMPLEMENTED, "\"%s\": .npy version %d.%d is not supported",
                 in->path, version, minor);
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

// An array of the file's items, with no memory yet. Padded strings are bytes.
static wf_array describe_items(const rt_npy_header *header) {
    int64_t size = (int64_t)data_size(header->item_size, &header->shape);
    return header->dtype == WF_STRING ? wf_array_wrap(WF_UINT8, WF_SHAPE(size), NULL)
                                      : wf_array_wrap(header->dtype, header->shape, NULL);
}

static wf_status allocate_items(const rt_npy_header *header, wf_array *array, wf_error *error) {
    wf_array items = describe_items(header);
    return wf_array_allocate(array, items.dtype, items.shape, error);
}

static void *allocate_nothing(void *context, size_t bytes) {
    (void)context;
    (void)bytes;
    return NULL;
}

static size_t place_in_page(uintptr_t position) {
    return position % (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap(void *context, void *data, size_t bytes) {
    (void)context;
    size_t before = place_in_page((uintptr_t)data);
    munmap((char *)data - before, before + bytes);
}

// It is no loan: the mapping is private, so the array may be written like any other.
static const wf_allocator mapped_files = {.allocate = allocate_nothing, .release = unmap};

// Returns false, with no error, if the data is better read, or the file system cannot map it.
static bool map_items(const reader *in, const rt_npy_header *header, wf_array *array) {
    wf_array items = describe_items(header);
    off_t start = ftello(in->file);
    size_t before = place_in_page((uintptr_t)start);
    if (!in->may_map || items.capacity < LEAST_MAPPED_BYTES || header->swapped ||
        before % rt_part_size(items.dtype) != 0) {
        return false;
    }
    // With no swap reserved for writes, the file may be larger than memory.
    char *pages = mmap(NULL, before + items.capacity, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_NORESERVE, fileno(in->file), start - (off_t)before);
    if (pages == MAP_FAILED) {
        return false;
    }
    *array = items;
    array->data = pages + before;
    array->owner = &mapped_files;
    return true;
}

static bool read_data(reader *in, const rt_npy_header *header, wf_array *array) {
    size_t size = data_size(header->item_size, &header->shape);
    if (size == SIZE_MAX) {
        return fail(in, WF_INVALID_ARGUMENT, "has sizes whose product overflows");
    }
    // A damaged header should be reported as such, and not as a lack of memory or by a signal.
    struct stat facts;
    if (fstat(fileno(in->file), &facts) == 0 && S_ISREG(facts.st_mode)) {
        size_t left = (size_t)(facts.st_size - ftello(in->file));
        if (left < size) {
            return fail_truncated(in, "data", size, left);
        }
        if (map_items(in, header, array)) {
            return true;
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

static wf_status reorder_from_fortran(const rt_npy_header *header, wf_array *array,
                                      wf_error *error) {
    rt_strided items = {array->data, (int64_t)header->item_size, header->shape};
    int64_t step = items.item_size;
    for (int axis = 0; axis < items.shape.rank; axis++) {
        items.steps[axis] = step;
        step *= items.shape.sizes[axis];
    }
    if (rt_is_row_major(&items)) {
        return WF_OK;
    }
    wf_array rows = {0};
    wf_status status = allocate_items(header, &rows, error);
    if (status == WF_OK) {
        rt_copy_row_major(&items, rows.data);
        wf_array_release(array);
        *array = rows;
    }
    return status;
}

static bool read_array(reader *in, wf_array *array) {
    rt_npy_header header = {0};
    if (!read_header(in, &header) || !read_data(in, &header, array)) {
        return false;
    }
    if (header.swapped) {
        swap_bytes(array);
    }
    rt_normalize_bools(array);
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

static wf_status load(const char *path, bool may_map, wf_array *array, wf_error *error) {
    if (array != NULL) {
        *array = (wf_array){0};
    }
    if (path == NULL || array == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "loading needs a path and an array");
    }
    reader in = {.file = fopen(path, "rbe"), .path = path, .may_map = may_map};
    if (in.file == NULL) {
        return rt_file_error(error, "read", path, errno);
    }
    // A buffer would take the start of the next array in a pipe.
    setvbuf(in.file, NULL, _IONBF, 0);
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

wf_status wf_npy_map(const char *path, wf_array *array, wf_error *error) {
    return load(path, true, array, error);
}

wf_status wf_npy_load(const char *path, wf_array *array, wf_error *error) {
    return load(path, false, array, error);
}
