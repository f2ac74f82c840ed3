#include "runtime/routines/strings/marked_tokens.h"

RT_AVX2 int64_t rt_count_marked_with_avx2(const rt_splitter *splitter, rt_bytes text) {
    return rt_count_marked(splitter, text);
}

RT_AVX2 rt_string *rt_list_marked_with_avx2(const rt_splitter *splitter, rt_bytes text,
                                            const rt_token_list *list) {
    return splitter->skips_empty ? rt_list_marked(splitter, true, text, *list)
                                 : rt_list_marked(splitter, false, text, *list);
}
