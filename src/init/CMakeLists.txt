target_sources(libtutti PRIVATE classes.c explain.c features.c format.c init.c locate.c measure.c
    paths.c sizes.c template.c)
file(GLOB recipes CONFIGURE_DEPENDS recipes/*.cntk)
tutti_embed(libtutti ${recipes})
