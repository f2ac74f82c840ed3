pkg_check_modules(CMocka REQUIRED IMPORTED_TARGET cmocka)

set(is_sanitized 0)
if(WEFT_SANITIZE)
  set(is_sanitized 1)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC weft_internal PkgConfig::CMocka Threads::Threads m)

# tests/passes/fusion_test.c becomes the test passes_fusion_test.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
list(FILTER test_sources EXCLUDE REGEX "^aarch64/")
foreach(source ${test_sources})
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

foreach(test runtime_pool_test concurrency_unload_test)
  add_dependencies(${test} weft_shared)
  target_compile_definitions(${test} PRIVATE WEFT_SHARED_LIBRARY="$<TARGET_FILE:weft_shared>")
endforeach()
set_property(SOURCE support/shared_work.c PROPERTY COMPILE_DEFINITIONS
                                                   HAS_FOURIER=$<BOOL:${WEFT_FFTW}>)

add_dependencies(frontend_cli_test weft)
add_dependencies(frontend_inspect_command_test weft)
add_dependencies(frontend_cli_info_test weft)
add_dependencies(frontend_cli_help_test weft)
target_sources(frontend_cli_help_test PRIVATE ${PROJECT_SOURCE_DIR}/frontend/cli/options.c)
target_compile_definitions(frontend_cli_help_test PRIVATE DOCS="${PROJECT_SOURCE_DIR}/docs")
add_dependencies(variable_cli_test weft)
foreach(test profile_cli_test profile_tools_test)
  add_dependencies(${test} weft)
  target_link_libraries(${test} PRIVATE weft::jansson)
  target_compile_definitions(${test} PRIVATE WEFT_COMMAND="$<TARGET_FILE:weft>")
endforeach()
set_property(SOURCE support/commands.c PROPERTY COMPILE_DEFINITIONS
                                                WEFT_COMMAND="$<TARGET_FILE:weft>")
foreach(test frontend_graphdef_ops_test frontend_graphdef_control_test frontend_text_version_test
             frontend_graphdef_definitions_test)
    target_compile_definitions(${test} PRIVATE
                               FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/frontend/fixtures")
endforeach()

target_include_directories(frontend_graphdef_definitions_test SYSTEM PRIVATE ${generated_dir})

target_link_libraries(runtime_libraries_test PRIVATE weft::fftw)
target_compile_definitions(runtime_libraries_test PRIVATE IS_SANITIZED=${is_sanitized})

# These link programs of their own.
set(sanitizer_flag -fno-sanitize=all)
if(WEFT_SANITIZE)
  set(sanitizer_flag -fsanitize=${WEFT_SANITIZE})
endif()
foreach(test frontend_object_levels_test frontend_compile_to_object_test
             codegen_header_test frontend_libraries_test frontend_footprint_test
             variable_file_test variable_freeze_test
             variable_store_test concurrency_unload_test)
  add_dependencies(${test} weft_runtime)
  target_compile_definitions(
    ${test}
    PRIVATE C_COMPILER="${CMAKE_C_COMPILER}" INCLUDE_FOLDER="${PROJECT_SOURCE_DIR}/include"
            RUNTIME_LIBRARY="$<TARGET_FILE:weft_runtime>"
            RUN_MODEL_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/frontend/fixtures/run_model.c"
            RUN_CALLBACKS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/frontend/fixtures/run_callbacks.c"
            SANITIZER_FLAG="${sanitizer_flag}")
endforeach()
target_compile_definitions(
  frontend_footprint_test
  PRIVATE IS_SANITIZED=${is_sanitized}
          COUNT_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/frontend/fixtures/count_resources.c")
add_dependencies(frontend_libraries_test weft)
target_compile_definitions(variable_file_test PRIVATE
                           FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/safetensors")

target_compile_definitions(
  variable_store_test
  PRIVATE RUN_VARIABLES_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/frontend/fixtures/run_variables.c")
# It loads an object, which calls its runtime.
set_target_properties(variable_store_test PROPERTIES ENABLE_EXPORTS ON)

add_test(NAME exports_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.sh
                                   $<TARGET_FILE:weft_shared> $<TARGET_FILE:weft_static>
                                   ${PROJECT_SOURCE_DIR})

add_test(NAME frontend_headers_test
         COMMAND ${CMAKE_C_COMPILER} -std=c++11 -fsyntax-only -Wall -Wextra -Wpedantic -Werror
                 -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/frontend/headers.cpp)

add_subdirectory(differential)
add_subdirectory(guards)
foreach(test profile_counts_test frontend_inspect_diff_test frontend_inspect_picture_test
             frontend_inspect_report_test)
  target_link_libraries(${test} PRIVATE random_programs)
endforeach()
add_executable(measure_cancel concurrency/measure_cancel.c)
target_link_libraries(measure_cancel PRIVATE test_support)

target_link_options(concurrency_sharing_test PRIVATE LINKER:--wrap=pthread_cond_clockwait)

# What ./dev races builds and runs.
set(race_tests concurrency_fork_test concurrency_sharing_test concurrency_unload_test
               runtime_launch_test runtime_pool_test variable_store_test)
add_custom_target(race_tests DEPENDS ${race_tests})
set_tests_properties(${race_tests} PROPERTIES LABELS races)

add_subdirectory(docs)
add_subdirectory(faults)
add_subdirectory(misuse)
add_subdirectory(packaging/project)
if(aarch64-linux-gnu IN_LIST WEFT_TARGETS)
  add_subdirectory(aarch64)
endif()
add_subdirectory(exchange)
add_subdirectory(fuzz)

# The tests ask for impossible amounts of memory, and expect an error.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)
