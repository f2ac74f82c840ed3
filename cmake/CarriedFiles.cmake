# The compiler carries the files that go into the libraries that it writes: the runtime's header,
# and its archive for each target. frontend/carried_files.c takes them from one folder.
set(carried_dir ${PROJECT_BINARY_DIR}/carried)
set(carried_names)
set(carried_files)

# usage: _weft_carry(NAME FILE DEPENDENCY...)
macro(_weft_carry name file)
  add_custom_command(OUTPUT ${carried_dir}/${name} DEPENDS ${ARGN} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E copy ${file} ${carried_dir}/${name})
  list(APPEND carried_names ${name})
  list(APPEND carried_files ${carried_dir}/${name})
endmacro()

set(runtime_header ${PROJECT_SOURCE_DIR}/include/weft/runtime.h)
_weft_carry(runtime.h ${runtime_header} ${runtime_header})
_weft_carry(native.a $<TARGET_FILE:weft_runtime> weft_runtime)
foreach(triple IN LISTS WEFT_TARGETS)
  set(archive ${PROJECT_BINARY_DIR}/weft-targets/${triple}/libweft_runtime.a)
  _weft_carry(${triple}.a ${archive} ${archive} weft_runtime_${triple})
endforeach()

list(JOIN carried_names "," carried_names)
set_source_files_properties(
  frontend/carried_files.c
  PROPERTIES COMPILE_DEFINITIONS CARRIED_NAMES="${carried_names}"
             INCLUDE_DIRECTORIES ${carried_dir}
             OBJECT_DEPENDS "${carried_files}")
