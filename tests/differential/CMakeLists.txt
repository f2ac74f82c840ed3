file(GLOB sources CONFIGURE_DEPENDS *.c families/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(random_programs STATIC ${sources})
target_include_directories(random_programs PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(random_programs PUBLIC weft_internal weft::llvm Threads::Threads m)

if(NOT WEFT_FFTW)
  target_compile_definitions(random_programs PRIVATE WEFT_WITHOUT_FFTW)
endif()

add_executable(differential main.c)
target_link_libraries(differential PRIVATE random_programs)
# It loads objects, which call its runtime.
set_target_properties(differential PROPERTIES ENABLE_EXPORTS ON)

add_test(NAME differential_test COMMAND differential --count=200 --jobs=1 --failures=1)
set_tests_properties(differential_test PROPERTIES ENVIRONMENT
                                                  ASAN_OPTIONS=allocator_may_return_null=1)
add_test(NAME differential_sources_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_sources.sh)
