# A module, so that nothing else links against MPI. It is sought beside the executable.
add_library(tutti_mpi MODULE module.c)
set_target_properties(tutti_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME tutti-mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tutti_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tutti_mpi PRIVATE MPI::MPI_C)

# With several MPIs installed, plain `mpiexec` may be another's; Debian gives each its own name.
if(MPI_C_LIBRARY_VERSION_STRING MATCHES "Open MPI")
    set(names mpiexec.openmpi)
elseif(MPI_C_LIBRARY_VERSION_STRING MATCHES "MPICH")
    set(names mpiexec.mpich)
endif()
get_filename_component(compiler_folder "${MPI_C_COMPILER}" DIRECTORY)
find_program(TUTTI_MPIEXEC NAMES ${names} mpiexec PATHS ${compiler_folder} NO_DEFAULT_PATH
             DOC "The launcher behind `tutti run -n`")
if(NOT TUTTI_MPIEXEC)
    set(TUTTI_MPIEXEC ${MPIEXEC_EXECUTABLE} CACHE FILEPATH "The launcher behind `tutti run -n`" FORCE)
endif()
