#include "data/formats/ctf_parser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

tutti_status tt_ctf_parser_open(tt_ctf_parser *p, const tt_source *source) {
    *p = (tt_ctf_parser){source, calloc(source->n_fields, sizeof(tt_ctf_stream))};
    if (!p->streams) return TT_NO_MEMORY();
    for (size_t i = 0; i < source->n_fields; i++)
        p->streams[i].name = ((const tt_ctf *)source->state)->names[i];
    return TUTTI_OK;
}

void tt_ctf_parser_close(tt_ctf_parser *p) {
    free(p->streams);
    tt_text_free(&p->copy);
    free(p->sample.items);
}

void tt_ctf_reset_lengths(tt_ctf_parser *p) {
    for (size_t i = 0; i < p->source->n_fields; i++)
        p->streams[i].length = 0;
}

static tutti_status append_sample(const char *name, const tt_ctf_sample *sample, bool is_sparse,
                                  tt_frames *frames) {
    for (size_t i = 0; i < sample->count; i++) {
        tt_nonzero item = {(uint32_t)sample->items[i].index, (float)sample->items[i].value};
        if (!isfinite(item.value))
            return TT_FAIL(TUTTI_ERR_DATA, "stream '%s': %g is too large for a 32-bit float", name,
                           sample->items[i].value);
        TT_TRY(is_sparse ? TT_PUSH(&frames->nonzeros, item)
                         : TT_PUSH(&frames->cells, (tt_cell){item.value}));
    }
    if (!is_sparse) return TUTTI_OK;
    if (frames->nonzeros.count > UINT32_MAX)
        return TT_FAIL(TUTTI_ERR_UNSUPPORTED, "stream '%s' has over 2^32 values in a chunk", name);
    return TT_PUSH(&frames->cells, (tt_cell){.index = (uint32_t)frames->nonzeros.count});
}

/* Two streams may read the same field, so each parses a copy. */
static tutti_status take_field(tt_ctf_parser *p, const char *name, const char *values,
                               tt_frames *fields, size_t *at_fault) {
    const tt_source *source = p->source;
    for (size_t i = 0; i < source->n_fields; i++) {
        if (strcmp(p->streams[i].name, name) != 0) continue;
        if (p->streams[i].is_on_line)
            return TT_FAIL(TUTTI_ERR_DATA, "stream '%s' has two samples on one line", name);
        p->streams[i].is_on_line = true;
        tt_text_clear(&p->copy);
        tt_text_append(&p->copy, values, strlen(values));
        TT_TRY(tt_text_status(&p->copy));
        const tt_field *field = &source->fields[i];
        tutti_status status = tt_ctf_parse_sample(name, p->copy.bytes, field, &p->sample);
        if (status != TUTTI_OK) *at_fault = i;
        TT_TRY(status);
        TT_TRY(append_sample(name, &p->sample, field->kind == TT_FIELD_SPARSE, &fields[i]));
    }
    return TUTTI_OK;
}

static tutti_status take_fields(tt_ctf_parser *p, tt_ctf_line *line, tt_frames *fields,
                                size_t *at_fault) {
    const tt_source *source = p->source;
    char *name = NULL, *values = NULL;
    while (tt_ctf_next_field(line, &name, &values))
        TT_TRY(take_field(p, name, values, fields, at_fault));
    for (size_t i = 0; i < source->n_fields; i++)
        if (p->streams[i].is_on_line) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_DATA,
                   "expected a field '|%s', but found '|%.60s'; names are case-sensitive, and an "
                   "alias gives a stream another",
                   p->streams[0].name, name ? name : "");
}

tutti_status tt_ctf_take_samples(tt_ctf_parser *p, tt_ctf_line *line, tt_frames *fields,
                                 size_t *at_fault) {
    const tt_source *source = p->source;
    tt_ctf_stream *streams = p->streams;
    for (size_t i = 0; i < source->n_fields; i++) {
        streams[i].n_cells = fields[i].cells.count;
        streams[i].n_nonzeros = fields[i].nonzeros.count;
        streams[i].is_on_line = false;
    }
    tutti_status status = take_fields(p, line, fields, at_fault);
    for (size_t i = 0; i < source->n_fields; i++) {
        streams[i].length += status == TUTTI_OK && streams[i].is_on_line;
        if (status == TUTTI_OK) continue;
        fields[i].cells.count = streams[i].n_cells;
        fields[i].nonzeros.count = streams[i].n_nonzeros;
    }
    return status;
}

void tt_ctf_cover_last_frame(tt_field *field, const tt_frames *frames) {
    if (field->kind != TT_FIELD_SPARSE || frames->cells.count == 0) return;
    tt_range range = tt_frame_nonzeros(frames, frames->cells.count - 1);
    size_t count = range.end - range.begin;
    field->most_nonzeros = tt_max(field->most_nonzeros, count);
    field->is_one_hot &= count == 1 && frames->nonzeros.items[range.begin].value == 1;
}
