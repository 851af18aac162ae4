target_sources(libtutti PRIVATE bar.c colour.c console.c event_json.c json_log.c progress.c wording.c)
target_sources(libtutti PRIVATE markup.c
    picture/caption.c picture/dot.c picture/grouping.c picture/placement.c picture/plot.c
    picture/svg.c)
add_subdirectory(record)
add_subdirectory(page)
