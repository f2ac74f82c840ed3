#include "frontend/inspect/size_legend.h"

#include <string.h>

#include "ir/print.h"

enum {
    // Enough for a count of blocks, such as (batch + 8191)//8192.
    LONGEST_SIZE = 20
};

static const char *short_size_words(size_legend *legend, const ir_size *size) {
    dot_picture *picture = legend->picture;
    const char *words = ir_spell_size(picture->context, size);
    size_t length = strlen(words);
    if (length <= LONGEST_SIZE) {
        return words;
    }
    const char *name = ir_map_get(&legend->names, words, length);
    if (name == NULL) {
        if (legend->item == NULL) {
            legend->item = dot_add(picture, &picture->top, DOT_CONSTANT, "sizes");
        }
        name = ir_format(picture->context, "#%zu", legend->names.count + 1);
        ir_map_put(picture->context, &legend->names, words, length, name);
        dot_add_detail(picture, legend->item, ir_format(picture->context, "%s = %s", name, words));
    }
    return name;
}

const char *short_type_words(size_legend *legend, wf_dtype dtype, const ir_shape *shape) {
    ir_text text = {legend->picture->context};
    ir_write(&text, "%s[", wf_dtype_name(dtype));
    for (int axis = 0; axis < shape->rank; axis++) {
        ir_write(&text, "%s%s", axis == 0 ? "" : ", ",
                 short_size_words(legend, shape->sizes[axis]));
    }
    ir_write(&text, "]");
    return ir_text_string(&text);
}
