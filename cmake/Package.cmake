# The libraries that users link, and what `cmake --install` lays out:
#
#     bin/tutti    include/tutti/    lib/libtutti.{so,a}    lib/tutti/tutti-{mpi,cuda}.so
#     lib/pkgconfig/tutti.pc    lib/cmake/tutti/    share/
#
# Every path between them is relative, so an installation can be moved. The component "runtime" is
# what a program needs to run, "manual" is the man page and completion, and "development" is the rest.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(modules ${CMAKE_INSTALL_LIBDIR}/tutti)
file(RELATIVE_PATH modules_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tutti)
set_property(SOURCE src/base/module.c APPEND PROPERTY
             COMPILE_DEFINITIONS TUTTI_MODULES_FROM_BIN="${modules_from_bin}")

# Both libraries are made of libtutti's one object, in which only the public names are left global.
set(object ${PROJECT_BINARY_DIR}/tutti.o)
add_custom_command(OUTPUT ${object} DEPENDS libtutti VERBATIM
    COMMAND ${CMAKE_LINKER} -r -o ${object} --whole-archive $<TARGET_FILE:libtutti>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tutti_* ${object})
add_custom_target(tutti_object DEPENDS ${object})

add_library(tutti_shared SHARED ${object})
add_library(tutti_static STATIC ${object})
foreach(library tutti_shared tutti_static)
    add_dependencies(${library} tutti_object)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME tutti LINKER_LANGUAGE C)
    target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/include)
endforeach()
# Before 1.0, a minor version may change the layout of a struct.
set_target_properties(tutti_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(tutti_shared PRIVATE $<TARGET_PROPERTY:libtutti,LINK_LIBRARIES>)

# So that any build which has the command can be installed.
add_dependencies(tutti tutti_shared tutti_static)

install(TARGETS tutti RUNTIME COMPONENT runtime)
install(TARGETS tutti_shared LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)
install(TARGETS tutti_static ARCHIVE COMPONENT development)
install(DIRECTORY include/tutti TYPE INCLUDE COMPONENT development)
if(TARGET tutti_mpi)
    add_dependencies(tutti_shared tutti_mpi)
    set_target_properties(tutti_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS tutti_mpi LIBRARY DESTINATION ${modules} COMPONENT runtime)
endif()
get_target_property(cuda_module tutti_cuda MODULE_FILE)
if(cuda_module)
    install(PROGRAMS ${cuda_module} DESTINATION ${modules} COMPONENT runtime OPTIONAL)
endif()

# What the static library needs beside it.
list(TRANSFORM DEPENDENCIES_LIBRARY_DIRS PREPEND -L OUTPUT_VARIABLE static_needs)
foreach(name IN LISTS DEPENDENCIES_LIBRARIES OpenMP_C_LIB_NAMES CMAKE_DL_LIBS ITEMS pthread m)
    list(APPEND static_needs -l${name})
endforeach()
list(REMOVE_DUPLICATES static_needs)
list(JOIN static_needs " " static_flags)
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

configure_file(cmake/tutti.pc.in package/tutti.pc @ONLY)
configure_file(cmake/tutti-config.cmake.in package/tutti-config.cmake @ONLY)
write_basic_package_version_file(package/tutti-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/tutti.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/package/tutti-config.cmake
              ${PROJECT_BINARY_DIR}/package/tutti-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tutti COMPONENT development)
