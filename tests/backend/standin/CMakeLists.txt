# The CUDA module's own sources, built by the host's compiler against the headers of this folder.
# The result, tutti-cuda-standin.so, loads as the real module does. standin.h says what it checks.
enable_language(CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")

add_library(standin OBJECT
    collectives.cc copies.cc cublas.cc devices.cc memory.cc streams.cc threads.cc)
target_include_directories(standin PUBLIC .)
target_compile_options(standin PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(standin PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

get_property(module_sources GLOBAL PROPERTY TUTTI_CUDA_SOURCES)
set(kernels ${module_sources})
list(FILTER kernels INCLUDE REGEX "\\.cu$")
# As nvcc does, it fuses a product with the sum that follows, and so rounds once.
set(kernel_options -xc++ -ffp-contract=fast)
file(STRINGS /proc/cpuinfo has_fma REGEX " fma " LIMIT_COUNT 1)
if(has_fma AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND kernel_options -mfma)
endif()
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${kernel_options}")

add_library(tutti_cuda_standin MODULE ${module_sources})
set_target_properties(tutti_cuda_standin PROPERTIES
    PREFIX "" OUTPUT_NAME tutti-cuda-standin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tutti_cuda_standin PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_options(tutti_cuda_standin PRIVATE -Wl,--no-undefined,-z,nodelete)
target_link_libraries(tutti_cuda_standin PRIVATE standin)

add_executable(test_standin test_standin.cc)
target_link_libraries(test_standin PRIVATE standin)
add_test(NAME backend/standin/strictness COMMAND test_standin)
