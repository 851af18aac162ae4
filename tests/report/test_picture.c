#include <stdio.h>

#include "report/picture.h"
#include "report/picture/grouping.h"
#include "report/picture/placement.h"
#include "support/network.h"
#include "support/support.h"

static size_t count(const char *text, const char *part) {
    size_t found = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        found++;
    return found;
}

/* Destroys the graph. */
static tt_text drawn(tutti_graph *graph) {
    tt_text svg = {0};
    assert_ok(tt_graph_to_svg(graph, &svg));
    tt_graph_destroy(graph);
    return svg;
}

static void layers_get_a_box_each(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = input(graph, "features", 40);
    tutti_lstm_options lstm = {"net.lstm", 128, .direction = TUTTI_BOTH_WAYS};
    assert_ok(tt_layer_tdnn(graph, x, &(tutti_tdnn_options){"net.tdnn", 64, 5, .stride = 3}, &x));
    assert_ok(tt_layer_lstm(graph, x, &lstm, &x));
    assert_ok(tt_layer_attention(graph, x, x, &(tutti_attention_options){"net.attend"}, &x));
    dense(graph, dense(graph, x, 20, "relu"), 10, NULL);
    tt_text svg = drawn(graph);
    assert_int_equal(count(svg.bytes, "class=\"layer\""), 6);
    assert_int_equal(count(svg.bytes, "class=\"loop\""), 2);
    assert_contains(svg.bytes, "net.tdnn\nTDNN: time/3 × 64\nW 64×200, b 64: 12.9 k<");
    assert_contains(svg.bytes, "net.lstm\nLSTM, both ways: time/3 × 256\neach way W 512×64, b 512, "
                               "H 512×128: 198 k<");
    assert_contains(svg.bytes, "<title>dense · relu\ntime/3 × 20\n");
    tt_text_free(&svg);
}

static void a_loop_of_single_ops_is_one_box(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    tutti_node x = dense(graph, input(graph, "x", 4), 4, NULL);
    tutti_node h = apply(graph, "placeholder", x, x);
    tutti_node back =
        apply(graph, "times", parameter(graph, 4, 4), apply(graph, "past_value", h, h));
    assert_ok(tt_graph_bind(graph, h, apply(graph, "tanh", apply(graph, "plus", x, back), x)));
    assert_ok(tt_graph_rename(graph, h, "rnn.state.h"));
    assert_ok(tt_graph_rename(graph, back, "rnn.gate.back"));
    tt_text svg = drawn(graph);
    assert_contains(svg.bytes, "<title>rnn\nloop");
    assert_int_equal(count(svg.bytes, "class=\"layer\""), 2);
    assert_int_equal(count(svg.bytes, "class=\"loop\""), 1);
    assert_contains(svg.bytes, ": 36</title>");
    tt_text_free(&svg);
}

static void names_stay_text(void **state) {
    (void)state;
    tutti_graph *graph = new_graph();
    input(graph, "<script>\"&\x01\xFF\xED\xA0\x80é", 2);
    tt_text dot = {0};
    assert_ok(tt_graph_to_dot(graph, &dot));
    assert_contains(dot.bytes, "\"<script>\\\"&amp;\uFFFD\uFFFD\uFFFD\uFFFD\uFFFDé\\ninput");
    tt_text svg = drawn(graph);
    assert_null(strstr(svg.bytes, "<script"));
    assert_contains(svg.bytes, "&lt;script&gt;&quot;&amp;\uFFFD\uFFFD\uFFFD\uFFFD\uFFFDé");
    tt_text_free(&svg);
    tt_text_free(&dot);
}

static void big_networks_are_drawn_by_blocks(void **state) {
    (void)state;
    for (int is_named = 0; is_named < 2; is_named++) {
        tutti_graph *graph = new_graph();
        tutti_node x = input(graph, "x", 2);
        for (int i = 0; i < 120; i++) {
            char name[40];
            snprintf(name, sizeof name, "block%d.layer%d", i / 10, i % 10);
            assert_ok(
                tt_layer_tdnn(graph, x, &(tutti_tdnn_options){is_named ? name : NULL, 2}, &x));
        }
        tt_text svg = drawn(graph);
        assert_in_range(count(svg.bytes, "class=\"layer\""), 13, is_named ? 13 : TT_MOST_BOXES);
        tt_text_free(&svg);
    }
}

static void an_empty_graph_is_an_empty_picture(void **state) {
    (void)state;
    tt_text svg = drawn(new_graph());
    assert_contains(svg.bytes, "width=\"24\" height=\"24\"");
    tt_text_free(&svg);
}

static void nothing_overlaps_and_links_go_down_one_row(void **state) {
    (void)state;
    tt_placement p = {0};
    for (size_t i = 0; i < 30; i++) {
        assert_ok(TT_PUSH(&p.spots, (tt_spot){(int)(100 + i * 37 % 200), 50}));
        for (size_t from = 0; from < i; from++)
            if ((from * 7 + i * 3) % 11 == 0) assert_ok(TT_PUSH(&p.links, (tt_link){from, i}));
    }
    assert_ok(tt_place_boxes(&p));
    assert_true(p.spots.count > 30);
    for (const tt_link *link = p.links.items; link < p.links.items + p.links.count; link++)
        assert_int_equal(p.spots.items[link->from].row + 1, p.spots.items[link->to].row);
    for (const tt_spot *a = p.spots.items; a < p.spots.items + p.spots.count; a++) {
        assert_true(a->x >= a->width / 2.0 - 1 && a->x + a->width / 2.0 <= p.width + 1);
        for (const tt_spot *b = p.spots.items; b < a; b++)
            assert_true(a->row != b->row || fabs(a->x - b->x) > (a->width + b->width) / 2.0);
    }
    free(p.spots.items);
    free(p.links.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_get_a_box_each),
        cmocka_unit_test(a_loop_of_single_ops_is_one_box),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(big_networks_are_drawn_by_blocks),
        cmocka_unit_test(an_empty_graph_is_an_empty_picture),
        cmocka_unit_test(nothing_overlaps_and_links_go_down_one_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
