foreach(name digits recognize train)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE libtutti)
endforeach()
