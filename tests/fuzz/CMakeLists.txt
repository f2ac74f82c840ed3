file(GLOB target_sources CONFIGURE_DEPENDS *.c)
list(FILTER target_sources EXCLUDE REGEX "/(libfuzzer|replay)\\.c$|_test\\.c$")
add_library(fuzz_targets OBJECT ${target_sources} ../support/guarded_memory.c
                                ../support/random_bits.c)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(fuzz_targets SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_targets PUBLIC weft_internal weft::protobuf m)

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)

# Every build compiles this driver, but only that of `./dev soak fuzz` can link it.
if(WEFT_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz_guided libfuzzer.c)
  target_link_options(fuzz_guided PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_guided OBJECT libfuzzer.c)
endif()
target_link_libraries(fuzz_guided PRIVATE fuzz_targets)

# usage: replay(TARGET COUNT STEP)      Graphs are slow to compile, so they take every few seeds.
function(replay target count step)
  add_test(NAME fuzz_${target} COMMAND fuzz_replay ${target} 0 ${count} ${step})
  set_tests_properties(fuzz_${target} PROPERTIES ENVIRONMENT
                                                 ASAN_OPTIONS=allocator_may_return_null=1)
endfunction()
replay(graphdef 160 7)
replay(weft 220 7)
replay(npy 1000 1)
replay(safetensors 1000 1)
replay(languages 200 1)
replay(numbers 10000 1)
