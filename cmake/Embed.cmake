# tutti_embed(TARGET FILE...) compiles text files into a target. recipes/ctc.cntk becomes the string
# `const char tt_ctc_cntk[]`. CMake runs again when one of them changes.
function(tutti_embed target)
    foreach(file IN LISTS ARGN)
        get_filename_component(path ${file} ABSOLUTE)
        get_filename_component(name ${file} NAME)
        string(MAKE_C_IDENTIFIER tt_${name} name)
        file(READ ${path} digits HEX)
        string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
        set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
        file(WRITE ${source}.new "const char ${name}[] = {${bytes} 0};\n")
        configure_file(${source}.new ${source} COPYONLY) # leaves an unchanged one alone
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        target_sources(${target} PRIVATE ${source})
    endforeach()
endfunction()
