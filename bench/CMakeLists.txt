# Built on request, by ./run bench.
add_executable(bench_step EXCLUDE_FROM_ALL step.c)
target_link_libraries(bench_step PRIVATE libtutti)

add_executable(bench_fused EXCLUDE_FROM_ALL fused.c)
target_link_libraries(bench_fused PRIVATE libtutti)

add_executable(bench_skip EXCLUDE_FROM_ALL skip.c)
target_link_libraries(bench_skip PRIVATE libtutti)

add_executable(bench_peak EXCLUDE_FROM_ALL peak.c)
target_link_libraries(bench_peak PRIVATE libtutti)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(bench_peak PRIVATE -march=native)
endif()

add_executable(bench_reader EXCLUDE_FROM_ALL reader.c)
target_link_libraries(bench_reader PRIVATE libtutti)
add_library(bench_slow_reads MODULE EXCLUDE_FROM_ALL slow_reads.c)
