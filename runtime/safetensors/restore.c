// Reads a whole file into new arrays, and only then enters the store to hand them over. So a
// failure changes nothing, and runs don't wait for the disk. It never seeks, so a pipe will do.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/file.h"
#include "runtime/quote.h"
#include "runtime/safetensors/header.h"

typedef struct reader {
    rt_restoring in;
    int file;
    uint64_t position;
    rt_saved_header header;
    rt_variable *variables; // one for each tensor
} reader;

static wf_status refuse_truncated(const reader *state, uint64_t found, uint64_t needed) {
    return rt_refuse_file(&state->in, WF_DATA_LOSS,
                          "it is truncated: it has %" PRIu64 " bytes, but needs at least %" PRIu64,
                          found, needed);
}

// Reads `size` bytes, or as many as there are.
static wf_status read_up_to(reader *state, char *part, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t found = read(state->file, part + done, size - done);
        if (found < 0 && errno != EINTR) {
            return rt_file_error(state->in.error, "read", state->in.path, errno);
        }
        if (found == 0) {
            break;
        }
        if (found > 0) {
            done += (size_t)found;
            state->position += (uint64_t)found;
        }
    }
    return WF_OK;
}

static wf_status read_part(reader *state, void *part, size_t size) {
    uint64_t end = state->position + size;
    wf_status status = read_up_to(state, part, size);
    return status != WF_OK || state->position == end
               ? status
               : refuse_truncated(state, state->position, end);
}

static wf_status expect_end(reader *state) {
    uint64_t end = state->position;
    wf_status status = read_up_to(state, &(char){0}, 1);
    if (status != WF_OK || state->position == end) {
        return status;
    }
    return rt_refuse_file(&state->in, WF_INVALID_ARGUMENT,
                          "it goes on after its last tensor, which ends at byte %" PRIu64, end);
}

// Finds a short file before any memory is asked for. A pipe shows its length only by ending.
static wf_status expect_bytes(const reader *state, uint64_t bytes) {
    struct stat facts;
    uint64_t end = state->position + bytes;
    bool is_sized = fstat(state->file, &facts) == 0 && S_ISREG(facts.st_mode);
    return is_sized && (uint64_t)facts.st_size < end
               ? refuse_truncated(state, (uint64_t)facts.st_size, end)
               : WF_OK;
}

static wf_status read_header(reader *state) {
    uint64_t length = 0;
    wf_status status = read_part(state, &length, sizeof(length));
    if (status != WF_OK) {
        return status;
    }
    if (length > RT_MOST_HEADER_BYTES) {
        return rt_refuse_file(&state->in, WF_INVALID_ARGUMENT,
                              "it is not a safetensors file: its header would have %" PRIu64
                              " bytes, but the limit is %d",
                              length, RT_MOST_HEADER_BYTES);
    }
    char *text = malloc(length + 1);
    if (text == NULL) {
        return rt_file_error(state->in.error, "read", state->in.path, ENOMEM);
    }
    status = read_part(state, text, length);
    if (status == WF_OK) {
        status =
            rt_parse_saved_header(state->in, (rt_bytes){text, (int64_t)length}, &state->header);
    }
    free(text);
    return status;
}

// The bits of the float32 with the same value. A NaN keeps its sign and its payload.
static uint32_t widen_float16(uint32_t half) {
    enum {
        FRACTION_BITS = 10,
        EXTRA_FRACTION_BITS = 13,
        TOP_EXPONENT = 31,
        WIDE_TOP_EXPONENT = 255,
        EXTRA_BIAS = 127 - 15
    };
    uint32_t sign = (half >> 15) << 31;
    uint32_t exponent = (half >> FRACTION_BITS) & TOP_EXPONENT;
    uint32_t fraction = half & ((1U << FRACTION_BITS) - 1);
    if (exponent == 0) {
        float subnormal = (float)fraction * 0x1p-24F;
        uint32_t bits = 0;
        memcpy(&bits, &subnormal, sizeof(bits));
        return sign | bits;
    }
    exponent = exponent == TOP_EXPONENT ? WIDE_TOP_EXPONENT : exponent + EXTRA_BIAS;
    return sign | (((exponent << FRACTION_BITS) | fraction) << EXTRA_FRACTION_BITS);
}

// In place, so from the end.
static void widen(wf_array *value, rt_encoding encoding) {
    char *data = value->data;
    for (size_t index = (size_t)wf_array_count(value); index-- > 0;) {
        uint16_t narrow = 0;
        memcpy(&narrow, data + (index * sizeof(narrow)), sizeof(narrow));
        uint32_t wide = encoding == RT_FLOAT16 ? widen_float16(narrow) : (uint32_t)narrow << 16;
        memcpy(data + (index * sizeof(wide)), &wide, sizeof(wide));
    }
}

