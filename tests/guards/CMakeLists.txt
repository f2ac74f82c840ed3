# Whatever links this has the linker send these calls to guards/, so the product needs no hooks.
add_library(guards OBJECT apart.c run_guarded.c ../support/guarded_memory.c)
target_include_directories(guards PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(guards PUBLIC weft_internal)
foreach(function build_program rt_array_reserve rt_array_reserve_offsets rt_host_cpu_level
                 rt_launch_scratch wf_rt_copy wf_rt_resize wf_rt_temporary)
  target_link_options(guards INTERFACE LINKER:--wrap=${function})
endforeach()

target_link_libraries(differential PRIVATE guards)
target_link_libraries(guards_bounds_test PRIVATE guards)
target_link_libraries(guards_planted_test PRIVATE guards)
