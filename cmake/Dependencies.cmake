find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ProtobufC REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(Lapack REQUIRED IMPORTED_TARGET lapacke openblas)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson>=2.11)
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
add_library(Weft::LLVM SHARED IMPORTED)
set_target_properties(Weft::LLVM PROPERTIES IMPORTED_LOCATION ${llvm_libfiles}
                                            INTERFACE_INCLUDE_DIRECTORIES ${llvm_includedir})
