# Where an installed Weft keeps its files. Weft links shared models itself, so it must find its
# runtime: from the command's folder, which survives a move, or else where it was configured to be.
if(WEFT_INSTALL)
  include(GNUInstallDirs)
  file(RELATIVE_PATH weft_libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR}
       ${CMAKE_INSTALL_FULL_LIBDIR})
  set(weft_installed_libdir ${CMAKE_INSTALL_FULL_LIBDIR})
else()
  set(weft_libdir_from_bindir .)
  set(weft_installed_libdir ${PROJECT_BINARY_DIR})
endif()
set_property(SOURCE frontend/compile_to_object.c APPEND PROPERTY COMPILE_DEFINITIONS
             WEFT_LIBDIR_FROM_BINDIR="${weft_libdir_from_bindir}"
             WEFT_INSTALLED_LIBDIR="${weft_installed_libdir}")
