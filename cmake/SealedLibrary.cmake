# libweft.a holds one object in which only the public names are global, so that the library's
# internal names cannot collide with those of the program that links it. AddressSanitizer adds a
# flag of its own, which the program must share.
set(sealed_object ${CMAKE_CURRENT_BINARY_DIR}/weft.o)
add_custom_command(
  OUTPUT ${sealed_object}
  COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:weft_internal> -o ${sealed_object}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=wf_* --keep-global-symbol=___asan_*
          ${sealed_object}
  DEPENDS weft_internal
  VERBATIM)

add_library(weft_static STATIC ${sealed_object})
set_target_properties(weft_static PROPERTIES OUTPUT_NAME weft LINKER_LANGUAGE C)
target_include_directories(weft_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(weft_static INTERFACE "$<BUILD_INTERFACE:${weft_libraries}>" pthread m)
