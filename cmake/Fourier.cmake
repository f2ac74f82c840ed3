# FFTW is under the GPL, so a build may leave it out. weft::fftw is then empty.
add_compile_definitions(WEFT_FFTW=$<BOOL:${WEFT_FFTW}>)
if(WEFT_FFTW)
  message(STATUS "Fourier transforms need FFTW 3; -DWEFT_FFTW=OFF leaves them out")
  weft_dependency(fftw fftw3f fftw3)
  # These make the planner thread-safe, and have no pkg-config files.
  set(threads -lfftw3f_threads -lfftw3_threads)
  list(PREPEND WEFT_fftw_LDFLAGS ${threads})
  list(PREPEND WEFT_fftw_STATIC_LDFLAGS ${threads})
  set_target_properties(PkgConfig::WEFT_fftw PROPERTIES INTERFACE_LINK_LIBRARIES
                                                        "${WEFT_fftw_LDFLAGS}")
  set_source_files_properties(runtime/fourier/without_fftw.c PROPERTIES HEADER_FILE_ONLY ON)
else()
  add_library(weft::fftw INTERFACE IMPORTED)
  set_source_files_properties(runtime/fourier/with_fftw.c PROPERTIES HEADER_FILE_ONLY ON)
endif()
