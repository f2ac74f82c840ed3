// Reads one token ahead.
#include "frontend/text/lexer.h"

#include <string.h>

#include "ir/print.h"

enum {
    // A token in an error is cut to this many bytes.
    SHOWN_BYTES = 40,
    // The top two bits of every byte of UTF-8 that continues a character.
    CONTINUATION_MASK = 0xc0,
    CONTINUATION = 0x80,
};

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
static const char HEX_DIGITS[] = "0123456789abcdef0123456789ABCDEF";

static bool is_one_of(char character, const char *set) {
    return character != '\0' && strchr(set, character) != NULL;
}

// The next character, or NUL at the end.
static char peek(const text_lexer *lexer) {
    if (lexer->next == lexer->end) {
        return '\0';
    }
    return *lexer->next;
}

static char skip(text_lexer *lexer) {
    char character = *lexer->next++;
    if (character == '\n') {
        lexer->next_position = (text_position){lexer->next_position.line + 1, 1};
    } else if (((unsigned char)character & CONTINUATION_MASK) != CONTINUATION) {
        lexer->next_position.column++;
    }
    return character;
}

static void keep(text_lexer *lexer, char character) {
    IR_PUSH(lexer->context, &lexer->text, character);
}

static _Noreturn void fail_at(text_lexer *lexer, text_position position, const char *cause) {
    lexer->blamed = position;
    ir_fail(lexer->context, WF_INVALID_ARGUMENT, "%s", cause);
}

static void skip_spaces_and_comments(text_lexer *lexer) {
    bool is_comment = false;
    while (lexer->next < lexer->end && (is_comment || is_one_of(peek(lexer), " \t\r\n#"))) {
        char character = skip(lexer);
        is_comment = character == '#' || (is_comment && character != '\n' && character != '\r');
    }
}

static void read_word(text_lexer *lexer) {
    while (ir_is_word_character(peek(lexer))) {
        keep(lexer, skip(lexer));
    }
}

static void read_number(text_lexer *lexer) {
    char last = '\0';
    while (ir_is_word_character(peek(lexer)) || peek(lexer) == '.' ||
           (is_one_of(last, "eEpP") && is_one_of(peek(lexer), "+-"))) {
        last = skip(lexer);
        keep(lexer, last);
    }
}

// The byte that follows a backslash, or -1 if it is no escape.
static int read_escape(text_lexer *lexer) {
    const unsigned base = sizeof(HEX_DIGITS) / 2;
    if (is_one_of(peek(lexer), "\"\\")) {
        return (unsigned char)skip(lexer);
    }
    if (peek(lexer) != 'x') {
        return -1;
    }
    skip(lexer);
    unsigned byte = 0;
    for (int i = 0; i < 2; i++) {
        if (!is_one_of(peek(lexer), HEX_DIGITS)) {
            return -1;
        }
        byte = (byte * base) + ((unsigned)(strchr(HEX_DIGITS, skip(lexer)) - HEX_DIGITS) % base);
    }
    return (int)byte;
}

static void read_string(text_lexer *lexer) {
    skip(lexer);
    while (peek(lexer) != '"') {
        if (peek(lexer) == '\0' || peek(lexer) == '\n') {
            fail_at(lexer, lexer->position, "this string has no closing quote");
        }
        text_position position = lexer->next_position;
        int byte = (unsigned char)skip(lexer);
        if (byte == '\\') {
            byte = read_escape(lexer);
        }
        if (byte < 0) {
            fail_at(lexer, position, "an escape is \\\", \\\\, or one from \\x00 to \\xff");
        }
        keep(lexer, (char)byte);
    }
    skip(lexer);
}

