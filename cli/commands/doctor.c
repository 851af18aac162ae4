#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "exit.h"
#include "quote.h"
#include "tools.h"
#include "workers/signals.h"
#include "workers/worker.h"

/* Shortens the timeout of jobs that open from now on, unless the user has chosen one. Returns the
 * seconds within which the whole examination must end. */
static double limit_doctor(void) {
    setenv("TUTTI_TIMEOUT", "15", 0);
    const char *timeout = getenv("TUTTI_TIMEOUT");
    return fmin(fmax(30, 2 * strtod(timeout ? timeout : "", NULL)), 1e6);
}

/* The workers' heartbeats may go on while their larger messages are lost. */
static void give_up(int number) {
    static const char text[] =
        "tutti: the examination has not ended in time, so large messages may "
        "be getting lost; compare the hosts' MTU, and check the firewalls\n";
    (void)number;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(EXIT_FAILED);
}

static void print_plain(const tt_finding *finding) {
    printf("%-10s %s%s%s\n", finding->topic, finding->host, *finding->host ? ": " : "",
           finding->message);
    if (*finding->advice) printf("%-10s WARNING: %s\n", "", finding->advice);
    fflush(stdout);
}

static void print_member(const char *name, const char *text) {
    if (!*text) return;
    printf(",\"%s\":", name);
    print_quoted(text);
}

static void print_json(const tt_finding *finding) {
    printf("{\"event\":\"%s\",\"ok\":%s", finding->topic, *finding->advice ? "false" : "true");
    print_member("host", finding->host);
    print_member("message", finding->message);
    print_member("advice", finding->advice);
    printf("%s}\n", finding->fields);
    fflush(stdout);
}

static tutti_status examine(const arguments *parsed, tutti_job *job, void *user) {
    (void)user;
    signal(SIGALRM, give_up);
    stop_after(limit_doctor());
    return tt_doctor_examine(job, parsed->n_words ? parsed->words[0] : ".",
                             parsed->json ? print_json : print_plain);
}

static int doctor(const arguments *parsed) {
    return work_in_job(parsed, &(job_plan){.work = examine, .limit_s = limit_doctor() + 10});
}

const command doctor_command = {
    .name = "doctor",
    .operands = "[OUTPUT_FOLDER]",
    .summary = "checks workers, network, folder and GPUs",
    .details = "Starts workers as a run would, examines their hosts, the links between them, the "
               "folder for models and the GPUs, and says what to mend.",
    .page = "clusters.md",
    .most_operands = 1,
    .common = TAKES_WORKERS | TAKES_JSON,
    .examples = (const example[]){{"tutti doctor out -n 4", "examines this host"},
                                  {"srun tutti doctor /shared/out", "examines a Slurm job's hosts"},
                                  {NULL}},
    .run = doctor,
};
