add_executable(measure_cancel measure_cancel.c)
target_link_libraries(measure_cancel PRIVATE test_support)

target_link_options(concurrency_sharing_test PRIVATE LINKER:--wrap=pthread_cond_clockwait)

# What ./dev races builds and runs.
set(tests concurrency_fork_test concurrency_sharing_test concurrency_unload_test
          runtime_launch_test runtime_pool_test variable_store_test)
add_custom_target(race_tests DEPENDS ${tests})
