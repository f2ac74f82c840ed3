# The tests of a build with WEFT_RUNTIME_ONLY: those that need no compiler. A whole build finds
# these files from the folder above.
weft_dependency(cmocka cmocka)

set(support test fake_model folder random_bits threads)
list(TRANSFORM support REPLACE "(.+)" "../support/\\1.c")
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC weft_runtime weft::cmocka weft::icu)

foreach(name array arrow callback cpu_quota decoder dlpack file launch loops matrices model
             number_text pool routines run split string_routines)
  add_executable(runtime_${name}_test ${name}_test.c)
  target_link_libraries(runtime_${name}_test PRIVATE test_support)
  add_test(NAME runtime_${name}_test COMMAND runtime_${name}_test)
endforeach()

# It stands for libweft.so, which the test of the pool loads and closes.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
add_library(loadable_runtime MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
target_link_libraries(loadable_runtime PRIVATE weft_runtime)
target_link_options(loadable_runtime PRIVATE LINKER:-uwf_model_run,-uwf_rt_launch,-Bsymbolic)
add_dependencies(runtime_pool_test loadable_runtime)
target_compile_definitions(runtime_pool_test PRIVATE
                           WEFT_SHARED_LIBRARY="$<TARGET_FILE:loadable_runtime>")
if(CMAKE_CROSSCOMPILING)
  target_compile_definitions(runtime_pool_test PRIVATE EMULATED)
endif()
