foreach(name digits make_corpus)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE libtutti)
endforeach()
