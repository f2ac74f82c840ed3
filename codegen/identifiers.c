#include "codegen/identifiers.h"

#include <string.h>

// A parameter's name is in lower case, which spares it from nearly all macros. These lists have the
// rest, apart from macros with parameters, which expand only before a parenthesis.
static const char RESERVED_WORDS[] =
    // C, up to C23 and with GNU's keywords.
    " alignas alignof asm auto bool break case char const constexpr continue default do double"
    " else enum extern false float for goto if inline int long nullptr register restrict return"
    " short signed sizeof static static_assert struct switch thread_local true typedef typeof"
    " typeof_unqual union unsigned void volatile while"
    // C++, up to C++26.
    " and and_eq bitand bitor catch class co_await co_return co_yield compl concept const_cast"
    " consteval constinit contract_assert decltype delete dynamic_cast explicit export friend"
    " mutable namespace new noexcept not not_eq operator or or_eq private protected public"
    " reinterpret_cast requires static_cast template this throw try typeid typename using virtual"
    " xor xor_eq"
    // Macros of the compilers, of the C library and of POSIX.
    " basename complex d_fileno errno h_addr h_errno i386 imaginary linux math_errhandling"
    " noreturn sched_priority stderr stdin stdout unix"
    // The other parameters of the entry points.
    " bytes error options ";

// Weft's own names, and the members of system structs that are macros.
static const char *const RESERVED_STARTS[] = {"wf_", "ifa_", "ifc_", "ifr_",   "msg_",
                                              "s6_", "sa_",  "si_",  "sigev_", "st_"};

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c) {
    return is_lower(c) || is_upper(c);
}

static bool is_letter_or_digit(char c) {
    return is_letter(c) || (c >= '0' && c <= '9');
}

// The runs of ASCII letters and digits, with one underscore between each two.
static const char *join_words(ir_context *context, const char *name, bool lowers) {
    ir_text text = {context};
    for (const char *at = name; *at != '\0'; at++) {
        if (!is_letter_or_digit(*at)) {
            continue;
        }
        bool starts_word = text.bytes.count > 0 && (!is_letter_or_digit(at[-1]) ||
                                                    (lowers && is_lower(at[-1]) && is_upper(*at)));
        ir_write(&text, "%s%c", starts_word ? "_" : "",
                 lowers && is_upper(*at) ? *at - 'A' + 'a' : *at);
    }
    return ir_text_string(&text);
}

static const char *after_word(ir_context *context, const char *word, const char *rest) {
    return ir_format(context, "%s%s%s", word, rest[0] == '\0' ? "" : "_", rest);
}

bool is_symbol_prefix(const char *name) {
    for (const char *at = name; *at != '\0'; at++) {
        if (!is_letter_or_digit(*at) && *at != '_') {
            return false;
        }
    }
    return is_letter(name[0]) && (strncmp(name, "wf", 2) != 0 || is_letter_or_digit(name[2]));
}

const char *symbol_prefix_of(ir_context *context, const char *name) {
    const char *words = join_words(context, name, false);
    return is_symbol_prefix(words) ? words : after_word(context, "model", words);
}

static bool is_reserved(ir_context *context, const char *name) {
    for (size_t i = 0; i < IR_COUNT(RESERVED_STARTS); i++) {
        if (strncmp(name, RESERVED_STARTS[i], strlen(RESERVED_STARTS[i])) == 0) {
            return true;
        }
    }
    const char *last_word = strrchr(name, '_');
    bool is_type = last_word != NULL && strcmp(last_word, "_t") == 0;
    return is_type || strstr(RESERVED_WORDS, ir_format(context, " %s ", name)) != NULL;
}

const char *parameter_name_of(ir_context *context, ir_map *taken, const char *name,
                              const char *kind) {
    const char *stem = join_words(context, name, true);
    stem = is_letter(stem[0]) ? stem : after_word(context, kind, stem);
    const char *chosen = is_reserved(context, stem) ? ir_format(context, "%s_", stem) : stem;
    // Each name remembers the last number that it was given, so many equal ones take linear time.
    size_t *number = ir_map_get(taken, chosen, strlen(chosen));
    while (number != NULL && ir_map_get(taken, chosen, strlen(chosen)) != NULL) {
        chosen = ir_format(context, "%s_%zu", stem, ++*number);
    }
    ir_map_put(context, taken, chosen, strlen(chosen),
               ir_copy(context, &(size_t){1}, sizeof(size_t)));
    return chosen;
}
