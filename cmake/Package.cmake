# `cpack` makes a tarball of everything, and a Debian package of each of Install.cmake's components.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME weft)
set(CPACK_PACKAGE_VENDOR Weft)
# The first line of each description is then its summary.
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build" "/__pycache__/")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME weft-${PROJECT_VERSION}-source)
# Debian requires a maintainer. `./dev package` gives that of whoever runs it.
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT Weft)
endif()

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# A model links these only if it calls them.
set(model_libraries "libjansson-dev, libicu-dev")
if(WEFT_FFTW)
  string(APPEND model_libraries ", libfftw3-dev")
endif()
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libweft-runtime-dev)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS libc6-dev)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS ${model_libraries})
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
    "Weft tensor compiler: headers and static runtime
These link a model that was compiled ahead of time. They need no LLVM, and
the program then needs no Weft package to run.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libweft${weft_abi_version})
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION
    "Weft tensor compiler: shared library
This is for programs that compile graphs while they run.")
# So that packages of users' programs learn to depend on it, and that ldconfig runs.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME weft)
set(CPACK_DEBIAN_COMPILER_PACKAGE_SECTION devel)
string(JOIN ", " CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS
       "${CPACK_DEBIAN_LIBRARY_PACKAGE_NAME} (= ${PROJECT_VERSION})"
       "${CPACK_DEBIAN_RUNTIME_PACKAGE_NAME} (= ${PROJECT_VERSION})")
# `weft compile` runs cc and ar to make libraries, and libweft.a links protobuf-c.
set(CPACK_DEBIAN_COMPILER_PACKAGE_RECOMMENDS "gcc | c-compiler, binutils, libprotobuf-c-dev")
set(CPACK_DEBIAN_COMPILER_DESCRIPTION
    "Weft tensor compiler: command, manual and development files
Weft compiles tensor graphs, from C or from TensorFlow, into fused native
loops, and either runs them or writes an object file and a C header.")

include(CPack)
