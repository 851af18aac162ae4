target_sources(libtutti PRIVATE
    arrays.c centre.c collective.c comm.c cores.c courier.c desk.c lanes.c launcher.c
    messages.c roster.c shared.c sum.c teams.c thread.c transport.c
    health/lookout.c health/process.c health/pulse.c health/sentry.c health/watch.c)

set(MPI_DETERMINE_LIBRARY_VERSION ON)
find_package(MPI 3 COMPONENTS C)
if(MPI_C_FOUND)
    add_subdirectory(mpi)
else()
    message(STATUS "No MPI: this build will run one worker only")
endif()
