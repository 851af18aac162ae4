#include "comm/desk.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_PER_PEER = (TT_CHANNEL_LANES - TT_CHANNEL_DESK) / 2, PACKETS_PER_LINE = 4 };

/* Heads a request. An empty request hangs up, and an empty answer turns a request down. */
typedef struct request {
    uint64_t centre, count; /* its id and its size */
    tt_range part;
    uint32_t type, kind;
    double rate;
} request;

/* One direction of a line: a packet goes out for each that comes in. */
typedef struct side {
    char *out, *in;
    tt_transfer send, receive;
    bool is_expecting, has_hung_up;
} side;

typedef struct tt_line {
    int peer, request_channel, answer_channel;
    side client, server;
} tt_line;

static size_t packet_size(const tt_desk *desk) {
    return sizeof(request) + desk->lanes->capacity;
}

static bool is_busy(const side *s) {
    return s->send.pending || s->receive.pending;
}

static void expect(tt_desk *desk, const tt_line *line, side *s) {
    int channel = s == &line->client ? line->answer_channel : line->request_channel;
    tt_link_receive(desk->lanes->link, line->peer, channel, s->in, packet_size(desk), &s->receive);
    s->is_expecting = true;
}

static void send_packet(tt_desk *desk, const tt_line *line, side *s, size_t size) {
    int channel = s == &line->client ? line->request_channel : line->answer_channel;
    tt_link_send(desk->lanes->link, line->peer, channel, s->out, size, &s->send);
    desk->lanes->bytes_sent[TT_FOR_MODELS] += size;
}

/* Each starts with its own neighbour, so that no worker is everyone's first. */
static void open_line(tt_desk *desk, size_t index) {
    const tt_link *link = desk->lanes->link;
    size_t size = packet_size(desk);
    char *packets = desk->packets + index * PACKETS_PER_LINE * size;
    int channel = TT_CHANNEL_DESK + 2 * (int)(index % LINES_PER_PEER);
    tt_line *line = &desk->lines[index];
    *line = (tt_line){(link->rank + 1 + (int)(index / LINES_PER_PEER)) % link->workers, channel,
                      channel + 1, .client = {packets, packets + size},
                      .server = {packets + 2 * size, packets + 3 * size}};
    expect(desk, line, &line->server);
}

tutti_status tt_desk_init(tt_desk *desk, tt_lanes *lanes) {
    size_t n_lines = LINES_PER_PEER * (size_t)(lanes->link->workers - 1);
    desk->lanes = lanes;
    pthread_mutex_init(&desk->lock, NULL);
    if (n_lines == 0) return TUTTI_OK;
    desk->lines = calloc(n_lines, sizeof *desk->lines);
    desk->packets = calloc(n_lines * PACKETS_PER_LINE, packet_size(desk));
    if (!desk->lines || !desk->packets) return TT_NO_MEMORY();
    while (desk->n_lines < n_lines)
        open_line(desk, desk->n_lines++);
    return TUTTI_OK;
}

void tt_desk_free(tt_desk *desk) {
    if (desk->lanes) pthread_mutex_destroy(&desk->lock);
    free(desk->lines);
    free(desk->packets);
}

static tt_centre *find(tt_centre *centres, const request *asked) {
    while (centres && centres->id != asked->centre)
        centres = centres->next;
    bool fits = centres && centres->count == asked->count && centres->type == asked->type;
    return fits ? centres : NULL;
}

static size_t part_bytes(const tt_centre *centre, tt_range part) {
    return tt_centre_bytes(centre, part.end - part.begin);
}

/* Serves the line's request from one of `centres`, if it has come. */
static bool answer(tt_desk *desk, tt_line *line, tt_centre *centres) {
    side *server = &line->server;
    if (is_busy(server) || server->has_hung_up) return false;
    server->has_hung_up = server->receive.size == 0;
    if (server->has_hung_up) return true;
    request asked;
    memcpy(&asked, server->in, sizeof asked);
    tt_centre *centre = find(centres, &asked);
    tt_trade trade = {asked.kind, asked.rate, server->in + sizeof asked};
    if (centre) tt_centre_serve(centre, trade, asked.part, server->out);
    expect(desk, line, server);
    send_packet(desk, line, server, centre ? part_bytes(centre, asked.part) : 0);
    return true;
}

