/* Draws the boxes and their links. Text has the colour of its surroundings and fills are
 * translucent, so one drawing suits light and dark pages. All numbers are whole, which no locale
 * can spoil. */
#include <string.h>

#include "base/unicode.h"
#include "report/markup.h"
#include "report/picture.h"
#include "report/picture/caption.h"
#include "report/picture/placement.h"

enum { MARGIN = 12, PADDING = 12, LINE = 17, COLUMN_GAP = 20, LOOP = 22, ARROW = 7 };
enum { LEAST_WIDTH = 130, MOST_WIDTH = 330, TITLE_SIZE = 13, TEXT_SIZE = 11 };

static const char *const colours[] = {
    [TT_BOX_PLAIN] = "#8b949e",     [TT_BOX_INPUT] = "#2da44e",     [TT_BOX_WEIGHTS] = "#3b82f6",
    [TT_BOX_RECURRENT] = "#a371f7", [TT_BOX_ATTENTION] = "#14a8b5", [TT_BOX_SCORE] = "#e8793a"};
#define LINK_COLOUR "#8b949e"

/* In hundredths of the font's size, and on the wide side: the reader's font is not known. */
static int character_width(const char *at) {
    if ((unsigned char)*at >= 0xE3) return 110;
    if (strchr("mwMW@%", *at)) return 95;
    if (strchr(" ,.:;'|!ijlftr/", *at)) return 37;
    return *at >= 'A' && *at <= 'Z' ? 72 : 62;
}

static int text_width(const char *text, int size) {
    enum { PLENTY = 100000 };
    int sum = 0;
    for (; *text && sum < PLENTY; text += tt_character_length(text))
        sum += character_width(text);
    return sum * (size == TITLE_SIZE ? size + 1 : size) / 100; /* a title is bold */
}

/* A name keeps its end, which tells it from its neighbours, and a list its start. */
static void append_fitted(tt_text *svg, const char *text, int size, int room) {
    tt_text part = {0};
    if (text_width(text, size) <= room) {
        tt_text_format(&part, "%s", text);
    } else if (size == TITLE_SIZE) {
        while (*text && text_width(text, size) > room - size)
            text += tt_character_length(text);
        tt_text_format(&part, "…%s", text);
    } else {
        for (; *text && text_width(tt_text_string(&part), size) < room - 2 * size;
             text += tt_character_length(text))
            tt_text_append(&part, text, tt_character_length(text));
        tt_text_format(&part, "…");
    }
    tt_append_escaped(svg, tt_text_string(&part));
    svg->out_of_memory |= part.out_of_memory;
    tt_text_free(&part);
}

/* A line of a box has text at its two ends. */
typedef struct line {
    const char *left, *right;
    int size;
} line;

static size_t lines_of(const tt_caption *caption, line lines[3]) {
    bool says_its_role = strcmp(caption->title, caption->roles) == 0;
    lines[0] = (line){caption->title, says_its_role ? "" : caption->roles, TITLE_SIZE};
    lines[1] = (line){caption->work, caption->shape, TEXT_SIZE};
    lines[2] = (line){caption->tensors, caption->count, TEXT_SIZE};
    if (!*caption->work) lines[1] = (line){caption->shape, "", TEXT_SIZE};
    return *caption->tensors ? 3 : 2;
}

static int right_width(line l) {
    int width = *l.right ? text_width(l.right, TEXT_SIZE) + COLUMN_GAP : 0;
    return width < MOST_WIDTH * 2 / 3 ? width : MOST_WIDTH * 2 / 3;
}

/* Loops take room beside their box, and as much on the other side, to keep it in the middle. */
static int loop_room(const tt_caption *caption) {
    return caption->looks_back || caption->looks_ahead ? LOOP : 0;
}

static tt_spot measure(const tt_caption *caption) {
    line lines[3];
    size_t n_lines = lines_of(caption, lines);
    int width = LEAST_WIDTH;
    for (size_t i = 0; i < n_lines; i++) {
        int wanted = text_width(lines[i].left, lines[i].size) + right_width(lines[i]) + 2 * PADDING;
        if (wanted > width) width = wanted < MOST_WIDTH ? wanted : MOST_WIDTH;
    }
    return (tt_spot){width + width % 2 + 2 * loop_room(caption), (int)n_lines * LINE + PADDING + 2};
}

