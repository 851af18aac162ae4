#include "backend/cpu/cpu.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "backend/host.h"
#include "base/array.h"
#include "base/denormals.h"

/* In elements of a map. Less work takes less time than waking the other threads. */
enum { LEAST_WORK_FOR_A_TEAM = 16 * 1024 };
enum { SCRATCH_ALIGNMENT = 16 }; /* floats in a cache line */

typedef struct scratch {
    float *memory;
    size_t floats; /* of each part */
} scratch;

typedef struct cpu_device {
    tt_device device;
    const tt_kernels *kernels;
    scratch own, shared; /* a part for each thread, and one for all */
} cpu_device;

typedef void task_function(const cpu_device *cpu, const void *task, tt_team team);

static void run_as_member(const cpu_device *cpu, task_function *function, const void *task,
                          size_t index, size_t size, tt_barrier *barrier) {
    uint64_t mode = tt_float_mode();
    tt_set_float_mode(mode | TT_FLUSH_DENORMALS);
    float *own = cpu->own.memory + index * cpu->own.floats;
    function(cpu, task, (tt_team){index, size, own, cpu->own.floats, cpu->shared.memory, barrier});
    tt_set_float_mode(mode);
}

static void run_on_team(const tt_device *device, task_function *function, const void *task,
                        size_t work) {
    const cpu_device *cpu = (const cpu_device *)device;
    if (device->threads == 1 || work < LEAST_WORK_FOR_A_TEAM) {
        run_as_member(cpu, function, task, 0, 1, NULL);
        return;
    }
    tt_barrier barrier = {0};
#pragma omp parallel num_threads(device->threads)
    run_as_member(cpu, function, task, (size_t)omp_get_thread_num(), (size_t)omp_get_num_threads(),
                  &barrier);
}

typedef struct instr_list {
    const tt_instr *first, *end;
    const tt_frame *frame;
} instr_list;

static size_t work_of(const cpu_device *cpu, const tt_instr *instr, const tt_frame *frame) {
    tt_kernel_cost *work = cpu->kernels->instructions[instr->opcode].work;
    if (work) return work(instr, frame);
    tt_view out = tt_resolve(frame, instr->out), a = tt_resolve(frame, instr->a);
    return tt_max(out.rows * out.cols, a.rows * a.cols);
}

/* The first thread does the small instructions alone, with no barrier between them. */
static void run_list(const cpu_device *cpu, const void *task, tt_team team) {
    const instr_list *list = task;
    tt_team alone = team;
    alone.size = 1;
    bool was_shared = false;
    for (const tt_instr *instr = list->first; instr < list->end; instr++) {
        bool is_shared = team.size > 1 && work_of(cpu, instr, list->frame) >= LEAST_WORK_FOR_A_TEAM;
        if (instr > list->first && (is_shared || was_shared))
            tt_barrier_wait(team.barrier, team.size);
        if (is_shared || team.index == 0)
            cpu->kernels->instructions[instr->opcode].run(instr, list->frame,
                                                          is_shared ? team : alone);
        was_shared = is_shared;
    }
}

static void run(tt_device *device, const tt_instr *instrs, size_t count, const tt_frame *frame) {
    size_t most_work = 0;
    for (size_t i = 0; device->threads > 1 && i < count; i++)
        most_work = tt_max(most_work, work_of((cpu_device *)device, &instrs[i], frame));
    run_on_team(device, run_list, &(instr_list){instrs, instrs + count, frame}, most_work);
}

/* A long sum is cut into parts by its length alone, so that any team adds in the same order. */
enum { MOST_PARTS = 256, LEAST_PART = 4096 };

typedef double part_function(const tt_kernels *kernels, const void *terms, tt_range part);

typedef struct sum_task {
    part_function *function;
    const void *terms;
    size_t count, part_size;
    double *sums; /* one for each part */
} sum_task;

static void run_sum(const cpu_device *cpu, const void *task, tt_team team) {
    const sum_task *t = task;
    tt_range mine = tt_share(tt_divide_up(t->count, t->part_size), team.index, team.size);
    for (size_t i = mine.begin; i < mine.end; i++) {
        tt_range part = {i * t->part_size, tt_min((i + 1) * t->part_size, t->count)};
        t->sums[i] = t->function(cpu->kernels, t->terms, part);
    }
}

static double sum_on_team(const tt_device *device, part_function *function, const void *terms,
                          size_t count) {
    double sums[MOST_PARTS] = {0}, total = 0;
    size_t part_size = tt_round_up(count / MOST_PARTS + 1, LEAST_PART);
    run_on_team(device, run_sum, &(sum_task){function, terms, count, part_size, sums}, count);
    for (size_t i = 0; i < tt_divide_up(count, part_size); i++)
        total += sums[i];
    return total;
}

static double multipliers_of_part(const tt_kernels *kernels, const void *update, tt_range part) {
    return kernels->sum_of_multipliers(update, part);
}

