target_sources(libtutti PRIVATE check.c data.c findings.c forecast.c shipping.c)
