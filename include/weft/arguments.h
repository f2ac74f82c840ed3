// The arguments of operations that are not single tensors: sizes, axes and lists of tensors. The
// macros only fill in these structs, and their values may be stored and returned.
#ifndef WEFT_ARGUMENTS_H
#define WEFT_ARGUMENTS_H

#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A size, an index or a count: a number, or an integer scalar tensor such as wf_dim(x, 0). The
/// tensor may be computed from anything, the values of inputs included. Write WF_SIZE(either).
typedef struct wf_size {
    int64_t number;
    wf_tensor *tensor;
    bool is_tensor;
} wf_size;

enum {
    /// The most items in a wf_sizes. For a longer list, use one item that is a vector.
    WF_MAX_SIZES = 2 * WF_MAX_RANK
};

/// A list of sizes, as in WF_SIZES(wf_dim(x, 0), -1). An item that is an integer vector stands for
/// all of its elements, as in WF_SIZES(wf_shape_of(x)). The zero value is the empty list.
typedef struct wf_sizes {
    int count;
    wf_size items[WF_MAX_SIZES];
} wf_sizes;

/// A list of axes, as in WF_AXES(0, -1), or WF_ALL_AXES. A negative axis counts from the end, here
/// and in every other argument. The zero value is the empty list.
typedef struct wf_axes {
    int count;
    int items[WF_MAX_RANK];
    bool all;
} wf_axes;

/// Several tensors, as in WF_LIST(a, b). Read a list that an operation returned with wf_item().
typedef struct wf_list {
    size_t count;
    wf_tensor *const *items;
} wf_list;

/// The size that is this number.
WF_API wf_size wf_size_from_number(int64_t number);

/// The size that is this tensor's value.
WF_API wf_size wf_size_from_tensor(wf_tensor *tensor);

/// A list that holds these tensors and belongs to their graph.
WF_API wf_list wf_list_of(size_t count, wf_tensor *const *tensors);

/// The list's tensor at `index`. An index past the end is an error of the graph, and after a failed
/// call every index passes that failure along. An empty list gives NULL.
WF_API wf_tensor *wf_item(wf_list list, size_t index);

#ifdef __cplusplus
}

inline wf_size wf_make_size(wf_tensor *tensor) {
    return wf_size_from_tensor(tensor);
}
template <typename Number> inline wf_size wf_make_size(Number number) {
    return wf_size_from_number(static_cast<int64_t>(number));
}
template <typename... Items> inline wf_sizes wf_make_sizes(Items... items) {
    return wf_sizes{sizeof...(items), {wf_make_size(items)...}};
}
template <typename... Items> inline wf_axes wf_make_axes(Items... items) {
    return wf_axes{sizeof...(items), {static_cast<int>(items)...}, false};
}
template <typename... Items> inline wf_list wf_make_list(Items... items) {
    wf_tensor *const tensors[] = {items...};
    return wf_list_of(sizeof...(items), tensors);
}

#define WF_SIZE(size) wf_make_size(size)
#define WF_SIZES(...) wf_make_sizes(__VA_ARGS__)
#define WF_NO_SIZES (wf_sizes{})
#define WF_AXES(...) wf_make_axes(__VA_ARGS__)
#define WF_NO_AXES (wf_axes{})
#define WF_ALL_AXES (wf_axes{0, {}, true})
#define WF_LIST(...) wf_make_list(__VA_ARGS__)
#else
/// A wf_size from a number or a tensor.
#define WF_SIZE(size) \
    _Generic((size), wf_tensor *: wf_size_from_tensor, default: wf_size_from_number)(size)
/// A wf_sizes from one or more numbers and tensors.
#define WF_SIZES(...) WF_SIZES_OF_(WF_COUNT_(__VA_ARGS__), __VA_ARGS__)
/// The empty wf_sizes, which is the shape of a scalar.
#define WF_NO_SIZES ((wf_sizes){0})
/// A wf_axes from one or more numbers.
#define WF_AXES(...) ((wf_axes){WF_COUNT_(__VA_ARGS__), {__VA_ARGS__}, false})
/// The empty wf_axes.
#define WF_NO_AXES ((wf_axes){0})
/// Every axis of the operand.
#define WF_ALL_AXES ((wf_axes){.all = true})
/// A wf_list from one or more tensors.
#define WF_LIST(...)                                                       \
    wf_list_of(sizeof((wf_tensor *[]){__VA_ARGS__}) / sizeof(wf_tensor *), \
               (wf_tensor *[]){__VA_ARGS__})

// What the macros above are made of.
#define WF_COUNT_(...) \
    WF_SEVENTEENTH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define WF_SEVENTEENTH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define WF_SIZES_OF_(count, ...) WF_SIZES_COUNTED_(count, __VA_ARGS__)
#define WF_SIZES_COUNTED_(count, ...) ((wf_sizes){count, {WF_SIZES_##count##_(__VA_ARGS__)}})
#define WF_SIZES_1_(first) WF_SIZE(first)
#define WF_SIZES_2_(first, ...) WF_SIZE(first), WF_SIZES_1_(__VA_ARGS__)
#define WF_SIZES_3_(first, ...) WF_SIZE(first), WF_SIZES_2_(__VA_ARGS__)
#define WF_SIZES_4_(first, ...) WF_SIZE(first), WF_SIZES_3_(__VA_ARGS__)
#define WF_SIZES_5_(first, ...) WF_SIZE(first), WF_SIZES_4_(__VA_ARGS__)
#define WF_SIZES_6_(first, ...) WF_SIZE(first), WF_SIZES_5_(__VA_ARGS__)
#define WF_SIZES_7_(first, ...) WF_SIZE(first), WF_SIZES_6_(__VA_ARGS__)
#define WF_SIZES_8_(first, ...) WF_SIZE(first), WF_SIZES_7_(__VA_ARGS__)
#define WF_SIZES_9_(first, ...) WF_SIZE(first), WF_SIZES_8_(__VA_ARGS__)
#define WF_SIZES_10_(first, ...) WF_SIZE(first), WF_SIZES_9_(__VA_ARGS__)
#define WF_SIZES_11_(first, ...) WF_SIZE(first), WF_SIZES_10_(__VA_ARGS__)
#define WF_SIZES_12_(first, ...) WF_SIZE(first), WF_SIZES_11_(__VA_ARGS__)
#define WF_SIZES_13_(first, ...) WF_SIZE(first), WF_SIZES_12_(__VA_ARGS__)
#define WF_SIZES_14_(first, ...) WF_SIZE(first), WF_SIZES_13_(__VA_ARGS__)
#define WF_SIZES_15_(first, ...) WF_SIZE(first), WF_SIZES_14_(__VA_ARGS__)
#define WF_SIZES_16_(first, ...) WF_SIZE(first), WF_SIZES_15_(__VA_ARGS__)
#endif

#endif
