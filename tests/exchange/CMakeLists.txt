# These load libweft.so into Python, which a build with sanitizers cannot be.
set(WEFT_ARROW_PYTHON "" CACHE FILEPATH "A Python with the packages of .ci/requirements.txt")
if(NOT WEFT_ARROW_PYTHON)
  return()
endif()

foreach(name arrow dlpack npy)
  add_test(NAME exchange_${name}_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${WEFT_ARROW_PYTHON} -B -m pytest -q -p no:cacheprovider ${name}_test.py)
endforeach()
add_test(NAME example_exchange
         COMMAND ${WEFT_ARROW_PYTHON} -B ${PROJECT_SOURCE_DIR}/examples/exchange.py)

get_directory_property(tests TESTS)
set_property(TEST ${tests} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/examples
             WEFT_LIBRARY=$<TARGET_FILE:weft_shared> WEFT_COMMAND=$<TARGET_FILE:weft>
             CC=${CMAKE_C_COMPILER})
