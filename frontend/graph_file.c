#include "frontend/graph_file.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "frontend/graph.h"
#include "frontend/text/position.h"
#include "runtime/error.h"
#include "runtime/file.h"

#define SAVED_MODEL "a SavedModel, which export_graph.py freezes into a GraphDef"

wf_status read_graph_file(const char *path, char **bytes, size_t *size, wf_error *error) {
    wf_status status = rt_file_read(path, bytes, size, error);
    char inside[PATH_MAX];
    snprintf(inside, sizeof(inside), "%s/saved_model.pb", path);
    if (status != WF_OK && access(inside, F_OK) == 0) {
        return rt_error(error, WF_INVALID_ARGUMENT, "\"%s\" is the folder of " SAVED_MODEL, path);
    }
    return status;
}

void read_graph_file_or_fail(ir_context *context, const char *path, char **bytes, size_t *size) {
    wf_error error;
    if (read_graph_file(path, bytes, size, &error) != WF_OK) {
        fail_as(context, &error);
    }
}

static bool has_at(rt_bytes bytes, int64_t offset, const char *part) {
    size_t length = strlen(part);
    return offset + (int64_t)length <= bytes.length &&
           memcmp(bytes.data + offset, part, length) == 0;
}

// Both the text form and protobuf's have comments that start with '#'.
static rt_bytes skip_spaces_and_comments(rt_bytes bytes) {
    bool is_comment = false;
    for (bytes = text_without_mark(bytes); bytes.length > 0; bytes.data++, bytes.length--) {
        char next = *bytes.data;
        bool ends_line = next == '\n' || next == '\r';
        is_comment = next == '#' || (is_comment && !ends_line);
        if (!is_comment && !ends_line && next != ' ' && next != '\t') {
            break;
        }
    }
    return bytes;
}

static const char *recognize_text(rt_bytes bytes) {
    static const char *const graphdef_starts[] = {"node {", "node{", "node:", "library {",
                                                  "versions {"};
    bytes = skip_spaces_and_comments(bytes);
    for (size_t i = 0; i < IR_COUNT(graphdef_starts); i++) {
        if (has_at(bytes, 0, graphdef_starts[i])) {
            return "a GraphDef in protobuf's text format (.pbtxt): write it with as_text=False";
        }
    }
    if (has_at(bytes, 0, "weft ") || has_at(bytes, 0, "weft\t")) {
        return "Weft's text form, which needs a file name that ends in .weft, or wf_parse()";
    }
    return has_at(bytes, 0, "saved_model_schema_version") ? SAVED_MODEL : NULL;
}

const char *recognize_file(rt_bytes bytes) {
    static const struct {
        int offset;
        const char *signature;
        const char *description;
    } kinds[] = {
        {0, "\x93NUMPY", "a NumPy array (.npy), which can be an input but not the graph"},
        {8, "{\"", "a safetensors file, which can hold the variables but not the graph"},
        {4, "TFL3", "a TensorFlow Lite model, which Weft doesn't read"},
        {0, "\x89HDF", "an HDF5 file, as from Keras: export the model as a GraphDef"},
        {0, "PK\x03\x04", "a zip archive, such as a .keras, .pt or .npz file"},
        {0, "\x1f\x8b", "compressed with gzip: unpack it first"},
        {0, "version https://git-lfs", "a Git LFS pointer: fetch the file with git lfs pull"},
        {0, "\xff\xfe", "text in UTF-16 or UTF-32: save it as UTF-8"},
        {0, "\xfe\xff", "text in UTF-16: save it as UTF-8"},
        // Both are protobuf messages that start with a version, and only a SavedModel's is 1.
        {0, "\x08\x01\x12", SAVED_MODEL},
        {0, "\x08", "probably an ONNX model, which Weft doesn't read"},
    };
    if (bytes.length == 0) {
        return "empty";
    }
    const char *description = recognize_text(bytes);
    for (size_t i = 0; description == NULL && i < IR_COUNT(kinds); i++) {
        description =
            has_at(bytes, kinds[i].offset, kinds[i].signature) ? kinds[i].description : NULL;
    }
    bool is_wide = bytes.length >= 4 && (bytes.data[0] == '\0') != (bytes.data[1] == '\0') &&
                   (bytes.data[0] == '\0') == (bytes.data[2] == '\0') &&
                   (bytes.data[1] == '\0') == (bytes.data[3] == '\0');
    return description == NULL && is_wide ? "text in UTF-16: save it as UTF-8" : description;
}

// Its first field is a node, whose name is followed by the tag of its op.
bool resembles_graphdef(rt_bytes bytes) {
    size_t start = bytes.length < UCHAR_MAX ? (size_t)bytes.length : UCHAR_MAX;
    return has_at(bytes, 0, "\x0a") && memchr(bytes.data, '\x12', start) != NULL;
}
