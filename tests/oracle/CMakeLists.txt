# The whole library, so that Python reaches the public API through this module too.
add_library(oracle_module MODULE module.c)
target_link_libraries(oracle_module PRIVATE
    -Wl,--whole-archive libtutti -Wl,--no-whole-archive)
set_target_properties(oracle_module PROPERTIES PREFIX "")
