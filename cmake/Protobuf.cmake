# tutti_add_proto(NAME.proto) compiles a schema in the current folder into libtutti, whose sources
# then include <NAME.pb-c.h>. The code is generated while CMake configures, so that clang-tidy finds
# the header in a tree that was never built. It is not ours, and gets no warnings.
set(TUTTI_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${TUTTI_GENERATED}/fresh)
target_include_directories(libtutti SYSTEM PRIVATE ${TUTTI_GENERATED})

function(tutti_add_proto schema)
    get_filename_component(name ${schema} NAME_WE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
    execute_process(COMMAND ${PROTOC_C} --c_out=${TUTTI_GENERATED}/fresh ${schema}
                    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                    RESULT_VARIABLE failed ERROR_VARIABLE complaint)
    if(failed)
        message(FATAL_ERROR "${PROTOC_C} cannot compile ${schema}:\n${complaint}")
    endif()
    # A copy that has not changed keeps its time, so nothing is rebuilt.
    foreach(file ${name}.pb-c.c ${name}.pb-c.h)
        configure_file(${TUTTI_GENERATED}/fresh/${file} ${TUTTI_GENERATED}/${file} COPYONLY)
    endforeach()

    add_library(tutti_proto_${name} OBJECT ${TUTTI_GENERATED}/${name}.pb-c.c)
    target_compile_options(tutti_proto_${name} PRIVATE -w)
    target_link_libraries(tutti_proto_${name} PRIVATE PkgConfig::DEPENDENCIES)
    target_sources(libtutti PRIVATE $<TARGET_OBJECTS:tutti_proto_${name}>)
endfunction()
