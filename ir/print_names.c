// Strings, names and sizes as text, with whatever quotes and escapes keep them one token.
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "ir/print.h"

const char ir_escaped_bytes[] = "\"\\\n\r\t";
const char ir_escape_letters[] = "\"\\nrt";

bool ir_is_word_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_';
}

// The length of the UTF-8 for a visible character beyond ASCII, or 0 if the bytes start otherwise.
static int wide_character_length(const char *bytes, size_t count) {
    const uint8_t *data = (const uint8_t *)bytes;
    int32_t length = 0;
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
    U8_NEXT(data, length, (int32_t)(count < U8_MAX_LENGTH ? count : U8_MAX_LENGTH), character);
    return length > 1 && character > 0 && u_isgraph(character) ? length : 0;
}

void ir_print_bytes(ir_text *text, const char *bytes, size_t count) {
    ir_write(text, "\"");
    for (size_t i = 0; i < count; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        const char *escaped = byte == '\0' ? NULL : strchr(ir_escaped_bytes, byte);
        int length = wide_character_length(bytes + i, count - i);
        if (length > 0) {
            ir_write(text, "%.*s", length, bytes + i);
            i += (size_t)length - 1;
        } else if (escaped != NULL) {
            ir_write(text, "\\%c", ir_escape_letters[escaped - ir_escaped_bytes]);
        } else if (byte < ' ' || byte > '~') {
            ir_write(text, "\\x%02x", byte);
        } else {
            ir_write(text, "%c", byte);
        }
    }
    ir_write(text, "\"");
}

void ir_print_string(ir_text *text, const char *string) {
    ir_print_bytes(text, string, strlen(string));
}

static bool is_word(const char *name) {
    const char *end = name[0] == '$' ? name + 1 : name;
    while (ir_is_word_character(*end)) {
        end++;
    }
    return *end == '\0' && end != name && (name[0] < '0' || name[0] > '9');
}

const char *ir_spell_name(ir_context *context, const char *name) {
    if (is_word(name)) {
        return name;
    }
    ir_text quoted = {context};
    ir_print_string(&quoted, name);
    return ir_text_string(&quoted);
}

static bool needs_quotes(const ir_atom *leaf) {
    return leaf->kind == IR_ATOM_SYMBOL && !is_word(leaf->name);
}

static const ir_size *quote_symbol(const ir_atom *leaf, void *context) {
    return needs_quotes(leaf) ? ir_size_symbol(context, ir_spell_name(context, leaf->name)) : NULL;
}

const char *ir_spell_size(ir_context *context, const ir_size *size) {
    bool is_ready = size->context == context;
    for (size_t i = 0; i < size->leaf_count; i++) {
        is_ready = is_ready && !needs_quotes(size->leaves[i]);
    }
    return ir_size_full_text(is_ready ? size
                                      : ir_size_rewrite(context, size, quote_symbol, context));
}

void ir_print_sizes(ir_text *text, const ir_size *const *sizes, size_t count) {
    ir_write(text, "[");
    for (size_t i = 0; i < count; i++) {
        ir_write(text, "%s%s", i == 0 ? "" : ", ", ir_spell_size(text->context, sizes[i]));
    }
    ir_write(text, "]");
}
