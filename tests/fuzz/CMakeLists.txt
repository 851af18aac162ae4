# With TUTTI_FUZZ each of targets/*.c is a libFuzzer program. Otherwise it is a test, which replays
# the target's cases.
add_library(tutti_fuzz_support OBJECT building.c fuzz.c reading.c)
target_include_directories(tutti_fuzz_support PUBLIC .)
target_link_libraries(tutti_fuzz_support PUBLIC libtutti)

if(TUTTI_FUZZ)
    get_target_property(sources libtutti SOURCES)
    list(FILTER sources EXCLUDE REGEX tutti_kernels_)
    set_target_properties(libtutti PROPERTIES SOURCES "${sources}")
    target_sources(tutti_fuzz_support PRIVATE no_kernels.c)
    target_link_options(tutti_fuzz_support INTERFACE -fsanitize=fuzzer)
else()
    target_sources(tutti_fuzz_support PRIVATE replay.c)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
endif()

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
foreach(source IN LISTS targets)
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE tutti_fuzz_support)
    if(NOT TUTTI_FUZZ)
        add_test(NAME fuzz/${name} COMMAND Python3::Interpreter
                 ${CMAKE_CURRENT_SOURCE_DIR}/cases.py replay ${name} $<TARGET_FILE:fuzz_${name}>)
    endif()
endforeach()
