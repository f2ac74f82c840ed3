# Debian's own Python comes first, since it is the one that has Debian's NumPy.
find_program(WEFT_PYTHON python3 HINTS /usr/bin REQUIRED)

# docs/cli.md becomes the test docs_cli.
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/docs/*.md)
if(NOT aarch64-linux-gnu IN_LIST WEFT_TARGETS)
  list(REMOVE_ITEM pages docs/cross-compiling.md)
endif()
foreach(page ${pages})
  string(REGEX REPLACE "^(docs/)?(.*)\\.md$" "docs_\\2" name ${page})
  if(page STREQUAL docs/README.md)
    set(name docs_index)
  endif()
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${WEFT_PYTHON} -B tests/docs/check_page.py ${PROJECT_BINARY_DIR} ${page})
endforeach()

add_test(NAME docs_op_tables COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_ops.py)
add_test(NAME docs_checker
         COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/checker_test.py ${PROJECT_BINARY_DIR})
