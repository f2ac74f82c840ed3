# Finds the libraries that Weft links. Each is a target weft::NAME that only our own folders see.
# The cache is shared with any project that includes ours, so its entries all start with WEFT_.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# usage: weft_dependency(NAME PKG_CONFIG_MODULE...)
function(weft_dependency name)
  pkg_check_modules(WEFT_${name} REQUIRED IMPORTED_TARGET ${ARGN})
  add_library(weft::${name} ALIAS PkgConfig::WEFT_${name})
  if(CMAKE_CROSSCOMPILING)
    # Without a sysroot, pkg-config describes the host's packages. Their headers suit any target if
    # they come after the target's C library, and the linker finds the target's libraries by name.
    list(TRANSFORM WEFT_${name}_INCLUDE_DIRS PREPEND -idirafter OUTPUT_VARIABLE includes)
    set_target_properties(
      PkgConfig::WEFT_${name}
      PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "" INTERFACE_COMPILE_OPTIONS "${includes}"
                 INTERFACE_LINK_LIBRARIES "${WEFT_${name}_LIBRARIES}")
  endif()
endfunction()

weft_dependency(icu icu-uc)
weft_dependency(jansson jansson>=2.11)
if(WEFT_RUNTIME_ONLY)
  return()
endif()

weft_dependency(protobuf libprotobuf-c)
find_program(WEFT_PROTOC_C protoc-c REQUIRED)

# llvm-config describes the C API and its shared library without needing a C++ compiler.
find_program(WEFT_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22
                                    llvm-config REQUIRED)
foreach(query version includedir libfiles)
  execute_process(COMMAND ${WEFT_LLVM_CONFIG} --link-shared --${query} OUTPUT_VARIABLE llvm_${query}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(llvm_version VERSION_LESS 19)
  message(FATAL_ERROR "Weft needs LLVM 19 or later, but ${WEFT_LLVM_CONFIG} is ${llvm_version}")
endif()
# Debian's LLVM folder has only a link to the library, which is in the system's own folder.
file(REAL_PATH ${llvm_libfiles} weft_llvm_library)
add_library(weft::llvm SHARED IMPORTED)
set_target_properties(weft::llvm PROPERTIES IMPORTED_LOCATION ${weft_llvm_library}
                                            INTERFACE_INCLUDE_DIRECTORIES ${llvm_includedir})
