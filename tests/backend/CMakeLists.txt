# The shapes of the AVX-512 kernels on whatever vectors this CPU has, so that their blocking and
# their tails are tested everywhere.
tutti_add_kernels(wide 16 8 3 -Wno-psabi)

# Without cmocka, so that a cross build needs nothing but a compiler.
add_executable(test_backend_kernels test_kernels.c comparison.c $<TARGET_OBJECTS:tutti_kernels_wide>)
target_link_libraries(test_backend_kernels PRIVATE libtutti)
add_test(NAME backend/kernels COMMAND test_backend_kernels)
set_tests_properties(backend/kernels PROPERTIES TIMEOUT 600)

add_executable(test_backend_codecs test_codecs.c comparison.c $<TARGET_OBJECTS:tutti_kernels_wide>)
target_link_libraries(test_backend_codecs PRIVATE libtutti)
add_test(NAME backend/codecs COMMAND test_backend_codecs)
set_tests_properties(backend/codecs PROPERTIES TIMEOUT 600)
