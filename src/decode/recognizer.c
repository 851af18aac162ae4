#include "decode/recognizer.h"

#include <stdlib.h>
#include <string.h>

#include "decode/ctc.h"
#include "decode/errors.h"
#include "train/arrays/inference.h"

enum { LEXICON_BEAM = 16, SEQ2SEQ_BEAM = 8, WIDEST_BEAM = 100000, LEAST_MAX_TOKENS = 10 };

static const char usual_end[] = "</s>";

/* Such a list has no stream to say more, so its own tokens tell the unit and the end. */
static tutti_status read_tokens(tt_classes *tokens, const char *path, size_t n_classes) {
    tokens->are_tokens = true;
    TT_TRY(tt_classes_read(tokens, (tutti_path){path}));
    if (tokens->names.count > n_classes)
        return TT_FAIL(TUTTI_ERR_DATA, "%s lists %zu tokens, but the network has only %zu outputs",
                       path, tokens->names.count, n_classes);
    if (tt_table_find(&tokens->by_name, TT_SPACE_TOKEN) != TT_ABSENT)
        tokens->unit = TUTTI_TOKEN_CHARACTERS;
    if (tt_table_find(&tokens->by_name, usual_end) != TT_ABSENT) tokens->end_token = usual_end;
    return TUTTI_OK;
}

static tutti_status name_classes(tt_recognizer *r, const tutti_model *model, const char *path,
                                 tt_notifier notifier) {
    const tutti_tokens *known =
        r->plan.labels == TUTTI_NO_NODE
            ? NULL
            : tt_token_lists_find(&model->token_lists,
                                  tt_graph_node(model->graph, r->plan.labels)->name);
    size_t n_classes = r->search.alphabet.size;
    if (known && path)
        return TT_FAIL(TUTTI_ERR_USAGE, "the model has its own list of tokens; leave %s out", path);
    if (known) TT_TRY(tt_classes_adopt(&r->tokens, *known));
    if (path) TT_TRY(read_tokens(&r->tokens, path, n_classes));
    if (!known && !path) {
        r->tokens.path = "the model";
        tt_note(notifier, "The model has no names for its classes, so their numbers stand in; "
                          "--tokens can give a list.");
    }
    while (r->tokens.names.count < n_classes) {
        char number[24];
        snprintf(number, sizeof number, "%zu", r->tokens.names.count);
        TT_TRY(tt_classes_add(&r->tokens, number, NULL));
    }
    return TUTTI_OK;
}

static tutti_status refuse_misplaced(tt_decoding kind, const tutti_decode_options *options) {
    if (options->beam > WIDEST_BEAM)
        return TT_FAIL(TUTTI_ERR_USAGE, "a beam is at most %d wide", WIDEST_BEAM);
    if (options->beam && kind == TT_DECODE_CLASSES)
        return TT_FAIL(TUTTI_ERR_USAGE, "the model is a classifier, which has no use for a beam");
    if (options->max_tokens && kind != TT_DECODE_SEQ2SEQ)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "only a sequence-to-sequence model takes a limit on its tokens");
    return TUTTI_OK;
}

static tutti_status choose_search(tt_recognizer *r, const tutti_decode_options *options) {
    tt_search *search = &r->search;
    search->beam = options->beam;
    if (r->plan.kind == TT_DECODE_CLASSES) {
        r->search_frames = tt_classify;
    } else if (r->plan.kind == TT_DECODE_CTC) {
        search->alphabet.reserved = r->plan.blank;
        r->search_frames = options->words || options->beam > 1 ? tt_ctc_beam : tt_ctc_greedy;
        if (!search->beam) search->beam = LEXICON_BEAM;
    } else {
        const char *end = r->tokens.end_token;
        search->alphabet.reserved = end ? tt_table_find(&r->tokens.by_name, end) : TT_ABSENT;
        if (search->alphabet.reserved >= search->alphabet.size)
            return TT_FAIL(TUTTI_ERR_USAGE,
                           "the model has no end token, so nothing would end its search; train it "
                           "with endToken = \"%s\", or if it has no list of tokens, give one that "
                           "holds %s",
                           usual_end, usual_end);
        if (!search->beam) search->beam = SEQ2SEQ_BEAM;
    }
    return TUTTI_OK;
}

static tutti_status open_networks(tt_recognizer *r, tutti_model *model) {
    if (r->search_frames)
        return tt_inference_create(model, &(tutti_inference_options){&r->plan.logits, 1},
                                   &r->network);
    tt_halves *h = &r->halves;
    TT_TRY(tt_halves_cut(h, model, &r->plan));
    TT_TRY(tt_inference_create(
        model, &(tutti_inference_options){h->encoded.items, h->encoded.count}, &r->network));
    return tt_inference_create(h->decoder, &(tutti_inference_options){&h->logits, 1}, &r->decoder);
}

