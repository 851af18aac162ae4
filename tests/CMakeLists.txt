# tutti_add_test(NAME [SOURCE...]) builds test_NAME.c into the cmocka test FOLDER/NAME.
function(tutti_add_test name)
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    add_executable(test_${folder}_${name} test_${name}.c ${ARGN})
    target_link_libraries(test_${folder}_${name} PRIVATE tutti_test_support)
    add_test(NAME ${folder}/${name} COMMAND test_${folder}_${name})
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 120)
endfunction()

if(NOT TUTTI_BACKEND_ONLY)
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    add_library(tutti_test_support STATIC support/network.c support/support.c)
    target_include_directories(tutti_test_support PUBLIC .)
    target_compile_definitions(tutti_test_support PRIVATE TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(tutti_test_support PUBLIC libtutti PkgConfig::CMOCKA)

    add_library(tutti_test_ranks STATIC support/ranks.c)
    target_include_directories(tutti_test_ranks PUBLIC .)
    target_link_libraries(tutti_test_ranks PUBLIC libtutti)
    include(support/ranks.cmake)

    add_subdirectory(oracle)
endif()

foreach(folder IN LISTS TUTTI_FOLDERS)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
        add_subdirectory(${folder})
    endif()
endforeach()
