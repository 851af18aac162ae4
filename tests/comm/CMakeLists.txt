tutti_add_test(alone)
if(NOT TARGET tutti_mpi)
    return()
endif()

add_executable(test_comm_workers workers.c)
target_link_libraries(test_comm_workers PRIVATE libtutti)
add_dependencies(test_comm_workers tutti_mpi)

# Shared memory and loopback only. MPI itself leaks, so LeakSanitizer is left to comm/alone.
set(environment
    TUTTI_MPI_MODULE=$<TARGET_FILE:tutti_mpi> ASAN_OPTIONS=detect_leaks=0
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_odls_base_sigkill_timeout=0 UCX_TLS=self,sm HYDRA_IFACE=lo)

# Runs a scenario of workers.c on real processes. Open MPI uses the transport `btl`.
function(add_scenario scenario workers btl)
    set(name comm/${scenario}-${workers}-${btl})
    add_test(NAME ${name} COMMAND ${TUTTI_MPIEXEC} -n ${workers}
             $<TARGET_FILE:test_comm_workers> ${scenario})
    set_tests_properties(${name} PROPERTIES
        TIMEOUT 60 ENVIRONMENT "${environment};OMPI_MCA_btl=self,${btl}" ${ARGN})
endfunction()

foreach(workers 2 3 5)
    add_scenario(collectives ${workers} vader)
endforeach()
add_scenario(collectives 3 tcp)
foreach(scenario overlap other_size other_purpose early_close all_fail_alike one_fails busy_worker)
    add_scenario(${scenario} 3 vader)
endforeach()
add_scenario(overlap 2 tcp)
add_scenario(one_fails 4 tcp)
# MPI cannot end cleanly without the lost worker, so the launcher's status says nothing.
add_scenario(lost_leader 3 vader FAIL_REGULAR_EXPRESSION "FAILED"
    PASS_REGULAR_EXPRESSION "worker 1 says: worker 0 on [^ ]+ has not answered for 1 seconds")
