// .npy and safetensors files. What loads must save, and load again as the same arrays.
#include "tests/fuzz/fuzz.h"

// Both formats have a header of text, after its length.
typedef struct header_place {
    size_t length_start;
    size_t length_bytes;
} header_place;

static bool mutate_header(fuzz_input *input, const fuzz_seeds *seeds, header_place place) {
    static fuzz_input header;
    size_t start = place.length_start + place.length_bytes;
    uint64_t length = 0;
    if (input->size < start) {
        return false;
    }
    memcpy(&length, input->data + place.length_start, place.length_bytes);
    if (length > input->size - start) {
        return false;
    }
    fuzz_set(&header, (rt_bytes){input->data + start, (int64_t)length});
    if (!fuzz_mutate_tokens(&header, seeds) ||
        !fuzz_replace(input, start, length, (rt_bytes){header.data, (int64_t)header.size})) {
        return false;
    }
    length = header.size;
    memcpy(input->data + place.length_start, &length, place.length_bytes);
    return true;
}

// .npy ------------------------------------------------------------------------------------------

enum {
    NPY_VERSION_START = 6,
    NPY_LENGTH_START = 8,
};

static header_place npy_header_place(char version) {
    return (header_place){NPY_LENGTH_START, version == 1 ? sizeof(uint16_t) : sizeof(uint32_t)};
}

static void make_npy_seeds(fuzz_seeds *seeds) {
    static const struct {
        const char *descriptor;
        size_t width;
    } types[] = {{"|b1", 1},   {"|i1", 1},   {">i2", 2}, {"<i4", 4}, {">i8", 8}, {"|u1", 1},
                 {"<u2", 2},   {">u4", 4},   {"=u8", 8}, {"<f4", 4}, {">f8", 8}, {">c8", 8},
                 {"<c16", 16}, {">c16", 16}, {"|S3", 3}, {"<U2", 8}, {">U1", 4}, {"|S0", 0}};
    static const struct {
        const char *sizes;
        size_t count;
    } shapes[] = {{"", 1}, {"5,", 5}, {"2, 3", 6}, {"2L, 1L, 3L", 6}, {"4, 0", 0}};
    static fuzz_input file;
    for (size_t i = 0; i < IR_COUNT(types) * IR_COUNT(shapes); i++) {
        size_t type = i % IR_COUNT(types);
        size_t shape = i / IR_COUNT(types);
        const char *header =
            ir_format(fuzz_arena(), "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n",
                      types[type].descriptor, i % 5 < 2 ? "True" : "False", shapes[shape].sizes);
        char version = (char)(1 + (i % 7 % 3));
        char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', version, 0, (char)strlen(header), 0, 0, 0};
        size_t length = NPY_LENGTH_START + npy_header_place(version).length_bytes;
        fuzz_set(&file, (rt_bytes){start, (int64_t)length});
        fuzz_replace(&file, file.size, 0, fuzz_text(header));
        for (size_t j = 0; j < types[type].width * shapes[shape].count; j++) {
            fuzz_replace(&file, file.size, 0, (rt_bytes){&(char){(char)(j % 4 == 1)}, 1});
        }
        fuzz_add_seed(seeds, (rt_bytes){file.data, (int64_t)file.size});
    }
}

static bool mutate_npy(fuzz_input *input, const fuzz_seeds *seeds) {
    return mutate_header(input, seeds, npy_header_place(input->data[NPY_VERSION_START]));
}

static void check_npy(rt_bytes input) {
    const char *path = fuzz_scratch_path();
    wf_error error;
    wf_array array = {0};
    wf_array again = {0};
    fuzz_write_file(path, input);
    if (fuzz_accepts("loading", wf_npy_load(path, &array, &error), &error)) {
        fuzz_reach(FUZZ_PARSED);
        fuzz_require("saving", wf_npy_save(path, &array, &error), &error);
        fuzz_require("loading again", wf_npy_map(path, &again, &error), &error);
        fuzz_expect(fuzz_arrays_equal(&array, &again), "the array changes when saved");
    }
    wf_array_release(&array);
    wf_array_release(&again);
}

const fuzz_target fuzz_npy = {"npy", make_npy_seeds, mutate_npy, check_npy};

// safetensors -----------------------------------------------------------------------------------

static void make_safetensors_seeds(fuzz_seeds *seeds) {
    static const char *const files[] = {"python", "python_narrow", "version_1"};
    for (size_t i = 0; i < IR_COUNT(files); i++) {
        const char *path = ir_format(fuzz_arena(), "%s/tests/fixtures/safetensors/%s.safetensors",
                                     SOURCE_FOLDER, files[i]);
        fuzz_add_seed(seeds, fuzz_read_file(path));
    }
    static const wf_shape shapes[] = {{0}, {2, {2, 3}}, {3, {2, 0, 1}}, {8, {1, 1, 1, 1, 1, 1, 1}}};
    static const double zeros[12];
    for (wf_dtype dtype = WF_BOOL; dtype < WF_STRING; dtype++) {
        wf_error error;
        wf_store *store = wf_store_new();
        for (size_t i = 0; i <= dtype % 2; i++) {
            wf_array value = wf_array_wrap(dtype, shapes[(dtype + i) % IR_COUNT(shapes)], zeros);
            wf_store_set(store, i == 0 ? "a" : "\"é\n", &value, NULL);
        }
        fuzz_require("saving", wf_store_save(store, fuzz_scratch_path(), &error), &error);
        fuzz_add_seed(seeds, fuzz_read_file(fuzz_scratch_path()));
        wf_store_free(store);
    }
}

static bool mutate_safetensors(fuzz_input *input, const fuzz_seeds *seeds) {
    return mutate_header(input, seeds, (header_place){0, sizeof(uint64_t)});
}

static void expect_equal_stores(const wf_store *store, const wf_store *other) {
    fuzz_expect(wf_store_count(store) == wf_store_count(other), "saving changes the variables");
    for (size_t i = 0; i < wf_store_count(store); i++) {
        const char *name = wf_store_variable(store, i).name;
        wf_error error;
        wf_array a = {0};
        wf_array b = {0};
        fuzz_require("getting", wf_store_get(store, name, &a, &error), &error);
        fuzz_require("getting again", wf_store_get(other, name, &b, &error), &error);
        fuzz_expect(fuzz_arrays_equal(&a, &b), "\"%s\" changes when saved", name);
        wf_array_release(&a);
        wf_array_release(&b);
    }
}

static void check_safetensors(rt_bytes input) {
    const char *path = fuzz_scratch_path();
    wf_error error;
    wf_store *store = wf_store_new();
    wf_store *again = wf_store_new();
    fuzz_write_file(path, input);
    if (fuzz_accepts("restoring", wf_store_restore(store, path, &error), &error)) {
        fuzz_reach(FUZZ_PARSED);
        fuzz_require("restoring over it", wf_store_restore(store, path, &error), &error);
        fuzz_require("saving", wf_store_save(store, path, &error), &error);
        fuzz_require("restoring again", wf_store_restore(again, path, &error), &error);
    }
    // After a failure, both must be empty.
    expect_equal_stores(store, again);
    wf_store_free(store);
    wf_store_free(again);
}

const fuzz_target fuzz_safetensors = {"safetensors", make_safetensors_seeds, mutate_safetensors,
                                      check_safetensors};
