// The options of the routines that decode, encode and format. Each takes them as one int64 operand,
// in these orders.
#ifndef RUNTIME_ROUTINES_STRINGS_OPTIONS_H
#define RUNTIME_ROUTINES_STRINGS_OPTIONS_H

enum {
    RT_REPLACEMENT_CHARACTER = 0xfffd,
    RT_LAST_CODE_POINT = 0x10ffff,
};

typedef enum rt_encoding {
    RT_UTF8,
    RT_UTF16_BE,
    RT_UTF32_BE,
} rt_encoding;

enum {
    RT_UNICODE_ENCODING,
    // The code point for each broken sequence, or a negative number to drop them.
    RT_UNICODE_REPLACEMENT,
    // Whether the code points below a space are replaced or dropped too.
    RT_UNICODE_REPLACES_CONTROLS,
    RT_UNICODE_OPTION_COUNT
};

// Each means what it does to printf().
enum {
    RT_FORMAT_CONVERSION, // 'f', 'e' or 'g' for a float64, and 'd' or 'u' for an integer
    RT_FORMAT_FLAG,       // ' ', '+', '-', '0' or '#'. Any other is none.
    RT_FORMAT_PRECISION,
    RT_FORMAT_WIDTH,
    RT_FORMAT_OPTION_COUNT
};

#endif
