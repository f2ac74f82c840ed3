# Each example checks its own result, so each is also a test.

# The program that compiles the model links LLVM. The program that runs it doesn't.
add_custom_command(OUTPUT normalize.o normalize.h DEPENDS weft normalize.weft VERBATIM
                   COMMAND weft compile ${CMAKE_CURRENT_SOURCE_DIR}/normalize.weft -o normalize.o)
add_executable(aot aot.c normalize.o normalize.h)
target_include_directories(aot PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(aot PRIVATE weft_runtime Threads::Threads m)

add_executable(jit jit.c)
target_link_libraries(jit PRIVATE weft_shared m)
add_executable(control_flow control_flow.c)
target_link_libraries(control_flow PRIVATE weft_shared)
add_executable(dump dump.c)
target_link_libraries(dump PRIVATE weft_static)

add_executable(reviews_jit reviews_jit.c)
target_link_libraries(reviews_jit PRIVATE weft_shared)
add_custom_command(OUTPUT reviews.o reviews.h DEPENDS reviews_jit COMMAND reviews_jit reviews.o)
add_executable(reviews_aot reviews_aot.c reviews.o reviews.h)
target_include_directories(reviews_aot PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(reviews_aot PRIVATE weft_runtime Threads::Threads m)
add_test(NAME example_reviews COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_output.sh
                                      $<TARGET_FILE:reviews_jit> $<TARGET_FILE:reviews_aot>)

add_executable(json_records json_records.c)
target_link_libraries(json_records PRIVATE weft_shared weft::jansson m)

add_executable(newton newton.c)
target_link_libraries(newton PRIVATE weft_shared m)

add_executable(classifier_train classifier_train.c)
target_link_libraries(classifier_train PRIVATE weft_shared m)
add_custom_command(OUTPUT classifier.o classifier.h classifier.safetensors DEPENDS classifier_train
                   COMMAND classifier_train classifier.safetensors classifier.o)
add_executable(classifier_predict classifier_predict.c classifier.o classifier.h)
target_include_directories(classifier_predict PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(classifier_predict PRIVATE weft_runtime Threads::Threads m)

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
