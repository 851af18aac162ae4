target_sources(libtutti PRIVATE
    arena.c array.c background.c build_id.c clock.c edits.c error.c file.c lines.c module.c notice.c number.c
    pages.c random.c schedule.c slices.c spelling.c text.c unicode.c)