typedef struct update_task {
    const tt_update *update;
    atomic_bool *is_finite;
} update_task;

static void run_update(const cpu_device *cpu, const void *task, tt_team team) {
    const update_task *t = task;
    if (!cpu->kernels->update(t->update, team)) *t->is_finite = false;
}

static bool update(tt_device *device, const tt_update *task) {
    atomic_bool is_finite = true;
    tt_update u = tt_update_clipped(task);
    if (u.averages)
        u.rate /= sum_on_team(device, multipliers_of_part, &u, u.on.count) / (double)u.on.count;
    run_on_team(device, run_update, &(update_task){&u, &is_finite}, u.on.count);
    return is_finite;
}

static void run_blend(const cpu_device *cpu, const void *task, tt_team team) {
    cpu->kernels->blend(task, team);
}

static void blend(tt_device *device, const tt_blend *task) {
    run_on_team(device, run_blend, task, task->count);
}

static double squares_of_part(const tt_kernels *kernels, const void *values, tt_range part) {
    return kernels->sum_of_squares((const float *)values + part.begin, part.end - part.begin);
}

static double sum_of_squares(tt_device *device, const void *values, size_t count) {
    return sum_on_team(device, squares_of_part, values, count);
}

static tutti_status grow(const tt_device *device, scratch *s, size_t parts, size_t floats) {
    if (floats <= s->floats) return TUTTI_OK;
    floats = tt_round_up(s->memory ? floats + floats / 4 : floats, SCRATCH_ALIGNMENT);
    float *larger = tt_host_alloc(device, parts * floats);
    if (!larger) return TT_NO_MEMORY();
    free(s->memory);
    *s = (scratch){larger, floats};
    return TUTTI_OK;
}

static tutti_status reserve(tt_device *device, const tt_instr *instrs, size_t count,
                            const tt_frame *frame) {
    cpu_device *cpu = (cpu_device *)device;
    size_t threads = (size_t)device->threads, own = 0, shared = 0;
    for (size_t i = 0; i < count; i++) {
        const tt_instr *instr = &instrs[i];
        if (instr->opcode >= TT_DEVICE_OPCODES) continue;
        const tt_kernel_info *k = &cpu->kernels->instructions[instr->opcode];
        if (k->scratch_floats) own = tt_max(own, k->scratch_floats(instr, frame));
        if (k->shared_floats) shared = tt_max(shared, k->shared_floats(instr, frame, threads));
    }
    TT_TRY(grow(device, &cpu->own, threads, own));
    return grow(device, &cpu->shared, 1, shared);
}

static void run_encode(const cpu_device *cpu, const void *task, tt_team team) {
    cpu->kernels->encode[((const tt_encode *)task)->code.format](task, team);
}

static size_t encode(tt_device *device, const tt_encode *task) {
    tt_view values = task->values;
    run_on_team(device, run_encode, task, values.rows * values.cols);
    if (task->code.format == TT_FORMAT_QUANTA)
        return tt_quanta_shorten(task->scratch, values.cols, task->message);
    return tt_message_size(task->code, values.rows, values.cols);
}

static void run_decode(const cpu_device *cpu, const void *task, tt_team team) {
    cpu->kernels->decode[((const tt_decode *)task)->code.format](task, team);
}

static void decode(tt_device *device, const tt_decode *task) {
    run_on_team(device, run_decode, task, task->out.rows * task->out.cols);
}

static void run_low_rank(const cpu_device *cpu, const void *task, tt_team team) {
    cpu->kernels->low_rank(task, team);
}

static void low_rank(tt_device *device, const tt_low_rank *task) {
    run_on_team(device, run_low_rank, task, task->x.rows * task->x.cols);
}

static void close_cpu(tt_device *device) {
    free(((cpu_device *)device)->own.memory);
    free(((cpu_device *)device)->shared.memory);
    free(device);
}

static const tt_backend backend = {
    .close = close_cpu,
    .alloc = tt_host_alloc,
    .release = tt_host_release,
    .upload = tt_host_upload,
    .download = tt_host_download,
    .reserve = reserve,
    .run = run,
    .update = update,
    .blend = blend,
    .sum_of_squares = sum_of_squares,
    .encode = encode,
    .decode = decode,
    .low_rank = low_rank,
    .orthonormalize = tt_host_orthonormalize,
};

tutti_status tt_cpu_open(const tt_kernels *kernels, int threads, tt_device **device) {
    *device = NULL;
    cpu_device *cpu = malloc(sizeof *cpu);
    if (!cpu) return TT_NO_MEMORY();
    *cpu = (cpu_device){{&backend, kernels->name, TT_FLOAT, threads, kernels->has_bf16()}, kernels};
    if (grow(&cpu->device, &cpu->own, (size_t)threads, kernels->least_scratch_floats) != TUTTI_OK) {
        free(cpu);
        return TT_NO_MEMORY();
    }
    *device = &cpu->device;
    return TUTTI_OK;
}
