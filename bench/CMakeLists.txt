add_library(timing STATIC timing.c)
target_include_directories(timing PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(timing PUBLIC weft_shared m)

# interfaces.py links it with each workload's object.
add_library(time_model STATIC time_model.c)
target_link_libraries(time_model PRIVATE timing)

add_executable(latency latency.c)
target_link_libraries(latency PRIVATE timing)

add_executable(map_bench maps.c map_cases.c)
target_link_libraries(map_bench PRIVATE timing)

# With no rounds it times nothing, and checks that each map agrees with its batched form.
add_test(NAME bench_maps_agree COMMAND map_bench --rounds 0)
add_test(NAME bench_dynamic_maps_agree COMMAND map_bench --rounds 0 --dynamic)

add_executable(text_scaling text_scaling.c)
target_link_libraries(text_scaling PRIVATE timing)

add_executable(differentiate differentiate.c)
target_link_libraries(differentiate PRIVATE weft_shared)

add_executable(long_training long_training.c)
target_include_directories(long_training PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(long_training PRIVATE weft_shared m)
# AddressSanitizer keeps freed memory on purpose.
if(NOT WEFT_SANITIZE)
  add_test(NAME bench_training_memory_is_flat COMMAND long_training 100000)
endif()

# Every operation has a case in the sweep, and those that NumPy has agree with it.
if(NOT WEFT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME bench_ops_agree
           COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/op_sweep.py --check
                   --elements 1000 --weft $<TARGET_FILE:weft>)
endif()