static wf_status check_bools(const rt_restoring *in, const uint8_t *bytes, int64_t count) {
    for (int64_t index = 0; index < count; index++) {
        if (bytes[index] > 1) {
            return rt_refuse_file(in, WF_INVALID_ARGUMENT,
                                  "has the bool %d at position %" PRId64 ", not 0 or 1",
                                  bytes[index], index);
        }
    }
    return WF_OK;
}

static wf_status read_tensor(reader *state, const rt_saved_tensor *tensor, wf_array *value) {
    rt_restoring in = {state->in.path, state->in.error, tensor->name};
    if (wf_array_allocate(value, tensor->dtype, tensor->shape, NULL) != WF_OK) {
        return rt_refuse_file(&in, WF_RESOURCE_EXHAUSTED, "is %s, for which there is no memory",
                              rt_describe_type(tensor->dtype, &tensor->shape).text);
    }
    wf_status status = read_part(state, value->data, (size_t)tensor->bytes);
    if (status != WF_OK) {
        return status;
    }
    if (tensor->encoding != RT_AS_IN_MEMORY) {
        widen(value, tensor->encoding);
    }
    return tensor->dtype == WF_BOOL ? check_bools(&in, value->data, tensor->bytes) : WF_OK;
}

static wf_status read_data(reader *state) {
    const rt_saved_header *header = &state->header;
    state->variables = calloc(header->count + 1, sizeof(*state->variables));
    if (state->variables == NULL) {
        return rt_file_error(state->in.error, "read", state->in.path, ENOMEM);
    }
    wf_status status = expect_bytes(state, (uint64_t)header->data_bytes);
    for (size_t i = 0; i < header->count && status == WF_OK; i++) {
        state->variables[i].name = header->tensors[i].name;
        status = read_tensor(state, &header->tensors[i], &state->variables[i].value);
    }
    return status != WF_OK ? status : expect_end(state);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const rt_variable *)left)->name, ((const rt_variable *)right)->name);
}

// Whether the file has a value of the right type for one of the store's variables.
static wf_status check_variable(const reader *state, const rt_variable *variable) {
    const rt_variable *found =
        bsearch(variable, state->variables, state->header.count, sizeof(*variable), compare_names);
    rt_type_text wanted = rt_describe_type(variable->value.dtype, &variable->value.shape);
    if (found == NULL) {
        return rt_refuse_file(&state->in, WF_NOT_FOUND, "it lacks the variable %s (%s)",
                              rt_quote_text(variable->name).text, wanted.text);
    }
    const wf_array *value = &found->value;
    if (rt_expect_variable_type(variable, value->dtype, &value->shape, NULL) != WF_OK) {
        return rt_refuse_file(&(rt_restoring){state->in.path, state->in.error, found->name},
                              WF_FAILED_PRECONDITION, "is %s, but its variable is %s",
                              rt_describe_type(value->dtype, &value->shape).text, wanted.text);
    }
    return WF_OK;
}

static wf_status hand_over(reader *state, wf_store *store) {
    qsort(state->variables, state->header.count, sizeof(*state->variables), compare_names);
    rt_hold hold;
    wf_status status = rt_store_enter(&hold, store, RT_WRITES, NULL, state->in.error);
    if (status != WF_OK) {
        return status;
    }
    for (size_t i = 0; i < wf_store_count(store) && status == WF_OK; i++) {
        status = check_variable(state, rt_store_at(store, i));
    }
    if (status == WF_OK) {
        status = rt_store_adopt(store, state->variables, state->header.count, state->in.error);
    }
    rt_store_leave(&hold);
    return status;
}

wf_status wf_store_restore(wf_store *store, const char *path, wf_error *error) {
    if (store == NULL || path == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "wf_store_restore needs a store and a path");
    }
    reader state = {{path, error}, open(path, O_RDONLY | O_CLOEXEC)};
    if (state.file < 0) {
        return rt_file_error(error, "read", path, errno);
    }
    wf_status status = read_header(&state);
    if (status == WF_OK) {
        status = read_data(&state);
    }
    close(state.file);
    if (status == WF_OK) {
        status = hand_over(&state, store);
    }
    for (size_t i = 0; state.variables != NULL && i < state.header.count; i++) {
        wf_array_release(&state.variables[i].value);
    }
    free(state.variables);
    rt_release_saved_header(&state.header);
    return status == WF_OK ? rt_succeed(error) : status;
}
