# What the Python package needs beside libtutti.so: the public headers without their preprocessor
# lines, for cffi to read. cffi knows the standard types itself, so their headers are left empty.
set(empty ${CMAKE_CURRENT_BINARY_DIR}/empty)
foreach(header stdbool.h stddef.h stdint.h stdio.h)
    file(WRITE ${empty}/${header} "")
endforeach()
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tutti/*.h)
set(declarations ${PROJECT_BINARY_DIR}/tutti.cdef)
add_custom_command(OUTPUT ${declarations} DEPENDS ${headers} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -E -P -nostdinc -I${empty} -I${PROJECT_SOURCE_DIR}/include
            "-D__attribute__(x)=" ${PROJECT_SOURCE_DIR}/include/tutti/tutti.h -o ${declarations})
add_custom_target(tutti_python ALL DEPENDS ${declarations})
add_dependencies(tutti_python tutti tutti_shared)

# In a wheel all lies in one folder, as it does in the build folder. A wheel can hold no links.
if(SKBUILD)
    set_target_properties(tutti_shared PROPERTIES NO_SONAME ON)
    set_property(TARGET tutti_shared PROPERTY VERSION)
    set_property(TARGET tutti_shared PROPERTY SOVERSION)
    set(binaries tutti tutti_shared)
    if(TARGET tutti_mpi)
        list(APPEND binaries tutti_mpi)
    endif()
    install(TARGETS ${binaries} DESTINATION tutti/native COMPONENT python)
    if(cuda_module)
        add_dependencies(tutti_python tutti_cuda)
        install(PROGRAMS ${cuda_module} DESTINATION tutti/native COMPONENT python)
    endif()
    install(FILES ${declarations} DESTINATION tutti/native COMPONENT python)
endif()
