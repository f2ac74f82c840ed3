# What `cmake --install` copies, in three components that become the three Debian packages:
#
#   runtime   links models that are already compiled, and needs no LLVM
#   library   runs programs that link libweft.so
#   compiler  the command, and the rest of what builds such programs
#
# No installed file names the prefix, so the whole may be moved.
include(GNUInstallDirs)
# Its default would have a capital letter, or the name of a project that includes ours.
if(NOT "$CACHE{CMAKE_INSTALL_DOCDIR}" STREQUAL CMAKE_INSTALL_DOCDIR)
  set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/weft)
endif()
include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Weft)

# usage: weft_install_pkg_config(COMPONENT NAME DESCRIPTION LIBRARIES PRIVATE_LIBRARY...)
# It gives flags in place of Requires.private, which would make --cflags need every library.
function(weft_install_pkg_config component name description libraries)
  set(flags ${ARGN})
  list(TRANSFORM CMAKE_C_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE system_folders)
  list(REMOVE_ITEM flags ${system_folders})
  list(JOIN flags " " private_libraries)
  file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
  file(RELATIVE_PATH libdir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX}
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/library.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()

install(DIRECTORY include/weft TYPE INCLUDE COMPONENT runtime)
install(TARGETS weft_runtime EXPORT WeftRuntimeTargets COMPONENT runtime
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT WeftRuntimeTargets NAMESPACE Weft:: DESTINATION ${config_folder} COMPONENT runtime)
foreach(triple ${WEFT_TARGETS})
  install(FILES ${PROJECT_BINARY_DIR}/weft-targets/${triple}/libweft_runtime.a
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft/${triple} COMPONENT runtime)
endforeach()

configure_package_config_file(
  cmake/WeftConfig.cmake.in package/WeftConfig.cmake INSTALL_DESTINATION ${config_folder}
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/WeftConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/WeftConfig.cmake
              ${PROJECT_BINARY_DIR}/package/WeftConfigVersion.cmake cmake/WeftModel.cmake
              cmake/WeftLinkerScript.cmake DESTINATION ${config_folder} COMPONENT runtime)

# ICU's own file leaves out the C++ library that its archive needs.
weft_install_pkg_config(
  runtime weft-runtime "Runs the models that Weft compiles ahead of time"
  "-lweft_runtime -lm -pthread" ${WEFT_icu_STATIC_LDFLAGS}
  ${WEFT_jansson_STATIC_LDFLAGS} ${WEFT_fftw_STATIC_LDFLAGS} -lstdc++ -lm)

if(WEFT_RUNTIME_ONLY)
  return()
endif()

# These keep finding any library that is outside the system's folders.
set_target_properties(weft weft_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set(flags ${weft_llvm_library} ${WEFT_protobuf_LDFLAGS} ${WEFT_icu_LDFLAGS}
          ${WEFT_jansson_LDFLAGS} ${WEFT_fftw_LDFLAGS})
target_link_libraries(weft_static INTERFACE "$<INSTALL_INTERFACE:${flags}>")
weft_install_pkg_config(compiler weft "${PROJECT_DESCRIPTION}" -lweft ${flags} -lm -pthread)

install(TARGETS weft weft_shared weft_static EXPORT WeftCompilerTargets
        RUNTIME COMPONENT compiler
        ARCHIVE COMPONENT compiler
        LIBRARY COMPONENT library NAMELINK_COMPONENT compiler
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT WeftCompilerTargets NAMESPACE Weft:: DESTINATION ${config_folder} COMPONENT compiler)
install(FILES ${PROJECT_BINARY_DIR}/weft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
        COMPONENT compiler)
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT compiler)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS COMPONENT compiler
        PATTERN __pycache__ EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
