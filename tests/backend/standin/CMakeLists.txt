# The CUDA module's own sources, built by the host's compiler against the headers of this folder.
# The result, tutti-cuda-standin.so, loads as the real module does. standin.h says what it checks.
enable_language(CXX)

get_property(module_sources GLOBAL PROPERTY TUTTI_CUDA_SOURCES)
set(kernels ${module_sources})
list(FILTER kernels INCLUDE REGEX "\\.cu$")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xc++")

add_library(tutti_cuda_standin MODULE ${module_sources}
    collectives.cc copies.cc cublas.cc devices.cc memory.cc streams.cc threads.cc)
set_target_properties(tutti_cuda_standin PROPERTIES
    PREFIX "" OUTPUT_NAME tutti-cuda-standin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
target_include_directories(tutti_cuda_standin PRIVATE
    . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(tutti_cuda_standin PRIVATE -O2 -g1 -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_options(tutti_cuda_standin PRIVATE -Wl,--no-undefined,-z,nodelete)
target_link_libraries(tutti_cuda_standin PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
