// Splits the text form into tokens. Spaces, line ends and comments only separate them.
#ifndef FRONTEND_TEXT_LEXER_H
#define FRONTEND_TEXT_LEXER_H

#include "frontend/text/position.h"
#include "ir/containers.h"

typedef enum token_kind {
    TOKEN_END,
    TOKEN_WORD,   // add, float32, $0
    TOKEN_NUMBER, // 12, 1.5e-3: a sign is a token of its own
    TOKEN_STRING, // its text has no quotes or escapes
    TOKEN_VALUE,  // %name: its text has no '%'
    TOKEN_MARK,   // punctuation
} token_kind;

typedef struct text_lexer {
    ir_context *context;
    const char *next;
    const char *end;
    // The token in hand. Its text lives until the next token is read.
    token_kind kind;
    IR_ARRAY(char) text;
    const char *position;
    // Where a failure is reported. Each token that is taken moves it.
    const char *blamed;
} text_lexer;

void lexer_start(text_lexer *lexer, rt_bytes text);

// Whether the token in hand is this word or mark.
bool lexer_is_at(const text_lexer *lexer, const char *spelling);

// Whether the token in hand is a word, and the next is an opening parenthesis.
bool lexer_is_at_call(const text_lexer *lexer);

// Moves past this word or mark if it is in hand.
bool lexer_accept(text_lexer *lexer, const char *spelling);
void lexer_expect(text_lexer *lexer, const char *spelling);

// Moves past a token of this kind, and returns a copy of its text. `wanted` describes it in errors.
const char *lexer_take(text_lexer *lexer, token_kind kind, const char *wanted);

// The same for a token of any kind, which may have NULs in it.
const char *lexer_take_bytes(text_lexer *lexer, size_t *count);

// Call before each item of a list that `closer` ends. Moves past the commas and the closer.
bool lexer_has_item(text_lexer *lexer, size_t items_read, const char *closer);

// Every argument is followed by a comma, which the last one may leave out.
void lexer_end_argument(text_lexer *lexer);

// Fails with "expected ..., but found ...".
_Noreturn void lexer_fail_expecting(text_lexer *lexer, const char *wanted);

#endif
