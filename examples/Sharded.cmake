# The example that trains over Open MPI.
pkg_check_modules(OpenMPI REQUIRED IMPORTED_TARGET ompi-c)
find_program(WEFT_MPIRUN NAMES mpirun.openmpi mpirun REQUIRED)

add_executable(sharded_compile sharded_compile.c)
target_link_libraries(sharded_compile PRIVATE Weft::weft)
weft_add_model(sharded COMMAND sharded_compile <OBJECT>)
add_executable(sharded_train sharded_train.c)
target_link_libraries(sharded_train PRIVATE sharded PkgConfig::OpenMPI m)
add_dependencies(examples sharded_train)

# usage: add_sharded_test(NAME PROCESSES EXAMPLES)
function(add_sharded_test name processes count)
  add_test(NAME ${name} COMMAND ${WEFT_MPIRUN} --allow-run-as-root --oversubscribe --bind-to none
                                -n ${processes} $<TARGET_FILE:sharded_train> ${count})
  # It keeps to this machine: no ssh, no network but loopback, and no search for X displays. A
  # container may forbid reading another process's memory. Open MPI never frees some of its own.
  set_property(TEST ${name} PROPERTY ENVIRONMENT
               OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm
               OMPI_MCA_oob_tcp_if_include=lo HWLOC_COMPONENTS=-gl
               OMPI_MCA_btl_vader_single_copy_mechanism=none ASAN_OPTIONS=detect_leaks=0)
endfunction()

add_sharded_test(example_sharded 2 10001)
add_sharded_test(example_sharded_with_an_empty_shard 3 2)