static void draw_line(tt_text *svg, line l, int width, int y) {
    tt_text_format(svg, "<text x=\"%d\" y=\"%d\" ", PADDING, y);
    if (l.size == TITLE_SIZE)
        tt_text_format(svg, "font-size=\"%d\" font-weight=\"600\">", TITLE_SIZE);
    else
        tt_text_format(svg, "opacity=\".72\">");
    append_fitted(svg, l.left, l.size, width - 2 * PADDING - right_width(l));
    tt_text_format(svg, "</text>");
    if (!*l.right) return;
    tt_text_format(svg, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\"%s>", width - PADDING, y,
                   l.size == TITLE_SIZE ? " font-style=\"italic\"" : "");
    append_fitted(svg, l.right, TEXT_SIZE, right_width(l) - COLUMN_GAP);
    tt_text_format(svg, "</text>");
}

/* An arrow out of the box's side and back in. `outwards` is 1 on the right and -1 on the left. */
static void draw_loop(tt_text *svg, int x, int y, int outwards, const char *colour) {
    int reach = outwards * (LOOP + 2), head = outwards * ARROW;
    tt_text_format(svg,
                   "<g class=\"loop\"><path d=\"M%d %dc%d 4 %d -28 %d -24\" fill=\"none\" "
                   "stroke=\"%s\" stroke-width=\"1.5\"/><path d=\"M%d %dl%d -4v8z\" fill=\"%s\"/>"
                   "</g>",
                   x, y + 12, reach, reach, head - outwards, colour, x, y - 12, head, colour);
}

static void draw_tooltip(tt_text *svg, const line *lines, size_t n_lines) {
    tt_text_format(svg, "<title>");
    for (size_t i = 0; i < n_lines; i++) {
        tt_text_format(svg, "%s", i ? "\n" : "");
        tt_append_escaped(svg, lines[i].left);
        tt_text_format(svg, "%s", *lines[i].right ? ": " : "");
        tt_append_escaped(svg, lines[i].right);
    }
    tt_text_format(svg, "</title>");
}

static void draw_box(tt_text *svg, const tt_caption *caption, const tt_spot *spot) {
    const char *colour = colours[caption->kind];
    int width = spot->width - 2 * loop_room(caption);
    line lines[3];
    size_t n_lines = lines_of(caption, lines);
    tt_text_format(svg, "<g class=\"layer\" transform=\"translate(%d %d)\">",
                   (int)spot->x - width / 2, spot->top);
    draw_tooltip(svg, lines, n_lines);
    tt_text_format(svg,
                   "<rect width=\"%d\" height=\"%d\" rx=\"8\" fill=\"%s\" fill-opacity=\".12\" "
                   "stroke=\"%s\" stroke-width=\"%s\"/>",
                   width, spot->height, colour, colour, *caption->roles ? "2" : "1");
    if (caption->looks_back) draw_loop(svg, width, spot->height / 2, 1, colour);
    if (caption->looks_ahead) draw_loop(svg, 0, spot->height / 2, -1, colour);
    for (size_t i = 0; i < n_lines; i++)
        draw_line(svg, lines[i], width, 3 + (int)(i + 1) * LINE);
    tt_text_format(svg, "</g>\n");
}

/* Where a link meets `spot`: several lie side by side, in the order of their other ends. */
static int port(const tt_placement *p, tt_link link, bool is_entry) {
    enum { SPACING = 22 };
    const tt_spot *spots = p->spots.items, *spot = &spots[is_entry ? link.to : link.from];
    double far = spots[is_entry ? link.from : link.to].x;
    int count = 0, place = 0;
    for (const tt_link *other = p->links.items; other < p->links.items + p->links.count; other++) {
        if (&spots[is_entry ? other->to : other->from] != spot) continue;
        count++;
        place += spots[is_entry ? other->from : other->to].x < far;
    }
    int room = spot->width / 2, spacing = count * SPACING > room ? room / (count | 1) : SPACING;
    return (int)spot->x + (2 * place - count + 1) * spacing / 2;
}

