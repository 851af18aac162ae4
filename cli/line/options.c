#include "line/options.h"

#include <assert.h>

static void add(option_list *list, option added) {
    assert(list->count < MOST_OPTIONS);
    list->all[list->count++] = added;
}

option_list options_of(const command *of, arguments *parsed) {
    static arguments nowhere;
    arguments *to = parsed ? parsed : &nowhere;
    const struct {
        common_option kind;
        option described;
    } common[] = {
        {TAKES_WORKERS,
         {"-n", "WORKERS", &a_count, &to->workers,
          "so many workers; under mpiexec or srun, those of that job"}},
        {TAKES_THREADS,
         {"--threads", "T", &a_count, &to->threads,
          "for each worker; by default its share of the cores"}},
        {TAKES_JSON,
         {"--json", NULL, NULL, &to->json, "prints one JSON object a line on standard output"}},
        {TAKES_COMMANDS,
         {"--allow-commands", NULL, NULL, &to->allow_commands,
          "runs the shell commands in data lists, such as 'gunzip -c ali.gz |'"}},
        {TAKES_SUPERVISION,
         {"--max-time", "TIME", &a_duration, &to->max_time_s,
          "saves and stops after so long, such as 90s, 30m, 4h, 2d or 3:50:00"}},
        {TAKES_SUPERVISION,
         {"--restarts", "N", &a_count_or_zero, &to->restarts,
          "starts the workers again if one dies, at most so many times"}},
    };
    option_list list = {0};
    for (const option *own = of->options; own && own->name; own++)
        add(&list, *own);
    for (size_t i = 0; i < sizeof common / sizeof *common; i++)
        if (of->common & common[i].kind) add(&list, common[i].described);
    return list;
}
