#include "support/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tt_comm *comm;
int rank, workers;
const char *hosts;

void check(bool holds, const char *condition, int line) {
    if (holds) return;
    fprintf(stderr, "FAILED on worker %d, line %d: %s (%s)\n", rank, line, condition,
            tt_error_message());
    exit(1);
}

void ends_with(tutti_status mine, tutti_status expected, const char *message) {
    CHECK(tt_comm_close(comm, mine) == expected);
    CHECK(strncmp(tt_error_message(), message, strlen(message)) == 0);
}

void *allocate(size_t size) {
    void *memory = calloc(size + 1, 1);
    if (!memory) abort();
    return memory;
}

static void declare_host(void) {
    const char *number = getenv("OMPI_COMM_WORLD_RANK");
    hosts = getenv("HOSTS");
    if (!number) number = getenv("PMI_RANK");
    if (hosts && number) setenv("TUTTI_HOST", (char[]){hosts[strtoul(number, NULL, 10)], 0}, 1);
}

uint64_t bytes_abroad(void) {
    double bytes = 0;
    for (int w = 0; hosts && w < workers; w++)
        if (hosts[w] != hosts[rank]) bytes += (double)tt_comm_bytes_to(comm, (size_t)w);
    OK(tt_comm_sum(comm, TT_FOR_STEP, &bytes, 1));
    return (uint64_t)bytes;
}

int run_scenario(int argc, char **argv, const scenario *scenarios, size_t count) {
    for (size_t i = 0; argc == 2 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0) continue;
        declare_host();
        OK(tt_comm_open(&comm));
        rank = tt_comm_info(comm)->rank;
        workers = tt_comm_info(comm)->workers;
        scenarios[i].run();
        return 0;
    }
    fprintf(stderr, "FAILED: no such scenario\n");
    return 2;
}
