cmake_minimum_required(VERSION 3.25)
project(Weft VERSION 0.1.0 DESCRIPTION "A tensor compiler in C" LANGUAGES C)

option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=. ON means address,undefined")
option(WEFT_FFTW "Build the Fourier transforms, which link FFTW (GPL)" ON)
option(WEFT_TESTS "Build the tests, the benchmarks and the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_EXAMPLES "Build the examples, even without the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_INSTALL "Make the rules that install Weft" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_RUNTIME_ONLY "Build only libweft_runtime.a, which needs no LLVM"
       ${CMAKE_CROSSCOMPILING})
set(WEFT_TARGETS "" CACHE STRING "Other targets to build the runtime for: aarch64-linux-gnu")

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
elseif(NOT (WEFT_INSTALL OR WEFT_TESTS OR WEFT_EXAMPLES))
  # A project that includes Weft builds only what it uses.
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Files reuse static names, and the static library is sealed as machine code.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_compile_definitions(_GNU_SOURCE)
# Messages are cut to fit wf_error on purpose, hence -Wno-format-truncation.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -Wno-format-truncation -ffp-contract=off
                    -fno-semantic-interposition $<$<BOOL:${WEFT_WERROR}>:-Werror>)
if(WEFT_SANITIZE STREQUAL "ON")
  set(WEFT_SANITIZE address,undefined CACHE STRING "" FORCE)
endif()
if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Fourier.cmake)
include(cmake/WeftModel.cmake)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(weft_other_architecture x86_64)
else()
  set(weft_other_architecture aarch64)
endif()

# Each layer is an object library of the C files in its folder, apart from the command line and
# those for another architecture.
function(weft_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/frontend/cli/|/runtime/${weft_other_architecture}/")
  add_library(weft_${name}_layer OBJECT ${sources})
  target_include_directories(weft_${name}_layer PUBLIC ${PROJECT_SOURCE_DIR}
                                                       ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(weft_${name}_layer PRIVATE ${ARGN})
endfunction()

weft_layer(runtime Threads::Threads weft::icu weft::jansson weft::fftw)
# GCC's vectoriser fuses complex products despite -ffp-contract=off, so AVX2 and AVX-512 would round
# differently. These files write their own vectors.
file(GLOB matrix_kernels runtime/*/matrices_*.c)
set_source_files_properties(${matrix_kernels} PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

set(weft_libraries weft::llvm weft::protobuf weft::icu weft::jansson weft::fftw)
function(weft_library target kind file_name)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_OBJECTS:weft_\\1_layer>" OUTPUT_VARIABLE objects)
  add_library(${target} ${kind} ${objects})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE pthread m)
  if(codegen IN_LIST ARGN)
    target_link_libraries(${target} PRIVATE ${weft_libraries})
  endif()
endfunction()

# usage: weft_publish(TARGET NAME)      Users call it Weft::NAME, whether installed or not.
function(weft_publish target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(target STREQUAL "weft")
    add_executable(Weft::${name} ALIAS ${target})
  else()
    add_library(Weft::${name} ALIAS ${target})
  endif()
endfunction()

weft_library(weft_runtime STATIC weft_runtime runtime)
weft_publish(weft_runtime runtime)
include(cmake/CrossRuntimes.cmake)
if(NOT WEFT_RUNTIME_ONLY)
  include(cmake/Compiler.cmake)
endif()
if(WEFT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(WEFT_TESTS)
  enable_testing()
endif()
if(WEFT_TESTS AND WEFT_RUNTIME_ONLY)
  add_subdirectory(tests/runtime)
elseif(WEFT_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if((WEFT_TESTS OR WEFT_EXAMPLES) AND NOT WEFT_RUNTIME_ONLY)
  add_subdirectory(examples)
endif()
