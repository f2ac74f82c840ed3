add_executable(map_bench maps.c map_cases.c)
target_include_directories(map_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(map_bench PRIVATE weft_shared m)

# With no rounds it times nothing, and checks that each map agrees with its batched form.
add_test(NAME bench_maps_agree COMMAND map_bench --rounds 0)
add_test(NAME bench_dynamic_maps_agree COMMAND map_bench --rounds 0 --dynamic)

add_executable(text_scaling text_scaling.c)
target_link_libraries(text_scaling PRIVATE weft_shared m)
