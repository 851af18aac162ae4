#include "commands/bench_output.h"

#include <inttypes.h>
#include <stdio.h>

#include "quote.h"

static void print_step(const char *name, const tt_bench_report *r) {
    printf("%-12s %9.0f samples/s  (%.0f in %.2f ms; %" PRIu64
           " parameters; %d thread%s; %s kernels)\n",
           name, r->samples / r->seconds, r->samples, 1e3 * r->seconds, r->parameters, r->threads,
           r->threads == 1 ? "" : "s", r->kernels);
}

static void print_ops(const char *name, const tt_bench_report *r) {
    (void)name;
    double total = 0;
    for (size_t i = 0; i < r->n_ops; i++)
        total += r->ops[i].seconds;
    printf("\n  %-30s %8s %10s %7s\n", "op", "calls", "ms", "share");
    for (const tt_bench_op *op = r->ops; op < r->ops + r->n_ops; op++)
        printf("  %-30s %8.0f %10.3f %6.1f%%\n", op->label, op->calls, 1e3 * op->seconds,
               100 * op->seconds / total);
    putchar('\n');
}

static void print_link(const tt_bench_link *link, const char *source) {
    printf("The link (%s) carries %.1f MB/s with a latency of %.3f ms, and takes %.2f ms of a core "
           "for each MB.\n",
           source, link->bytes_per_s / 1e6, 1e3 * link->latency_s, 1e9 * link->core_s_per_byte);
}

static void print_choices(const tt_bench_prediction *p) {
    for (size_t first = 0, last = 0; first < TT_BENCH_SIZES; first = ++last) {
        while (last + 1 < TT_BENCH_SIZES && p[last + 1].choice == p[first].choice)
            last++;
        const tt_bench_method_info *method = &tt_bench_methods[p[first].choice];
        printf("For %zu", p[first].workers);
        if (last > first) printf(" to %zu", p[last].workers);
        printf(" workers, choose %s: %s\n", method->name, method->setting);
    }
}

static void print_predictions(const char *name, const tt_bench_report *r) {
    (void)name;
    printf("\nPredicted efficiency in percent, by workers, each with %.0f samples a step:\n\n",
           r->samples);
    printf("  %-15s %6s ", "method", "codec");
    for (size_t i = 0; i < TT_BENCH_SIZES; i++)
        printf(" %4zu", r->predictions[i].workers);
    for (tt_bench_method method = 0; method < TT_BENCH_METHODS; method++) {
        printf("\n  %-15s %5.1f%% ", tt_bench_methods[method].name,
               100 * r->codec_seconds[method] / r->seconds);
        for (size_t i = 0; i < TT_BENCH_SIZES; i++)
            printf(" %4.0f", 100 * r->predictions[i].costs[method].efficiency);
    }
    printf("\n\n");
    print_choices(r->predictions);
}

const bench_output plain_output = {print_step, print_ops, print_link, print_predictions};

static void begin_object(const char *event, const char *name) {
    printf("{\"event\": \"%s\", \"name\": ", event);
    print_quoted(name);
}

static void print_json_step(const char *name, const tt_bench_report *r) {
    begin_object("step", name);
    printf(", \"kernels\": \"%s\", \"threads\": %d, \"parameters\": %" PRIu64
           ", \"samples\": %g, \"seconds\": %g, \"samples_per_s\": %g}\n",
           r->kernels, r->threads, r->parameters, r->samples, r->seconds, r->samples / r->seconds);
}

static void print_json_ops(const char *name, const tt_bench_report *r) {
    for (const tt_bench_op *op = r->ops; op < r->ops + r->n_ops; op++) {
        begin_object("op", name);
        printf(", \"op\": \"%s\", \"calls\": %g, \"seconds\": %g}\n", op->label, op->calls,
               op->seconds);
    }
}

static void print_json_link(const tt_bench_link *link, const char *source) {
    printf("{\"event\": \"link\", \"source\": \"%s\", \"bytes_per_s\": %g, \"latency_s\": %g, "
           "\"core_s_per_byte\": %g}\n",
           source, link->bytes_per_s, link->latency_s, link->core_s_per_byte);
}

static void print_json_predictions(const char *name, const tt_bench_report *r) {
    for (tt_bench_method method = 0; method < TT_BENCH_METHODS; method++) {
        const char *title = tt_bench_methods[method].name;
        begin_object("codec", name);
        printf(", \"method\": \"%s\", \"seconds\": %g}\n", title, r->codec_seconds[method]);
        for (const tt_bench_prediction *p = r->predictions; p < r->predictions + TT_BENCH_SIZES;
             p++) {
            tt_bench_cost cost = p->costs[method];
            begin_object("prediction", name);
            printf(", \"method\": \"%s\", \"workers\": %zu, \"efficiency\": %g, "
                   "\"bytes_per_step\": %.0f, "
                   "\"memory_bytes\": %.0f, \"chosen\": %s}\n",
                   title, p->workers, cost.efficiency, cost.bytes, cost.memory_bytes,
                   p->choice == method ? "true" : "false");
        }
    }
}

const bench_output json_output = {print_json_step, print_json_ops, print_json_link,
                                  print_json_predictions};
