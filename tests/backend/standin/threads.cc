/* Running a kernel. Each thread of a block is a fiber, which runs until it must wait for others. A
 * warp gets as far ahead of the rest as the barriers allow, so a missing one shows. */
#include <cstdlib>
#include <ucontext.h>
#include <vector>

#include "machine.h"

/* Other fibers run inside such a call, so its caller must not count on any spare register. */
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

dim3 threadIdx, blockIdx, blockDim, gridDim;

extern "C" char __start_standin_shared[], __stop_standin_shared[];

namespace standin {
namespace {

constexpr unsigned WARP = 32, MOST_THREADS = 1024;
constexpr size_t MOST_ARGUMENT_BYTES = 4096;
constexpr size_t STACK_BYTES = (32 << 10) + 320; /* not a power of two, for the caches' sake */

/* swapcontext makes a system call each time. */
using context = void *[5];

enum class state { ready, awaits_warp, awaits_block, done };

struct fiber {
    context saved;
    bool exists;
    state now;
    int barrier; /* the line of the one that it awaits */
    unsigned n_meetings;
};

__shared__ __attribute__((used)) char so_that_the_section_exists;

context scheduler;
fiber fibers[MOST_THREADS];
uint64_t offers[2][MOST_THREADS]; /* a lane may offer again before the others have read */
kernel_call running;
bool goes_backwards;

[[noreturn]] OPAQUE void jump(context to) {
    __builtin_longjmp(to, 1);
}

OPAQUE void leave_as(state s) {
    fiber &self = fibers[threadIdx.x];
    self.now = s;
    if (!__builtin_setjmp(self.saved)) jump(scheduler);
}

void live() {
    for (;;) {
        running.function(running.closure);
        leave_as(state::done);
    }
}

OPAQUE void begin_life() {
    static ucontext_t first;
    getcontext(&first);
    first.uc_stack = {malloc(STACK_BYTES), 0, STACK_BYTES};
    makecontext(&first, live, 0);
    fibers[threadIdx.x].exists = true;
    setcontext(&first);
}

OPAQUE void resume(unsigned thread) {
    threadIdx.x = thread;
    if (__builtin_setjmp(scheduler)) return;
    if (fibers[threadIdx.x].exists) jump(fibers[threadIdx.x].saved);
    begin_life();
}

unsigned in_turn(unsigned index, unsigned count) {
    return goes_backwards ? count - 1 - index : index;
}

/* Until each of its lanes is done or awaits the block. */
void run_warp(unsigned first) {
    for (unsigned n_meeting = WARP; n_meeting > 0;) {
        STANDIN_REQUIRE(n_meeting == WARP, "only %u lanes reach a shuffle or a vote", n_meeting);
        n_meeting = 0;
        for (unsigned lane = 0; lane < WARP; lane++) {
            unsigned thread = first + in_turn(lane, WARP);
            if (fibers[thread].now != state::done) resume(thread);
            n_meeting += fibers[thread].now == state::awaits_warp;
        }
    }
}

/* Tells whether any thread is left. */
bool release_barrier() {
    const fiber *last = nullptr;
    for (const fiber *f = fibers; f < fibers + blockDim.x; f++) {
        if (f->now == state::done) continue;
        STANDIN_REQUIRE(!last || last->barrier == f->barrier,
                        "threads wait at different barriers, in the lines %d and %d", last->barrier,
                        f->barrier);
        last = f;
    }
    for (const fiber *f = fibers; last && f < fibers + blockDim.x; f++)
        STANDIN_REQUIRE(f->now != state::done, "a thread left before the barrier in line %d",
                        last->barrier);
    return last;
}

void run_block() {
    for (fiber *f = fibers; f < fibers + blockDim.x; f++)
        f->now = state::ready, f->n_meetings = 0;
    do {
        for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
            run_warp(WARP * in_turn(warp, blockDim.x / WARP));
    } while (release_barrier());
}

void run_grid(const cudaLaunchConfig_t &config, kernel_call call) {
    size_t number = ++tutti_standin_counts.kernels;
    if (number == setting("TUTTI_STANDIN_FAULT_AT", 0)) fault = cudaErrorIllegalAddress;
    if (fault) return;
    memset(__start_standin_shared, 0xFF, __stop_standin_shared - __start_standin_shared);
    running = call;
    goes_backwards = __builtin_parityll(number); /* by turns, but in no short period */
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    threadIdx = blockIdx = {0, 0, 0};
    for (unsigned block = 0; block < gridDim.x; block++) {
        blockIdx.x = in_turn(block, gridDim.x);
        run_block();
    }
}

bool is_flat(dim3 size, unsigned most) {
    return size.x > 0 && size.x <= most && size.y == 1 && size.z == 1;
}

} // namespace

void meet_block(int line) {
    fibers[threadIdx.x].barrier = line;
    leave_as(state::awaits_block);
}

const uint64_t *meet_warp(unsigned mask, uint64_t value) {
    STANDIN_REQUIRE(mask == 0xFFFFFFFF, "it knows only whole warps");
    uint64_t *all = offers[fibers[threadIdx.x].n_meetings++ % 2];
    all[threadIdx.x] = value;
    leave_as(state::awaits_warp);
    return all + threadIdx.x / WARP * WARP;
}

cudaError_t launch(const cudaLaunchConfig_t &config, kernel_call call) {
    locked here;
    STANDIN_REQUIRE(is_flat(config.gridDim, INT32_MAX) && is_flat(config.blockDim, MOST_THREADS) &&
                        config.blockDim.x % WARP == 0,
                    "a launch of %u blocks of %u threads", config.gridDim.x, config.blockDim.x);
    STANDIN_REQUIRE(call.size <= MOST_ARGUMENT_BYTES, "a kernel's arguments are too large");
    std::vector<uint64_t> words(call.size / sizeof(uint64_t) + 1);
    memcpy(words.data(), call.closure, call.size);
    return submit_launch(config.stream, [=, device = current_device()]() mutable {
        for (uint64_t word : words)
            if (call.has_clean_padding) vet_argument(word, device);
        call.closure = words.data();
        run_grid(config, call);
        return true;
    });
}

} // namespace standin
