cmake_minimum_required(VERSION 3.16)
project(tutti VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A data-parallel trainer for speech and sequence networks")

option(TUTTI_BUILD_TESTS "Build the tests" OFF)
option(TUTTI_WERROR "Treat warnings as errors" OFF)
option(TUTTI_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TUTTI_FUZZ "Build the libFuzzer targets, with clang and both sanitizers" OFF)
option(TUTTI_BACKEND_ONLY "Build only the back ends, which need no library, for a cross build" OFF)
option(TUTTI_CUDA "Build the module for NVIDIA GPUs, if nvcc is found" ON)
set(TUTTI_CUDA_ARCHITECTURES "" CACHE STRING
    "Compute capabilities, such as 80,90,newest. By default this machine's GPUs', or else 80")

include(cmake/Compiler.cmake)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

# Each folder adds its own sources. A folder may use only those listed before it.
add_library(libtutti STATIC)
set_target_properties(libtutti PROPERTIES OUTPUT_NAME tutti-internal)
target_include_directories(libtutti PUBLIC include src)
target_compile_definitions(libtutti PRIVATE TUTTI_VERSION="${PROJECT_VERSION}")
target_link_libraries(libtutti PUBLIC Threads::Threads OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})

if(TUTTI_BACKEND_ONLY)
    set(TUTTI_FOLDERS base backend)
else()
    set(TUTTI_FOLDERS base data comm backend graph layers store sync train bench doctor decode
        export report api cntk check init)
    include(cmake/Dependencies.cmake)
    include(cmake/Embed.cmake)
    include(cmake/Protobuf.cmake)
    target_link_libraries(libtutti PUBLIC PkgConfig::DEPENDENCIES)
endif()
foreach(folder IN LISTS TUTTI_FOLDERS)
    add_subdirectory(src/${folder})
endforeach()

if(NOT TUTTI_BACKEND_ONLY)
    add_subdirectory(cli)
    include(cmake/Package.cmake)
    add_subdirectory(python)
    add_subdirectory(bench)
    add_subdirectory(examples)
endif()

if(TUTTI_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
elseif(TUTTI_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
