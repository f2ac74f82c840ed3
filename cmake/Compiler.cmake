# The compiler: the layers above the runtime, libweft in both its forms, and the command.
weft_layer(ir weft::icu)
weft_layer(passes)
weft_layer(codegen weft::llvm)
weft_layer(frontend weft::protobuf weft::icu)
include(cmake/GraphDef.cmake)
include(cmake/CarriedFiles.cmake)

# For the command and the tests, which also use internal functions.
weft_library(weft_internal STATIC weft_internal runtime ir passes codegen frontend)
weft_library(weft_shared SHARED weft runtime ir passes codegen frontend)
# Before 1.0, each minor version may change the interface.
set(weft_abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(weft_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                             SOVERSION ${weft_abi_version})
target_link_options(weft_shared PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
include(cmake/SealedLibrary.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS frontend/cli/*.c)
add_executable(weft ${cli_sources})
target_include_directories(weft PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft PRIVATE weft_internal weft::icu weft::jansson Threads::Threads)

weft_publish(weft_shared weft)
weft_publish(weft_static static)
weft_publish(weft command)
add_custom_command(OUTPUT weft.1 COMMAND weft --man-page > weft.1 DEPENDS weft)
add_custom_target(weft_man_page ALL DEPENDS weft.1)
