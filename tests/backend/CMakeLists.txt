# Without cmocka, so that a cross build needs nothing but a compiler.
add_library(backend_harness STATIC comparison.c sets.c)
target_link_libraries(backend_harness PUBLIC libtutti)

# The shapes of the AVX-512 kernels on whatever vectors this CPU has, so that their blocking and
# their tails are tested everywhere. An emulator would only repeat that slowly.
file(STRINGS /proc/cpuinfo has_avx512 REGEX " avx512f " LIMIT_COUNT 1)
if(NOT CMAKE_CROSSCOMPILING AND NOT has_avx512)
    tutti_add_kernels(wide 16 8 3 -Wno-psabi -DTT_KEEP_LOOPS)
    target_sources(backend_harness PRIVATE $<TARGET_OBJECTS:tutti_kernels_wide>)
    target_compile_definitions(backend_harness PRIVATE WITH_WIDE_SET)
endif()

# Nor need it repeat the portable set, which every native run tests.
if(CMAKE_CROSSCOMPILING)
    target_compile_definitions(backend_harness PRIVATE WITH_BEST_SET_ONLY)
endif()

# The stand-in has checks of its own, and its fibers would only confuse the sanitizers.
if(NOT TUTTI_BACKEND_ONLY AND NOT TUTTI_SANITIZE)
    add_subdirectory(standin)
endif()

foreach(name
        attention
        bf16
        cells
        kernels
        lookup
        moves
        queued
        standardize
        tokens
        codecs)
    add_executable(test_backend_${name} test_${name}.c)
    target_link_libraries(test_backend_${name} PRIVATE backend_harness)
    add_test(NAME backend/${name} COMMAND test_backend_${name})
    set_tests_properties(backend/${name} PROPERTIES TIMEOUT 600)
    list(APPEND names ${name})
endforeach()

# The same programs on the stand-in. `./run gpu-check` gives them a real GPU.
if(TARGET tutti_cuda_standin)
    add_executable(test_backend_gpu test_gpu.c)
    target_link_libraries(test_backend_gpu PRIVATE backend_harness)
    set(on_standin TUTTI_TEST_GPU=0 CUDA_VISIBLE_DEVICES=0
        TUTTI_CUDA_MODULE=${PROJECT_BINARY_DIR}/tutti-cuda-standin.so)
    foreach(name IN LISTS names ITEMS gpu)
        add_test(NAME backend/standin/${name} COMMAND test_backend_${name})
        set_tests_properties(backend/standin/${name} PROPERTIES
            TIMEOUT 600 ENVIRONMENT "${on_standin}")
    endforeach()

    # All that it runs.
    add_executable(test_backend_nccl nccl.c)
    target_link_libraries(test_backend_nccl PRIVATE backend_harness)
    get_directory_property(programs BUILDSYSTEM_TARGETS)
    add_custom_target(gpu_check)
    add_dependencies(gpu_check ${programs} tutti bench_step tutti_cuda tutti_cuda_standin)
endif()