tutti_status tt_recognizer_open(tt_recognizer *r, tutti_model *model,
                                const tutti_decode_options *options, tt_notifier notifier) {
    *r = (tt_recognizer){.max_tokens = options->max_tokens, .threads = model->device->threads};
    TT_TRY(tt_decode_plan_for(model->graph, &r->plan));
    TT_TRY(refuse_misplaced(r->plan.kind, options));
    r->input = tt_graph_node(model->graph, r->plan.features);
    r->search = (tt_search){{tt_graph_node(model->graph, r->plan.logits)->shape.dim, TT_ABSENT},
                            &r->lexicon};
    TT_TRY(name_classes(r, model, options->tokens, notifier));
    TT_TRY(choose_search(r, options));
    TT_TRY(options->words ? tt_lexicon_read(&r->lexicon, options->words, &r->tokens,
                                            r->search.alphabet, notifier)
                          : tt_lexicon_allow_all(&r->lexicon, r->search.alphabet));
    return open_networks(r, model);
}

void tt_recognizer_close(tt_recognizer *r) {
    tt_inference_destroy(r->network);
    tt_inference_destroy(r->decoder);
    tt_halves_free(&r->halves);
    tt_lexicon_free(&r->lexicon);
    tt_classes_free(&r->tokens);
}

static tutti_status search_one(const tt_recognizer *r, const tutti_array *values,
                               tt_recognition *u) {
    if (r->search_frames)
        return r->search_frames(&r->search, (tt_logits){values, tt_rows_of_item(values, u->item)},
                                &u->best);
    size_t limit = r->max_tokens ? r->max_tokens : LEAST_MAX_TOKENS + u->n_frames / 2;
    return tt_seq2seq_beam(&r->search,
                           &(tt_encoded){&r->halves, r->decoder, values, u->item, limit}, &u->best);
}

static void search_if_present(const tt_recognizer *r, const tutti_array *values,
                              tt_recognition *u) {
    if (u->n_frames) tt_failure_capture(&u->failure, search_one(r, values, u));
}

/* A decoder has its own threads. */
static void search_all(const tt_recognizer *r, const tutti_array *values,
                       tt_recognition *utterances, size_t n) {
    if (r->decoder) {
        for (size_t i = 0; i < n; i++)
            search_if_present(r, values, &utterances[i]);
        return;
    }
#pragma omp parallel for num_threads(r->threads) schedule(dynamic)
    for (size_t i = 0; i < n; i++)
        search_if_present(r, values, &utterances[i]);
}

tutti_status tt_recognize(tt_recognizer *r, const float *rows, tt_recognition *utterances,
                          size_t n_utterances) {
    size_t *lengths = calloc(n_utterances, sizeof *lengths);
    if (!lengths) return TT_NO_MEMORY();
    tutti_array features = {r->input->name, rows, 0, r->input->shape.dim, TUTTI_FLOAT32, lengths};
    for (tt_recognition *u = utterances; u < utterances + n_utterances; u++) {
        if (u->n_frames == 0) continue;
        u->item = features.n_sequences++;
        features.n_rows += lengths[u->item] = u->n_frames;
    }
    const tutti_array *values = NULL;
    tutti_status status = TUTTI_OK;
    if (features.n_rows)
        status = tt_inference_run(r->network, &(tutti_batch){&features, 1}, &values);
    if (values) search_all(r, values, utterances, n_utterances);
    free(lengths);
    return status;
}

tutti_status tt_recognizer_write(const tt_recognizer *r, const tt_hypothesis *hypothesis,
                                 tt_text *text) {
    const tt_classes *tokens = &r->tokens;
    tt_text spelled = {0};
    for (size_t i = 0; i < hypothesis->tokens.count; i++) {
        const char *name = tokens->names.items[hypothesis->tokens.items[i]];
        if (tokens->end_token && strcmp(name, tokens->end_token) == 0) continue;
        if (tokens->unit == TUTTI_TOKEN_WORDS)
            tt_text_format(&spelled, "%s ", name);
        else
            tt_text_format(&spelled, "%s", strcmp(name, TT_SPACE_TOKEN) == 0 ? " " : name);
    }
    tutti_status status = tt_text_status(&spelled);
    tt_append_words(text, tt_text_string(&spelled));
    tt_text_free(&spelled);
    return status == TUTTI_OK ? tt_text_status(text) : status;
}
