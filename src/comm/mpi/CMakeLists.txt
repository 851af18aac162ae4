# A module, so that nothing else links against MPI. It is sought beside the executable.
add_library(tutti_mpi MODULE module.c)
set_target_properties(tutti_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME tutti-mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tutti_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tutti_mpi PRIVATE MPI::MPI_C)