static void draw_link(tt_text *svg, const tt_placement *p, tt_link link) {
    const tt_spot *from = &p->spots.items[link.from], *to = &p->spots.items[link.to];
    int start = port(p, link, false), end = port(p, link, true);
    int stop = to->top - (to->width ? ARROW : 0), middle = (from->bottom + stop) / 2;
    tt_text_format(svg,
                   "<path d=\"M%d %dV%dC%d %d %d %d %d %d\" fill=\"none\" stroke=\"" LINK_COLOUR
                   "\" stroke-width=\"1.3\"/>",
                   start, from->top + from->height, from->bottom, start, middle + 4, end,
                   middle - 4, end, stop);
    if (to->width)
        tt_text_format(svg, "<path d=\"M%d %dl-4 -%dh8z\" fill=\"" LINK_COLOUR "\"/>\n", end,
                       to->top, ARROW);
}

/* The style applies only where the picture is a document of its own. */
static void draw(tt_text *svg, const tt_placement *p, const tt_caption *captions, size_t n_boxes) {
    int width = p->width + 2 * MARGIN, height = p->height + 2 * MARGIN;
    tt_text_format(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"network\" role=\"img\" "
        "aria-label=\"The network's layers\" width=\"%d\" height=\"%d\" viewBox=\"%d %d %d %d\" "
        "fill=\"currentColor\" font-size=\"%d\" "
        "font-family=\"system-ui, 'Segoe UI', Helvetica, Arial, sans-serif\">\n"
        "<style>svg:root{color:#1f2328;background:#fff}@media(prefers-color-scheme:dark){"
        "svg:root{color:#e6edf3;background:#0d1117}}</style>\n",
        width, height, -MARGIN, -MARGIN, width, height, TEXT_SIZE);
    for (size_t i = 0; i < p->links.count; i++)
        draw_link(svg, p, p->links.items[i]);
    for (size_t i = 0; i < n_boxes; i++)
        draw_box(svg, &captions[i], &p->spots.items[i]);
    tt_text_format(svg, "</svg>\n");
}

static tutti_status add_link(tt_placement *p, tt_link link) {
    for (size_t i = 0; i < p->links.count; i++)
        if (p->links.items[i].from == link.from && p->links.items[i].to == link.to) return TUTTI_OK;
    return link.from == link.to ? TUTTI_OK : TT_PUSH(&p->links, link);
}

static tutti_status compose(const tutti_graph *graph, tt_arena *arena, tt_placement *p,
                            tt_text *svg) {
    tt_grouping grouping;
    TT_TRY(tt_group_nodes(graph, arena, &grouping));
    tt_caption *captions = TT_ARENA_NEW(arena, tt_caption, grouping.n_boxes + 1);
    if (!captions) return TT_NO_MEMORY();
    for (size_t box = 0; box < grouping.n_boxes; box++) {
        TT_TRY(tt_caption_box(graph, &grouping, box, arena, &captions[box]));
        TT_TRY(TT_PUSH(&p->spots, measure(&captions[box])));
    }
    for (tutti_node node = 0; node < tt_graph_size(graph); node++) {
        for (size_t i = 0; i < TT_MAX_INPUTS; i++) {
            tutti_node from = tt_flows_from(graph, tt_graph_node(graph, node), i);
            if (from != TUTTI_NO_NODE)
                TT_TRY(add_link(p, (tt_link){grouping.box_of[from], grouping.box_of[node]}));
        }
    }
    TT_TRY(tt_place_boxes(p));
    draw(svg, p, captions, grouping.n_boxes);
    return tt_text_status(svg);
}

tutti_status tt_graph_to_svg(const tutti_graph *graph, tt_text *svg) {
    tt_arena arena = {0};
    tt_placement placement = {0};
    tutti_status status = compose(graph, &arena, &placement, svg);
    free(placement.spots.items);
    free(placement.links.items);
    tt_arena_free(&arena);
    return status;
}
