# Tests that run under qemu. They link Debian's arm64 libraries: see unpack_libraries.sh.
set(folder ${PROJECT_BINARY_DIR}/weft-targets/aarch64-linux-gnu)

# The runtime's own tests are built only here, so that `all` needs no arm64 library.
add_test(NAME aarch64_build_runtime_tests COMMAND ${CMAKE_COMMAND} --build ${folder})
add_test(NAME aarch64_runtime_tests
         COMMAND ${CMAKE_CTEST_COMMAND} --test-dir ${folder} --output-on-failure --no-tests=error)
set_tests_properties(aarch64_build_runtime_tests PROPERTIES FIXTURES_SETUP aarch64_runtime)
set_tests_properties(aarch64_runtime_tests PROPERTIES FIXTURES_REQUIRED aarch64_runtime)

add_executable(aarch64_models_test models_test.c)
target_link_libraries(aarch64_models_test PRIVATE test_support random_programs)
target_compile_definitions(aarch64_models_test PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                       TARGET_FOLDER="${folder}")
add_dependencies(aarch64_models_test weft_runtime_aarch64-linux-gnu)
add_test(NAME aarch64_models_test COMMAND aarch64_models_test)
