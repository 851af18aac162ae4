# Tests on several real workers (ranks.h). They need the target tutti_mpi.

# Shared memory and loopback only. MPI itself leaks, so LeakSanitizer is left to comm/alone.
set(TUTTI_RANKS_ENVIRONMENT
    TUTTI_MPI_MODULE=$<TARGET_FILE:tutti_mpi> ASAN_OPTIONS=detect_leaks=0
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_odls_base_sigkill_timeout=0 UCX_TLS=self,sm HYDRA_IFACE=lo)

# Builds NAME.c into a program of scenarios, which the calls of add_scenario that follow it run.
function(add_scenario_program name)
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    set(program test_${folder}_${name})
    add_executable(${program} ${name}.c)
    target_link_libraries(${program} PRIVATE tutti_test_ranks)
    add_dependencies(${program} tutti_mpi)
    set(scenario_folder ${folder} PARENT_SCOPE)
    set(scenario_program ${program} PARENT_SCOPE)
endfunction()

# Open MPI uses the transport `btl`. Further arguments are properties of the test.
function(add_scenario scenario workers btl)
    set(name ${scenario_folder}/${scenario}-${workers}-${btl})
    add_test(NAME ${name} COMMAND ${TUTTI_MPIEXEC} -n ${workers}
             $<TARGET_FILE:${scenario_program}> ${scenario})
    set_tests_properties(${name} PROPERTIES
        TIMEOUT 300 ENVIRONMENT "${TUTTI_RANKS_ENVIRONMENT};OMPI_MCA_btl=self,${btl}" ${ARGN})
endfunction()

# The same on made-up hosts. `hosts` has a letter for each worker, such as aabb.
function(add_placed_scenario scenario hosts)
    string(LENGTH ${hosts} workers)
    set(name ${scenario_folder}/${scenario}-${hosts})
    add_test(NAME ${name} COMMAND ${TUTTI_MPIEXEC} -n ${workers}
             $<TARGET_FILE:${scenario_program}> ${scenario})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300
        ENVIRONMENT "${TUTTI_RANKS_ENVIRONMENT};OMPI_MCA_btl=self,vader;HOSTS=${hosts}")
endfunction()
