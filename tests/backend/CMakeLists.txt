# The shapes of the AVX-512 kernels on whatever vectors this CPU has, so that their blocking and
# their tails are tested everywhere.
tutti_add_kernels(wide 16 8 3 -Wno-psabi -DTT_KEEP_LOOPS)

# Without cmocka, so that a cross build needs nothing but a compiler.
add_library(backend_harness STATIC comparison.c sets.c $<TARGET_OBJECTS:tutti_kernels_wide>)
target_link_libraries(backend_harness PUBLIC libtutti)

foreach(name
        attention
        bf16
        cells
        kernels
        lookup
        moves
        standardize
        tokens
        codecs)
    add_executable(test_backend_${name} test_${name}.c)
    target_link_libraries(test_backend_${name} PRIVATE backend_harness)
    add_test(NAME backend/${name} COMMAND test_backend_${name})
    set_tests_properties(backend/${name} PROPERTIES TIMEOUT 600)
endforeach()