static tutti_status take_answer(tt_desk *desk, tt_line *line) {
    side *client = &line->client;
    request asked;
    memcpy(&asked, client->out, sizeof asked);
    client->is_expecting = false;
    tt_centre *centre = find(desk->centres, &asked);
    if (!centre) return TUTTI_OK;
    if (client->receive.size != part_bytes(centre, asked.part))
        return TT_FAIL(TUTTI_ERR_WORKERS,
                       "the workers disagree: worker %d wants a central model of %zu values, which "
                       "worker %d does not serve; check that all have the same config",
                       desk->lanes->link->rank, centre->count, line->peer);
    memcpy((char *)centre->trade.values + tt_centre_bytes(centre, asked.part.begin), client->in,
           client->receive.size);
    centre->due -= asked.part.end - asked.part.begin;
    return TUTTI_OK;
}

/* Cuts as much off the front of `rest` as a packet holds. */
static tt_range cut_part(const tt_desk *desk, const tt_centre *centre, tt_range *rest) {
    size_t most = desk->lanes->capacity / tt_centre_bytes(centre, 1);
    tt_range part = {rest->begin, tt_min(rest->end, rest->begin + most)};
    rest->begin = part.end;
    return part;
}

static bool ask(tt_desk *desk, tt_line *line) {
    tt_centre *centre = desk->centres;
    while (centre && centre->unsent[line->peer].begin == centre->unsent[line->peer].end)
        centre = centre->next;
    if (!centre) return false;
    const tt_trade *trade = &centre->trade;
    tt_range part = cut_part(desk, centre, &centre->unsent[line->peer]);
    request asked = {centre->id, centre->count, part, centre->type, trade->kind, trade->rate};
    size_t size = trade->kind == TT_TRADE_FETCH ? 0 : part_bytes(centre, part);
    memcpy(line->client.out, &asked, sizeof asked);
    memcpy(line->client.out + sizeof asked,
           (const char *)trade->values + tt_centre_bytes(centre, part.begin), size);
    expect(desk, line, &line->client);
    send_packet(desk, line, &line->client, sizeof asked + size);
    return true;
}

static tutti_status advance_line(tt_desk *desk, tt_line *line, bool *moved) {
    if (answer(desk, line, desk->centres)) *moved = true;
    if (is_busy(&line->client)) return TUTTI_OK;
    if (line->client.is_expecting) {
        *moved = true;
        TT_TRY(take_answer(desk, line));
    }
    if (ask(desk, line)) *moved = true;
    return TUTTI_OK;
}

tutti_status tt_desk_advance(tt_desk *desk, bool *moved) {
    tutti_status status = TUTTI_OK;
    pthread_mutex_lock(&desk->lock);
    for (size_t i = 0; i < desk->n_lines && status == TUTTI_OK; i++)
        status = advance_line(desk, &desk->lines[i], moved);
    pthread_mutex_unlock(&desk->lock);
    return status;
}

bool tt_desk_drain(tt_desk *desk) {
    bool drained = true;
    for (size_t i = 0; i < desk->n_lines; i++) {
        tt_line *line = &desk->lines[i];
        answer(desk, line, NULL);
        if (!is_busy(&line->client) && !line->client.has_hung_up) {
            send_packet(desk, line, &line->client, 0);
            line->client.has_hung_up = true;
        }
        if (is_busy(&line->client) || !line->server.has_hung_up) drained = false;
    }
    return drained;
}

void tt_desk_add(tt_desk *desk, tt_centre *centre) {
    pthread_mutex_lock(&desk->lock);
    centre->id = desk->n_opened++;
    centre->next = desk->centres;
    desk->centres = centre;
    desk->n_centres++;
    pthread_mutex_unlock(&desk->lock);
}

void tt_desk_remove(tt_desk *desk, tt_centre *centre) {
    pthread_mutex_lock(&desk->lock);
    for (tt_centre **place = &desk->centres; *place; place = &(*place)->next) {
        if (*place != centre) continue;
        *place = centre->next;
        desk->n_centres--;
        break;
    }
    pthread_mutex_unlock(&desk->lock);
}

void tt_desk_post(tt_desk *desk, tt_centre *centre, tt_trade trade) {
    size_t workers = (size_t)desk->lanes->link->workers;
    pthread_mutex_lock(&desk->lock);
    centre->trade = trade;
    for (size_t worker = 0; worker < workers; worker++)
        centre->unsent[worker] = tt_share(centre->count, worker, workers);
    centre->due = centre->count - (centre->mine.end - centre->mine.begin);
    pthread_mutex_unlock(&desk->lock);
}

/* A part at a time, so that the thread can serve others in between. */
void tt_desk_serve_self(tt_desk *desk, tt_centre *centre) {
    for (tt_range rest = centre->mine; rest.begin < rest.end;) {
        pthread_mutex_lock(&desk->lock);
        tt_centre_serve_self(centre, centre->trade, cut_part(desk, centre, &rest));
        pthread_mutex_unlock(&desk->lock);
    }
}
