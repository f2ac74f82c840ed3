# Builds weft-targets/TRIPLE/libweft_runtime.a for each triple in WEFT_TARGETS, by configuring this
# project again, for the runtime alone, with that target's toolchain.
include(ExternalProject)

function(weft_cross_runtime triple)
  set(toolchain ${PROJECT_SOURCE_DIR}/cmake/toolchains/${triple}.cmake)
  if(NOT EXISTS ${toolchain})
    message(FATAL_ERROR "WEFT_TARGETS names ${triple}, but there is no ${toolchain}")
  endif()
  find_program(WEFT_${triple}_COMPILER ${triple}-gcc REQUIRED)
  set(folder ${PROJECT_BINARY_DIR}/weft-targets/${triple})
  # The tests link with these, to find the target's libraries where ./dev unpacks them.
  set(libraries ${folder}/libraries)
  file(CONFIGURE OUTPUT ${folder}/link-flags CONTENT
       "'-L${libraries}' '-Wl,-rpath-link,${libraries},-rpath,${libraries},--disable-new-dtags'")
  set(settings WEFT_FFTW WEFT_WERROR WEFT_TESTS CMAKE_C_COMPILER_LAUNCHER)
  set(arguments "")
  foreach(setting ${settings})
    list(APPEND arguments "-D${setting}=${${setting}}")
  endforeach()
  # The flags are given, or else those in the environment, which are the host's, would be used.
  ExternalProject_Add(
    weft_runtime_${triple}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${folder}
    PREFIX ${PROJECT_BINARY_DIR}/weft-targets/stamps
    CMAKE_ARGS --log-level=WARNING --no-warn-unused-cli --toolchain=${toolchain} ${arguments}
               -DWEFT_RUNTIME_ONLY=ON -DWEFT_INSTALL=OFF -DCMAKE_BUILD_TYPE=Release
               -DCMAKE_C_FLAGS= -DCMAKE_EXE_LINKER_FLAGS=\"@${folder}/link-flags\"
               -DCMAKE_MODULE_LINKER_FLAGS=
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target weft_runtime
    BUILD_ALWAYS ON
    BUILD_BYPRODUCTS ${folder}/libweft_runtime.a
    INSTALL_COMMAND "")
  _weft_import_runtime(${triple} ${PROJECT_BINARY_DIR}/weft-targets ${PROJECT_SOURCE_DIR}/include)
  add_dependencies(Weft::runtime-${triple} weft_runtime_${triple})
endfunction()

foreach(triple ${WEFT_TARGETS})
  weft_cross_runtime(${triple})
endforeach()