static token_kind read_token(text_lexer *lexer) {
    char first = peek(lexer);
    if (lexer->next == lexer->end) {
        return TOKEN_END;
    }
    if (first == '"') {
        read_string(lexer);
        return TOKEN_STRING;
    }
    if (is_one_of(first, "0123456789.")) {
        read_number(lexer);
        return TOKEN_NUMBER;
    }
    skip(lexer);
    if (first == '%') {
        read_word(lexer);
        if (lexer->text.count == 0) {
            fail_at(lexer, lexer->position, "a name must follow '%'");
        }
        return TOKEN_VALUE;
    }
    keep(lexer, first);
    if (first == '$' || ir_is_word_character(first)) {
        read_word(lexer);
        return TOKEN_WORD;
    }
    if (first == '/' && peek(lexer) == '/') {
        keep(lexer, skip(lexer));
    }
    return TOKEN_MARK;
}

static void advance(text_lexer *lexer) {
    lexer->blamed = lexer->position;
    skip_spaces_and_comments(lexer);
    lexer->position = lexer->next_position;
    lexer->text.count = 0;
    lexer->kind = read_token(lexer);
    keep(lexer, '\0');
}

void lexer_start(text_lexer *lexer, const char *text, size_t size) {
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    bool has_mark = size >= mark_size && memcmp(text, BYTE_ORDER_MARK, mark_size) == 0;
    lexer->next = has_mark ? text + mark_size : text;
    lexer->end = text + size;
    lexer->position = lexer->next_position = (text_position){1, 1};
    advance(lexer);
}

bool lexer_is_at(const text_lexer *lexer, const char *spelling) {
    return (lexer->kind == TOKEN_WORD || lexer->kind == TOKEN_MARK) &&
           strcmp(lexer->text.items, spelling) == 0;
}

bool lexer_accept(text_lexer *lexer, const char *spelling) {
    bool is_there = lexer_is_at(lexer, spelling);
    if (is_there) {
        advance(lexer);
    }
    return is_there;
}

void lexer_expect(text_lexer *lexer, const char *spelling) {
    if (!lexer_accept(lexer, spelling)) {
        lexer_fail_expecting(lexer, ir_format(lexer->context, "\"%s\"", spelling));
    }
}

const char *lexer_take_bytes(text_lexer *lexer, size_t *count) {
    const char *text = ir_copy(lexer->context, lexer->text.items, lexer->text.count);
    *count = lexer->text.count - 1;
    advance(lexer);
    return text;
}

const char *lexer_take(text_lexer *lexer, token_kind kind, const char *wanted) {
    if (lexer->kind != kind) {
        lexer_fail_expecting(lexer, wanted);
    }
    if (kind == TOKEN_STRING && strlen(lexer->text.items) + 1 < lexer->text.count) {
        fail_at(lexer, lexer->position, "only the bytes of a constant may have a \\x00");
    }
    size_t count = 0;
    return lexer_take_bytes(lexer, &count);
}

bool lexer_has_item(text_lexer *lexer, size_t items_read, const char *closer) {
    if (items_read > 0 && !lexer_is_at(lexer, closer) && !lexer_accept(lexer, ",")) {
        lexer_fail_expecting(lexer, ir_format(lexer->context, "\",\" or \"%s\"", closer));
    }
    return !lexer_accept(lexer, closer);
}

void lexer_fail_expecting(text_lexer *lexer, const char *wanted) {
    ir_context *context = lexer->context;
    ir_text cause = {context};
    ir_write(&cause, "expected %s, but found ", wanted);
    if (lexer->kind == TOKEN_END) {
        ir_write(&cause, "the end of the text");
    } else if (lexer->kind == TOKEN_MARK && lexer->text.items[0] == '\0') {
        ir_write(&cause, "a NUL byte");
    } else {
        ir_write(&cause, "%s", lexer->kind == TOKEN_STRING ? "the string " : "");
        ir_print_string(&cause, ir_format(context, "%s%.*s", lexer->kind == TOKEN_VALUE ? "%" : "",
                                          SHOWN_BYTES, lexer->text.items));
    }
    fail_at(lexer, lexer->position, ir_text_string(&cause));
}
