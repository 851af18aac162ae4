#include "comm/centre.h"

#include <stdlib.h>
#include <string.h>

#include "base/denormals.h"

size_t tt_centre_bytes(const tt_centre *centre, size_t count) {
    return count * (centre->type == TT_COMM_FLOAT ? sizeof(float) : sizeof(double));
}

tutti_status tt_centre_init(tt_centre *centre, size_t count, tt_comm_type type,
                            const tutti_job_info *job) {
    tt_range mine = tt_share(count, (size_t)job->rank, (size_t)job->workers);
    *centre = (tt_centre){count, type, mine};
    centre->stripe = calloc(tt_max(1, mine.end - mine.begin), tt_centre_bytes(centre, 1));
    centre->unsent = calloc((size_t)job->workers, sizeof *centre->unsent);
    return centre->stripe && centre->unsent ? TUTTI_OK : TT_NO_MEMORY();
}

void tt_centre_free(tt_centre *centre) {
    free(centre->stripe);
    free(centre->unsent);
    *centre = (tt_centre){0};
}

void tt_centre_load(tt_centre *centre, const void *values) {
    memcpy(centre->stripe, (const char *)values + tt_centre_bytes(centre, centre->mine.begin),
           tt_centre_bytes(centre, centre->mine.end - centre->mine.begin));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type. */
#define DEFINE_TRADE(name, real)                                                                   \
    static void name(tt_trade trade, size_t n, real *c, real *answer) {                            \
        const real *x = trade.values, rate = (real)trade.rate;                                     \
        if (trade.kind == TT_TRADE_ADD) {                                                          \
            _Pragma("omp simd") for (size_t i = 0; i < n; i++) answer[i] = c[i] += x[i];           \
            return;                                                                                \
        }                                                                                          \
        _Pragma("omp simd") for (size_t i = 0; i < n; i++) {                                       \
            real move = rate * (x[i] - c[i]);                                                      \
            c[i] += move;                                                                          \
            answer[i] = x[i] - move;                                                               \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_TRADE(trade_floats, float)
DEFINE_TRADE(trade_doubles, double)

void tt_centre_serve(tt_centre *centre, tt_trade trade, tt_range part, void *answer) {
    void *values =
        (char *)centre->stripe + tt_centre_bytes(centre, part.begin - centre->mine.begin);
    size_t count = part.end - part.begin;
    if (trade.kind == TT_TRADE_FETCH) {
        memcpy(answer, values, tt_centre_bytes(centre, count));
    } else if (centre->type == TT_COMM_DOUBLE) {
        trade_doubles(trade, count, values, answer);
    } else {
        uint64_t mode = tt_float_mode();
        tt_set_float_mode(mode | TT_FLUSH_DENORMALS);
        trade_floats(trade, count, values, answer);
        tt_set_float_mode(mode);
    }
}

void tt_centre_serve_self(tt_centre *centre, tt_trade trade, tt_range part) {
    trade.values = (char *)trade.values + tt_centre_bytes(centre, part.begin);
    tt_centre_serve(centre, trade, part, trade.values);
}
