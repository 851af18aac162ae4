/* Each worker tries for a GPU by itself. Then all see all the outcomes, and draw one conclusion. */
#include "train/choice.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "backend/gpu.h"
#include "backend/self_test.h"
#include "base/number.h"
#include "base/text.h"

enum { MOST_LISTED = 8 };

typedef enum wish { ANY_DEVICE, THE_CPU, ANY_GPU, ONE_GPU } wish;

typedef struct outcome {
    wish wish;
    int number;
    tutti_status status; /* of its try */
    bool sees_gpus;
    char text[512]; /* the GPU's title, or why the worker has none */
} outcome;

/* Its GPU should work, but does not. */
static bool is_broken(const outcome *o) {
    return o->status == TUTTI_ERR_SYSTEM || o->status == TUTTI_ERR_MEMORY;
}

static tutti_status read_wish(const char *name, outcome *mine) {
    static const char *const words[] = {
        [ANY_DEVICE] = "auto", [THE_CPU] = "cpu", [ANY_GPU] = "gpu"};
    for (mine->wish = 0; mine->wish < TT_COUNT(words); mine->wish++)
        if (strcasecmp(name ? name : "auto", words[mine->wish]) == 0) return TUTTI_OK;
    uint64_t number = 0;
    if (!tt_parse_unsigned(name, &number) || number > INT_MAX)
        return TT_FAIL(TUTTI_ERR_USAGE, "'%s' is no device; give auto, cpu, gpu or a GPU's number",
                       name);
    mine->number = (int)number;
    return TUTTI_OK;
}

static bool is_excluded(const tutti_device_options *options, int number) {
    for (size_t i = 0; i < options->n_excluded; i++)
        if (options->excluded[i] == number) return true;
    return false;
}

/* The workers of a host take its GPUs in turn, and begin again if there are too few. */
static tutti_status deal(const tutti_device_options *options, int n_gpus, int place, int *number) {
    int n_free = 0;
    for (int i = 0; i < n_gpus; i++)
        n_free += !is_excluded(options, i);
    if (n_free == 0) return TT_FAIL(TUTTI_ERR_USAGE, "every GPU is excluded");
    place %= n_free;
    for (*number = 0; is_excluded(options, *number) || place-- > 0;)
        ++*number;
    return TUTTI_OK;
}

static tutti_status check_precision(const tutti_device_options *options) {
    return tt_gpu_check_type(options->precision == TUTTI_PRECISION_DOUBLE ? TT_DOUBLE : TT_FLOAT);
}

static tutti_status test(outcome *mine) {
    tt_device *device = NULL;
    TT_TRY(tt_gpu_open(mine->number, &device));
    snprintf(mine->text, sizeof mine->text, "%s", device->title);
    tutti_status status = tt_self_test(device);
    tt_device_close(device);
    if (status == TUTTI_OK) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "%s fails its self-test: %s", mine->text, tt_error_message());
}

static tutti_status try_for_gpu(const tutti_device_options *options, int place, outcome *mine) {
    if (mine->wish == THE_CPU) return TT_FAIL(TUTTI_ERR_USAGE, "it was asked to use the CPU");
    if (mine->wish != ANY_DEVICE) TT_TRY(check_precision(options));
    int n_gpus = 0;
    TT_TRY(tt_gpu_count(&n_gpus));
    mine->sees_gpus = true;
    TT_TRY(check_precision(options));
    const char *isa = getenv("TUTTI_ISA");
    if (mine->wish == ANY_DEVICE && isa && *isa)
        return TT_FAIL(TUTTI_ERR_USAGE, "TUTTI_ISA asks for the CPU's kernels");
    if (mine->wish != ONE_GPU) TT_TRY(deal(options, n_gpus, place, &mine->number));
    if (is_excluded(options, mine->number))
        return TT_FAIL(TUTTI_ERR_USAGE, "GPU %d is excluded", mine->number);
    return test(mine);
}

/* One whose GPU is broken comes first, since that is what the user must hear of. -1 if none. */
static int find_without_gpu(const outcome *all, int workers) {
    int found = -1;
    for (int i = workers; i-- > 0;)
        if (all[i].status != TUTTI_OK &&
            (found < 0 || is_broken(&all[i]) || !is_broken(&all[found])))
            found = i;
    return found;
}

static void announce_gpus(const outcome *all, int workers, tt_notifier notifier) {
    tt_text text = {0};
    for (int i = 0; i < workers && i < MOST_LISTED; i++) {
        tt_text_format(&text, "%s%s", i ? ", " : "", all[i].text);
        if (workers > 1) tt_text_format(&text, " on worker %d", i);
    }
    tt_note(notifier, "Using %s%s.", tt_text_string(&text),
            workers > MOST_LISTED ? ", and so on" : "");
    tt_text_free(&text);
}

static tutti_status conclude(const outcome *all, int workers, bool is_quiet, tt_notifier notifier) {
    int without = find_without_gpu(all, workers);
    if (without < 0) {
        announce_gpus(all, workers, notifier);
        return TUTTI_OK;
    }
    const outcome *cause = &all[without];
    bool is_needed = false, is_wanted = false, is_wasted = is_broken(cause);
    bool is_common = true;
    for (const outcome *o = all; o < all + workers; o++) {
        is_needed |= o->wish >= ANY_GPU;
        is_wanted |= o->wish != THE_CPU;
        is_wasted |= o->status == TUTTI_OK;
        is_common &= strcmp(o->text, cause->text) == 0;
        is_quiet &= !o->sees_gpus;
    }
    char where[32] = "";
    if (!is_common) snprintf(where, sizeof where, "on worker %d, ", without);
    if (is_needed)
        return TT_FAIL(cause->status, "a GPU was asked for, but %s%s", where, cause->text);
    if (is_wasted)
        tt_warn(notifier, "using the CPU, since %s%s", where, cause->text);
    else if (is_wanted && !is_quiet)
        tt_note(notifier, "Using the CPU, since %s%s.", where, cause->text);
    return TUTTI_OK;
}

tutti_status tt_choose_device(tutti_job *job, const tutti_device_options *options,
                              tutti_device *device) {
    TT_ACTIVITY(job, "choosing a device");
    outcome mine = {0};
    TT_TRY(read_wish(options->name, &mine));
    mine.status = try_for_gpu(options, tt_comm_place_on_host(job->comm), &mine);
    if (mine.status != TUTTI_OK) snprintf(mine.text, sizeof mine.text, "%s", tt_error_message());

    int workers = tt_job_workers(job);
    outcome *all = calloc((size_t)workers, sizeof *all);
    if (!all) return TT_NO_MEMORY();
    tutti_status status = tt_comm_gather(job->comm, TT_FOR_SETUP, &mine, sizeof mine, all);
    if (status == TUTTI_OK) status = conclude(all, workers, !options->name, tt_job_notifier(job));
    bool all_have_gpus = status == TUTTI_OK && find_without_gpu(all, workers) < 0;
    *device = (tutti_device){all_have_gpus, all_have_gpus ? mine.number : 0};
    free(all);
    return status;
}
