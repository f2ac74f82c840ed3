// Reads one token ahead.
#include "frontend/text/lexer.h"

#include <string.h>
#include <unicode/uchar.h>

#include "ir/print.h"

enum {
    // A token in an error is cut to this many bytes.
    SHOWN_BYTES = 40,
    ZERO_WIDTH_SPACE = 0x200b,
    BYTE_ORDER_MARK = 0xfeff,
};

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
    return *lexer->next++;
}

// The next character beyond ASCII, and where it ends. Negative for any other, and for broken UTF-8.
static int32_t peek_wide(const text_lexer *lexer, const char **end) {
    if ((unsigned char)peek(lexer) <= INT8_MAX) {
        return -1;
    }
    rt_bytes rest = {lexer->next, lexer->end - lexer->next};
    int32_t character = text_take_character(&rest);
    *end = rest.data;
    return character;
}

static void keep(text_lexer *lexer, char character) {
    IR_PUSH(lexer->context, &lexer->text, character);
}

static _Noreturn void fail_at(text_lexer *lexer, const char *position, const char *cause) {
    lexer->blamed = position;
    ir_fail(lexer->context, WF_INVALID_ARGUMENT, "%s", cause);
}

static void keep_up_to(text_lexer *lexer, const char *end) {
    while (lexer->next < end) {
        keep(lexer, skip(lexer));
    }
}

// Text from a web page or a word processor has spaces of other kinds.
static bool is_wide_space(int32_t character) {
    return character > 0 && (u_isUWhiteSpace(character) || character == ZERO_WIDTH_SPACE ||
                             character == BYTE_ORDER_MARK);
}

static void skip_spaces_and_comments(text_lexer *lexer) {
    bool is_comment = false;
    while (lexer->next < lexer->end) {
        const char *end = NULL;
        if (is_comment || is_one_of(peek(lexer), " \t\r\n\f#")) {
            char character = skip(lexer);
            is_comment = character == '#' || (is_comment && character != '\n' && character != '\r');
        } else if (is_wide_space(peek_wide(lexer, &end))) {
            lexer->next = end;
        } else {
            return;
        }
    }
}

// Where the next character ends if a word may have it, and otherwise NULL.
static const char *word_character_end(const text_lexer *lexer) {
    const char *end = lexer->next + (lexer->next < lexer->end);
    int32_t wide = peek_wide(lexer, &end);
    bool belongs = wide > 0 ? u_hasBinaryProperty(wide, UCHAR_XID_CONTINUE)
                            : ir_is_word_character(peek(lexer));
    return belongs ? end : NULL;
}

static void read_word(text_lexer *lexer) {
    for (const char *end; (end = word_character_end(lexer)) != NULL;) {
        keep_up_to(lexer, end);
    }
}

// Fails at a character beyond ASCII that cannot be where it is.
static _Noreturn void refuse_character(text_lexer *lexer) {
    const char *end = NULL;
    int32_t character = peek_wide(lexer, &end);
    if (character < 0) {
        fail_at(lexer, lexer->next,
                ir_format(lexer->context, "the byte 0x%02x is not UTF-8: save the text as UTF-8",
                          (unsigned char)peek(lexer)));
    }
    const char *advice = "can only be in a string or a comment";
    if (u_hasBinaryProperty(character, UCHAR_QUOTATION_MARK)) {
        advice = "is a typographic quote: write a straight \" instead";
    } else if (u_hasBinaryProperty(character, UCHAR_DASH)) {
        advice = "is a typographic dash: write a plain - instead";
    }
    fail_at(lexer, lexer->next,
            ir_format(lexer->context, "%.*s (U+%04X) %s", (int)(end - lexer->next), lexer->next,
                      (unsigned)character, advice));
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
    if (is_one_of(peek(lexer), ir_escape_letters)) {
        return ir_escaped_bytes[strchr(ir_escape_letters, skip(lexer)) - ir_escape_letters];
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
    const char *typographic_quote = NULL;
    skip(lexer);
    while (peek(lexer) != '"') {
        const char *start = lexer->next;
        const char *end = start + (start < lexer->end);
        int32_t wide = peek_wide(lexer, &end);
        if (peek(lexer) == '\0' || is_one_of(peek(lexer), "\r\n")) {
            if (typographic_quote == NULL) {
                fail_at(lexer, lexer->position, "this string has no closing quote");
            }
            lexer->next = typographic_quote;
            refuse_character(lexer);
        }
        if (peek(lexer) == '\\') {
            skip(lexer);
            int byte = read_escape(lexer);
            if (byte < 0) {
                fail_at(lexer, start,
                        "an escape is \\\", \\\\, \\n, \\r, \\t, or one from \\x00 to \\xff");
            }
            keep(lexer, (char)byte);
            continue;
        }
        if (wide < 0 && (unsigned char)peek(lexer) > INT8_MAX) {
            refuse_character(lexer);
        }
        if (wide > 0 && u_hasBinaryProperty(wide, UCHAR_QUOTATION_MARK)) {
            typographic_quote = start;
        }
        keep_up_to(lexer, end);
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
    if (word_character_end(lexer) != NULL) {
        read_word(lexer);
        return TOKEN_WORD;
    }
    if ((unsigned char)first > INT8_MAX) {
        refuse_character(lexer);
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
    if (first == '$') {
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
    lexer->position = lexer->next;
    lexer->text.count = 0;
    lexer->kind = read_token(lexer);
    keep(lexer, '\0');
}

void lexer_start(text_lexer *lexer, rt_bytes text) {
    lexer->position = lexer->next = text_without_mark(text).data;
    lexer->end = text.data + text.length;
    advance(lexer);
}

bool lexer_is_at(const text_lexer *lexer, const char *spelling) {
    return (lexer->kind == TOKEN_WORD || lexer->kind == TOKEN_MARK) &&
           strcmp(lexer->text.items, spelling) == 0;
}

bool lexer_is_at_call(const text_lexer *lexer) {
    text_lexer ahead = *lexer;
    skip_spaces_and_comments(&ahead);
    return lexer->kind == TOKEN_WORD && peek(&ahead) == '(';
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

void lexer_end_argument(text_lexer *lexer) {
    if (!lexer_is_at(lexer, ")") && !lexer_accept(lexer, ",")) {
        lexer_fail_expecting(lexer, "\",\" or \")\"");
    }
}

// For a habit from another language.
static const char *advice_on_token(const text_lexer *lexer) {
    if (lexer_is_at(lexer, "//") || lexer_is_at(lexer, "/")) {
        return ": a comment starts with #, and only sizes have operators";
    }
    if (lexer_is_at(lexer, "\033")) {
        return ": the text has a terminal's colour codes in it";
    }
    if (lexer_is_at(lexer, "?")) {
        return ": give an unknown size a name, such as batch";
    }
    return lexer_is_at(lexer, "'") ? ": a string is in double quotes" : "";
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
    ir_write(&cause, "%s", advice_on_token(lexer));
    fail_at(lexer, lexer->position, ir_text_string(&cause));
}
