# A user's project, in the one LANGUAGE, C or CXX. It takes Weft from the git repository at URL, or
# else finds it. Weft's own tests include it as it is, and ../check.sh builds it from outside.
cmake_minimum_required(VERSION 3.25)
if(NOT DEFINED LANGUAGE)
  set(LANGUAGE C)
endif()
project(User LANGUAGES ${LANGUAGE})
enable_testing()

if(DEFINED URL)
  include(FetchContent)
  FetchContent_Declare(Weft GIT_REPOSITORY ${URL} GIT_TAG origin/main)
  FetchContent_MakeAvailable(Weft)
elseif(PROJECT_IS_TOP_LEVEL)
  find_package(Weft 0.1 REQUIRED)
endif()

# usage: user_program(NAME SOURCE LINKS TARGET... [ARGUMENTS ARGUMENT...])
function(user_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 program "" "" "LINKS;ARGUMENTS")
  set_source_files_properties(${source} PROPERTIES LANGUAGE ${LANGUAGE})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${program_LINKS})
  add_test(NAME ${name} COMMAND ${name} ${program_ARGUMENTS})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  set(cpu CPU x86-64)
endif()
weft_add_model(user_frozen NAME frozen GRAPH shift.weft OUTPUTS shifted SHAPES x=1,2 ${cpu}
               VARIABLES bias.safetensors)
weft_add_model(mapped GRAPH shift.weft OUTPUTS shifted VARIABLES bias.safetensors
               WEIGHTS_FILE mapped.weights OPTIONS -O0)
user_program(user_aot aot.c LINKS user_frozen mapped ARGUMENTS mapped.weights)

if(TARGET Weft::weft AND NOT CMAKE_CROSSCOMPILING)
  weft_add_model(capitals GRAPH capitals.weft)
  weft_add_model(stored GRAPH shift.weft OUTPUTS shifted)
  user_program(user_libraries libraries.c LINKS capitals stored
               ARGUMENTS ${CMAKE_CURRENT_SOURCE_DIR}/bias.safetensors)

  user_program(user_jit jit.c LINKS Weft::weft)
  user_program(user_static_jit jit.c LINKS Weft::static)
  weft_add_model(squares COMMAND user_jit <OBJECT>)
  user_program(user_generated generated.c LINKS squares)
endif()
