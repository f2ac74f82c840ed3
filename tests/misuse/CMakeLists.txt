file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/weft/*.h)
add_custom_command(OUTPUT api.c COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/describe_api.py api.c
                   DEPENDS describe_api.py public_api.py ${headers})
add_executable(misuse main.c choices.c world.c ${CMAKE_CURRENT_BINARY_DIR}/api.c)
# It is only a table, of a great many functions.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/api.c PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(misuse PRIVATE test_support)

add_test(NAME misuse_test COMMAND misuse)
set_tests_properties(misuse_test PROPERTIES ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)
add_test(NAME misuse_coverage_test COMMAND ${WEFT_PYTHON} -B
                                           ${CMAKE_CURRENT_SOURCE_DIR}/check_coverage.py
                                           ${CMAKE_C_COMPILER})
