#include "runtime/exchange/arrow_format.h"

#include <stdlib.h>
#include <string.h>

static const rt_arrow_type types[] = {
    {"b", "bool", RT_ARROW_BITS, WF_BOOL},
    {"c", "int8", RT_ARROW_NUMBERS, WF_INT8},
    {"s", "int16", RT_ARROW_NUMBERS, WF_INT16},
    {"i", "int32", RT_ARROW_NUMBERS, WF_INT32},
    {"l", "int64", RT_ARROW_NUMBERS, WF_INT64},
    {"C", "uint8", RT_ARROW_NUMBERS, WF_UINT8},
    {"S", "uint16", RT_ARROW_NUMBERS, WF_UINT16},
    {"I", "uint32", RT_ARROW_NUMBERS, WF_UINT32},
    {"L", "uint64", RT_ARROW_NUMBERS, WF_UINT64},
    {"f", "float32", RT_ARROW_NUMBERS, WF_FLOAT32},
    {"g", "float64", RT_ARROW_NUMBERS, WF_FLOAT64},
    {"z", "binary", RT_ARROW_STRINGS, WF_STRING, WF_INT32},
    {"u", "utf8", RT_ARROW_STRINGS, WF_STRING, WF_INT32},
    {"Z", "large_binary", RT_ARROW_STRINGS, WF_STRING, WF_INT64},
    {"U", "large_utf8", RT_ARROW_STRINGS, WF_STRING, WF_INT64},
    {"w:", "fixed_size_binary", RT_ARROW_FIXED_STRINGS, WF_STRING},
    {"vz", "binary_view", RT_ARROW_STRING_VIEWS, WF_STRING},
    {"vu", "utf8_view", RT_ARROW_STRING_VIEWS, WF_STRING},
    {"+l", "list", RT_ARROW_LIST, .index_type = WF_INT32},
    {"+L", "large_list", RT_ARROW_LIST, .index_type = WF_INT64},
    {"+w:", "fixed_size_list", RT_ARROW_FIXED_LIST},
    {"+s", "struct", RT_ARROW_STRUCT},
    {"n", "null"},
    {"e", "float16"},
    {"d:", "decimal"},
    {"td", "date"},
    {"tt", "time"},
    {"ts", "timestamp"},
    {"tD", "duration"},
    {"ti", "interval"},
    {"+vl", "list_view"},
    {"+vL", "large_list_view"},
    {"+m", "map"},
    {"+u", "union"},
    {"+r", "run_end_encoded"},
};

static const rt_arrow_type *const types_end = types + (sizeof(types) / sizeof(types[0]));

static bool parse_parameters(const char *text, rt_arrow_type *type) {
    if (type->layout != RT_ARROW_FIXED_STRINGS && type->layout != RT_ARROW_FIXED_LIST) {
        return type->layout == RT_ARROW_UNSUPPORTED || *text == '\0';
    }
    char *end = NULL;
    type->fixed_size = strtoll(text, &end, 10);
    return end != text && *end == '\0' && type->fixed_size >= 0 && type->fixed_size <= INT32_MAX;
}

rt_arrow_type rt_arrow_parse_format(const char *format) {
    for (const rt_arrow_type *row = types; row < types_end; row++) {
        rt_arrow_type type = *row;
        size_t length = strlen(type.format);
        if (strncmp(format, type.format, length) == 0 && parse_parameters(format + length, &type)) {
            return type;
        }
    }
    return (rt_arrow_type){0};
}

const char *rt_arrow_format_of(wf_dtype dtype) {
    for (const rt_arrow_type *row = types; row < types_end; row++) {
        if (row->dtype == dtype) {
            return row->format;
        }
    }
    return NULL;
}

int rt_arrow_buffer_count(rt_arrow_layout layout) {
    if (layout == RT_ARROW_FIXED_LIST || layout == RT_ARROW_STRUCT) {
        return 1;
    }
    return layout == RT_ARROW_STRINGS || layout == RT_ARROW_STRING_VIEWS ? 3 : 2;
}
