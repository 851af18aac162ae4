file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(libtutti PRIVATE ${sources})
