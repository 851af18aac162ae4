/* Sugiyama's steps: rows, waypoints, an order within each row, and positions. */
#include "report/picture/placement.h"

#include <math.h>

enum { ROW_GAP = 30, BOX_GAP = 24, WAYPOINT_GAP = 14, SWEEPS = 12 };

/* Each box as high as it can be. Then side branches, such as the labels, sink to their readers. */
static size_t assign_rows(tt_placement *p) {
    tt_spot *spots = p->spots.items;
    const tt_link *links = p->links.items;
    size_t n_rows = p->spots.count > 0;
    for (size_t pass = 0; pass < p->spots.count; pass++) {
        for (size_t i = 0; i < p->links.count; i++) {
            tt_spot *to = &spots[links[i].to];
            to->row = tt_max(to->row, spots[links[i].from].row + 1);
            n_rows = tt_max(n_rows, to->row + 1);
        }
    }
    for (size_t box = p->spots.count; box-- > 0;) {
        size_t lowest = SIZE_MAX, n_in = 0, n_out = 0;
        for (size_t i = 0; i < p->links.count; i++) {
            n_in += links[i].to == box;
            n_out += links[i].from == box;
            if (links[i].from == box) lowest = tt_min(lowest, spots[links[i].to].row - 1);
        }
        if (n_out && n_in <= 1 && n_in <= n_out) spots[box].row = lowest;
    }
    return n_rows;
}

/* Edges that leave one box share their waypoints, and so run as one line until they part. */
static tutti_status add_waypoints(tt_placement *p) {
    for (size_t from = 0; from < p->spots.count; from++) {
        size_t next_row = p->spots.items[from].row + 1, waypoint = p->spots.count;
        bool is_needed = false;
        for (size_t i = 0; i < p->links.count; i++) {
            tt_link *link = &p->links.items[i];
            if (link->from != from || p->spots.items[link->to].row <= next_row) continue;
            link->from = waypoint;
            is_needed = true;
        }
        if (!is_needed) continue;
        TT_TRY(TT_PUSH(&p->spots, (tt_spot){.row = next_row}));
        TT_TRY(TT_PUSH(&p->links, (tt_link){from, waypoint}));
    }
    return TUTTI_OK;
}

static double wish_of(const tt_spot *spot) {
    return spot->n_pulling > 0 ? spot->pull / spot->n_pulling : spot->x;
}

static int by_wish(const void *a, const void *b) {
    const tt_spot *left = *(tt_spot *const *)a, *right = *(tt_spot *const *)b;
    if (wish_of(left) != wish_of(right)) return wish_of(left) < wish_of(right) ? -1 : 1;
    return left < right ? -1 : left > right;
}

static double distance(const tt_spot *left, const tt_spot *right) {
    int gap = left->width && right->width ? BOX_GAP : WAYPOINT_GAP;
    return (left->width + right->width) / 2.0 + gap;
}

/* A box hardly gives way to a line. */
static double weight_of(const tt_spot *spot) {
    return spot->width ? 1 : 0.02;
}

/* Moves the spots as near to their wishes as their sizes allow. Where they collide they form a
 * pack, which moves as one to the mean of its wishes. */
static void spread_out(tt_spot *const *row, size_t count) {
    for (size_t last = 0; last < count; last++) {
        double offset = 0, sum = 0, weight = 0;
        size_t first = last;
        for (;; first--) {
            sum += weight_of(row[first]) * (wish_of(row[first]) + offset);
            weight += weight_of(row[first]);
            if (first == 0) break;
            double step = distance(row[first - 1], row[first]);
            if (row[first - 1]->x + step <= sum / weight - offset) break;
            offset += step;
        }
        row[first]->x = sum / weight - offset;
        for (size_t i = first + 1; i <= last; i++)
            row[i]->x = row[i - 1]->x + distance(row[i - 1], row[i]);
    }
}

/* Each spot of the row wishes to lie amid its neighbours above, or below. `row` is scratch. */
static void settle_row(tt_placement *p, size_t number, bool looks_up, tt_spot **row) {
    size_t count = 0;
    for (tt_spot *spot = p->spots.items; spot < p->spots.items + p->spots.count; spot++) {
        spot->pull = spot->n_pulling = 0;
        if (spot->row == number) row[count++] = spot;
    }
    for (size_t i = 0; i < p->links.count; i++) {
        tt_link link = p->links.items[i];
        tt_spot *own = &p->spots.items[looks_up ? link.to : link.from];
        const tt_spot *other = &p->spots.items[looks_up ? link.from : link.to];
        own->pull += weight_of(other) * other->x;
        own->n_pulling += weight_of(other);
    }
    qsort((void *)row, count, sizeof(tt_spot *), by_wish);
    spread_out(row, count);
}

static void stack_rows(tt_placement *p, size_t n_rows) {
    tt_spot *begin = p->spots.items, *end = begin + p->spots.count;
    double left = INFINITY, right = -INFINITY;
    for (size_t row = 0; row < n_rows; row++) {
        int top = row ? p->height + ROW_GAP : 0, height = 0;
        for (const tt_spot *spot = begin; spot < end; spot++)
            if (spot->row == row && spot->height > height) height = spot->height;
        for (tt_spot *spot = begin; spot < end; spot++) {
            if (spot->row != row) continue;
            spot->top = top;
            spot->bottom = top + height;
            left = fmin(left, spot->x - spot->width / 2.0);
            right = fmax(right, spot->x + spot->width / 2.0);
        }
        p->height = top + height;
    }
    for (tt_spot *spot = begin; spot < end; spot++)
        spot->x = round(spot->x - left);
    p->width = (int)ceil(right - left);
}

tutti_status tt_place_boxes(tt_placement *p) {
    size_t n_rows = assign_rows(p);
    if (!n_rows) return TUTTI_OK;
    TT_TRY(add_waypoints(p));
    tt_spot **row = (tt_spot **)calloc(p->spots.count + 1, sizeof(tt_spot *));
    if (!row) return TT_NO_MEMORY();
    for (size_t sweep = 0; sweep <= SWEEPS; sweep++)
        for (size_t i = 0; i < n_rows; i++)
            settle_row(p, sweep % 2 ? n_rows - 1 - i : i, sweep % 2 == 0, row);
    free((void *)row);
    stack_rows(p, n_rows);
    return TUTTI_OK;
}
