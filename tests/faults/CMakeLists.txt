# The command's objects are linked in too, and its main() is __real_main().
add_executable(faults failing_calls.c sweep.c programs.c library_scenarios.c command_scenarios.c
                      main.c $<TARGET_OBJECTS:weft>)
target_link_libraries(faults PRIVATE test_support weft::icu weft::jansson)
target_compile_definitions(faults PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/frontend/fixtures")
file(STRINGS failing_calls.c wrapped REGEX "^(FAILS|WRAP)\\(")
list(TRANSFORM wrapped REPLACE "^[A-Z]+\\([^,]*, ([a-z_0-9]+),.*" "LINKER:--wrap=\\1")
list(FILTER wrapped INCLUDE REGEX "^LINKER:")
target_link_options(faults PRIVATE ${wrapped} LINKER:--wrap=main)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS failing_calls.c)

add_test(NAME faults_test COMMAND faults)

add_dependencies(faults_limits_test weft)
target_compile_definitions(faults_limits_test PRIVATE IS_SANITIZED=${is_sanitized}
                                                      WEFT_COMMAND="$<TARGET_FILE:weft>")
