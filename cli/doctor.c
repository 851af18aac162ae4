#include "doctor.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "exit.h"
#include "quote.h"
#include "signals.h"

double limit_doctor(void) {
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

tutti_status run_doctor(const arguments *parsed, tutti_job *job) {
    signal(SIGALRM, give_up);
    stop_after(limit_doctor());
    return tt_doctor_examine(job, parsed->n_words ? parsed->words[0] : ".",
                             parsed->json ? print_json : print_plain);
}
