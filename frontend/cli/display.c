#include "frontend/cli/display.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum {
    // On each side of a position. A line may hold megabytes of base64.
    EXCERPT_BYTES = 80
};

static rt_escaped take_escaped(rt_bytes *bytes, rt_setting setting) {
    rt_escaped escaped = rt_escape_first(*bytes, setting);
    *bytes = (rt_bytes){bytes->data + escaped.byte_count, bytes->length - escaped.byte_count};
    return escaped;
}

void cli_print_escaped(FILE *stream, rt_bytes bytes, rt_setting setting) {
    while (bytes.length > 0) {
        fputs(take_escaped(&bytes, setting).text, stream);
    }
}

void cli_print_name(FILE *stream, rt_bytes name) {
    bool is_plain = true;
    for (rt_bytes rest = name; is_plain && rest.length > 0;) {
        char first = take_escaped(&rest, RT_IN_QUOTES).text[0];
        is_plain = first != '\\' && first != ' ';
    }
    fputs(is_plain ? "" : "\"", stream);
    cli_print_escaped(stream, name, RT_IN_QUOTES);
    fputs(is_plain ? "" : "\"", stream);
}

// How many cells of a terminal it fills. wcwidth() would need a locale.
static int cell_count(const rt_escaped *escaped) {
    rt_bytes bytes = cli_bytes_of(escaped->text);
    if (escaped->byte_count == 1) {
        return (int)bytes.length;
    }
    int32_t character = text_take_character(&bytes);
    int width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) {
        return 0;
    }
    return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

// Tabs stay tabs, so that the caret lines up whatever their width.
static void print_part(FILE *stream, rt_bytes part, bool is_blank) {
    while (part.length > 0) {
        bool is_tab = *part.data == '\t';
        rt_escaped escaped = take_escaped(&part, RT_BARE);
        if (is_tab) {
            fputc('\t', stream);
        } else if (is_blank) {
            fprintf(stream, "%*s", cell_count(&escaped), "");
        } else {
            fputs(escaped.text, stream);
        }
    }
}

void cli_print_position(FILE *stream, const text_position *position) {
    rt_bytes before = position->before;
    rt_bytes after = position->after;
    while (before.length > EXCERPT_BYTES) {
        text_take_character(&before);
    }
    while (after.length > EXCERPT_BYTES ||
           (after.length > 0 && after.length < position->after.length &&
            U8_IS_TRAIL(after.data[after.length]))) {
        after.length--;
    }
    const char *opening = before.length < position->before.length ? "..." : "";
    int margin = fprintf(stream, "%5zu ", position->line);
    fprintf(stream, "| %s", opening);
    print_part(stream, before, false);
    print_part(stream, after, false);
    fputs(after.length < position->after.length ? "...\n" : "\n", stream);
    fprintf(stream, "%*s| %*s", margin, "", (int)strlen(opening), "");
    print_part(stream, before, true);
    fputs("^\n", stream);
}
