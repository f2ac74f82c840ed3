# Each example checks its own result, so each is also a test.

# The program that compiles the model links LLVM. The program that runs it doesn't.
weft_add_model(normalize GRAPH normalize.weft)
add_executable(aot aot.c)
target_link_libraries(aot PRIVATE normalize)

add_executable(jit jit.c)
target_link_libraries(jit PRIVATE Weft::weft m)
add_executable(control_flow control_flow.c)
target_link_libraries(control_flow PRIVATE Weft::weft)
add_executable(dump dump.c)
target_link_libraries(dump PRIVATE Weft::static)

add_executable(reviews_jit reviews_jit.c)
target_link_libraries(reviews_jit PRIVATE Weft::weft)
weft_add_model(reviews COMMAND reviews_jit <OBJECT>)
add_executable(reviews_aot reviews_aot.c)
target_link_libraries(reviews_aot PRIVATE reviews)
add_test(NAME example_reviews COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_output.sh
                                      $<TARGET_FILE:reviews_jit> $<TARGET_FILE:reviews_aot>)

add_executable(json_records json_records.c)
target_link_libraries(json_records PRIVATE Weft::weft weft::jansson m)

add_executable(newton newton.c)
target_link_libraries(newton PRIVATE Weft::weft m)

add_executable(classifier_train classifier_train.c)
target_link_libraries(classifier_train PRIVATE Weft::weft m)
weft_add_model(classifier COMMAND classifier_train classifier.safetensors <OBJECT>
               BYPRODUCTS classifier.safetensors)
add_executable(classifier_predict classifier_predict.c)
target_link_libraries(classifier_predict PRIVATE classifier)

add_custom_target(examples DEPENDS jit control_flow dump aot reviews_aot json_records newton
                                   classifier_predict)
foreach(example jit control_flow dump aot json_records newton classifier_predict)
  add_test(NAME example_${example} COMMAND ${example})
endforeach()

add_test(NAME example_graphdef COMMAND weft run standardize.pb --input=x=measurements.npy
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(example_graphdef PROPERTIES
                     PASS_REGULAR_EXPRESSION "float32.4, 3.*-1.0, +-1.0, +-1.41421.*1.0, +1.41421")

if(WEFT_TESTS)
  include(Sharded.cmake)
endif()
