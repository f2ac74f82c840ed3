# weft_add_model() makes a static library of a graph, compiled ahead of time. A target that links it
# gains the model's header, Weft's runtime, and any other library that the model calls.
#
#   weft_add_model(TARGET_NAME GRAPH file [NAME name] [OUTPUTS name...] [SHAPES name=sizes...]
#                  [CPU level] [TARGET triple] [VARIABLES file] [WEIGHTS_FILE file]
#                  [OPTIONS flag...] [DEPENDS file...])
#   weft_add_model(TARGET_NAME COMMAND program argument... [NAME name] [TARGET triple]
#                  [DEPENDS file...] [BYPRODUCTS file...])
#
# docs/installing.md describes the arguments. The functions keep these policies in any project.
cmake_policy(VERSION 3.25)

# The triple of the machine that the project is built for, or nothing unless it is cross-compiled.
function(_weft_project_triple result)
  set(${result} "" PARENT_SCOPE)
  if(CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR)
    string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" processor)
    string(REGEX REPLACE "^arm64$" aarch64 processor "${processor}")
    string(REGEX REPLACE "^amd64$" x86_64 processor "${processor}")
    set(${result} ${processor}-linux-gnu PARENT_SCOPE)
  endif()
endfunction()

# Makes Weft::runtime-TRIPLE, the runtime for another processor, of the library in FOLDER/TRIPLE.
function(_weft_import_runtime triple folder includes)
  add_library(Weft::runtime-${triple} STATIC IMPORTED GLOBAL)
  set_target_properties(
    Weft::runtime-${triple}
    PROPERTIES IMPORTED_LOCATION "${folder}/${triple}/libweft_runtime.a"
               INTERFACE_INCLUDE_DIRECTORIES "${includes}" INTERFACE_LINK_LIBRARIES "pthread;m")
endfunction()

# Sets `command` to the `weft compile` that the caller's model_* variables ask for, and adds to its
# model_DEPENDS and model_BYPRODUCTS.
function(_weft_compile_command object)
  if(TARGET Weft::command AND NOT WEFT_COMMAND)
    set(weft "$<TARGET_FILE:Weft::command>")
  else()
    find_program(WEFT_COMMAND weft REQUIRED NO_CMAKE_FIND_ROOT_PATH
                 DOC "The weft command that compiles models on this machine")
    set(weft "${WEFT_COMMAND}")
  endif()
  cmake_path(ABSOLUTE_PATH model_GRAPH)
  list(APPEND model_DEPENDS "${weft}" "${model_GRAPH}")
  if(DEFINED model_VARIABLES)
    cmake_path(ABSOLUTE_PATH model_VARIABLES)
    list(APPEND model_DEPENDS "${model_VARIABLES}")
  endif()
  if(DEFINED model_WEIGHTS_FILE)
    cmake_path(ABSOLUTE_PATH model_WEIGHTS_FILE BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    list(APPEND model_BYPRODUCTS "${model_WEIGHTS_FILE}")
  endif()

  set(command "${weft}" compile "${model_GRAPH}" -o "${object}")
  set(keywords NAME OUTPUTS SHAPES CPU TARGET VARIABLES WEIGHTS_FILE)
  set(flags name output shape cpu target variables weights-file)
  foreach(keyword flag IN ZIP_LISTS keywords flags)
    list(TRANSFORM model_${keyword} PREPEND --${flag}=)
    list(APPEND command ${model_${keyword}})
  endforeach()
  set(command ${command} ${model_OPTIONS} PARENT_SCOPE)
  set(model_DEPENDS "${model_DEPENDS}" PARENT_SCOPE)
  set(model_BYPRODUCTS "${model_BYPRODUCTS}" PARENT_SCOPE)
endfunction()

function(_weft_check_model_arguments target)
  set(call "weft_add_model(${target})")
  if(DEFINED model_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call} does not take: ${model_UNPARSED_ARGUMENTS}")
  elseif(DEFINED model_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${call} needs a value after: ${model_KEYWORDS_MISSING_VALUES}")
  elseif((DEFINED model_GRAPH AND DEFINED model_COMMAND)
         OR NOT (DEFINED model_GRAPH OR DEFINED model_COMMAND))
    message(FATAL_ERROR "${call} needs either a GRAPH or a COMMAND")
  elseif(NOT model_NAME MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "${call} needs a NAME that is a C identifier, unlike \"${model_NAME}\"")
  endif()
  foreach(keyword OUTPUTS SHAPES CPU VARIABLES WEIGHTS_FILE OPTIONS)
    if(DEFINED model_COMMAND AND DEFINED model_${keyword})
      message(FATAL_ERROR "${call} takes ${keyword} only with a GRAPH")
    endif()
  endforeach()
endfunction()

function(weft_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 model "" "GRAPH;NAME;CPU;TARGET;VARIABLES;WEIGHTS_FILE"
                        "COMMAND;OUTPUTS;SHAPES;OPTIONS;DEPENDS;BYPRODUCTS")
  if(NOT DEFINED model_NAME)
    string(MAKE_C_IDENTIFIER "${target}" model_NAME)
  endif()
  _weft_check_model_arguments(${target})
  if(NOT DEFINED model_TARGET)
    _weft_project_triple(model_TARGET)
  endif()
  set(runtime Weft::runtime)
  if(TARGET Weft::runtime-${model_TARGET})
    set(runtime Weft::runtime-${model_TARGET})
  endif()

  # Each configuration has its own runtime, and so its own linker script.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/weft-models/${target}")
  set(object "${folder}/${model_NAME}.o")
  set(header "${folder}/${model_NAME}.h")
  set(script "${folder}/${model_NAME}$<$<BOOL:$<CONFIG>>:->$<CONFIG>.ld")
  if(DEFINED model_GRAPH)
    _weft_compile_command("${object}")
  else()
    list(TRANSFORM model_COMMAND REPLACE "<OBJECT>" "${object}" OUTPUT_VARIABLE command)
    list(GET command 0 program)
    if(TARGET "${program}")
      list(APPEND model_DEPENDS ${program})
    endif()
  endif()
  add_custom_command(OUTPUT "${object}" "${header}" ${model_BYPRODUCTS} DEPENDS ${model_DEPENDS}
                     COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
                     COMMAND ${command} COMMENT "Compiling the model ${target}" VERBATIM)

  # Jansson is for programs that save or restore variables, which no header can foresee.
  find_library(WEFT_JANSSON_LIBRARY jansson)
  mark_as_advanced(WEFT_JANSSON_LIBRARY)
  set(writer "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WeftLinkerScript.cmake")
  add_custom_command(OUTPUT "${script}" DEPENDS "${header}" "${writer}" COMMENT "" VERBATIM
                     COMMAND "${CMAKE_COMMAND}" "-DHEADER=${header}" "-DSCRIPT=${script}"
                             "-DRUNTIME=$<TARGET_FILE:${runtime}>"
                             "-DHAS_JANSSON=$<BOOL:${WEFT_JANSSON_LIBRARY}>" -P "${writer}")

  add_library(${target} STATIC "${object}" "${header}" "${script}")
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  endif()
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${target} INTERFACE ${runtime} "$<BUILD_INTERFACE:${script}>")
endfunction()
