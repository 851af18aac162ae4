#include "store/transfer/source.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "graph/op.h"

tutti_status tt_weight_file_open(tt_weight_file *source, const char *path) {
    *source = (tt_weight_file){0};
    tt_tensor_file *file = &source->file;
    TT_TRY(tt_tensor_file_open_plain(file, path));
    if (!tt_tensor_file_is_sealed(file)) return TUTTI_OK;
    tt_tensor_file_close(file);
    TT_TRY(tt_model_file_open(path, file, &source->graph));
    return tt_model_file_inputs(file, &source->front_ends, &source->token_lists);
}

void tt_weight_file_close(tt_weight_file *source) {
    tt_tensor_file_close(&source->file);
    tt_graph_destroy(source->graph);
    tt_front_ends_free(&source->front_ends);
    tt_token_lists_free(&source->token_lists);
}

bool tt_weight_file_offers(const tt_weight_file *source, const char *name) {
    if (!source->graph)
        return strcmp(name, "__metadata__") != 0 && !strstr(name, "num_batches_tracked");
    tutti_node number = tt_graph_find(source->graph, name);
    if (number == TUTTI_NO_NODE) return false;
    const tt_node *node = tt_graph_node(source->graph, number);
    if (node->op->kind != TT_OP_STATISTIC) return tt_is_stored(node);
    return tt_model_label_of(&source->file).history.has_statistics;
}

const char *tt_weight_file_find(const tt_weight_file *source, const char *name) {
    json_t *header = source->file.header;
    void *at = json_object_iter_at(header, name);
    if (!at) at = json_object_iter(header);
    while (at && strcasecmp(json_object_iter_key(at), name) != 0)
        at = json_object_iter_next(header, at);
    return at && tt_weight_file_offers(source, name) ? json_object_iter_key(at) : NULL;
}

static double from_f64(const unsigned char *bytes) {
    return tt_stored_at((tt_stored){bytes, 1, TT_DOUBLE}, 0);
}

static double from_f32(const unsigned char *bytes) {
    return tt_stored_at((tt_stored){bytes, 1, TT_FLOAT}, 0);
}

static double from_bf16(const unsigned char *bytes) {
    return from_f32((const unsigned char[]){0, 0, bytes[0], bytes[1]});
}

/* A sign, 5 bits of exponent, and 10 of fraction. */
static double from_f16(const unsigned char *bytes) {
    int exponent = bytes[1] >> 2 & 31, fraction = (bytes[1] & 3) << 8 | bytes[0];
    if (exponent == 31) return NAN;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bytes[1] & 0x80 ? -size : size;
}

static const struct {
    const char *name;
    size_t size;
    double (*decode)(const unsigned char *value);
} types[] = {
    {"F32", 4, from_f32}, {"F64", 8, from_f64}, {"F16", 2, from_f16}, {"BF16", 2, from_bf16}};

/* False unless the shape has just so many values. */
static bool read_sizes(json_t *shape, size_t count, tt_sizes *sizes) {
    *sizes = (tt_sizes){json_array_size(shape)};
    if (!json_is_array(shape) || sizes->rank > TT_COUNT(sizes->of)) return false;
    for (size_t i = 0; i < sizes->rank; i++) {
        json_int_t size = json_integer_value(json_array_get(shape, i));
        if (size <= 0 || count % (size_t)size) return false;
        sizes->of[i] = (size_t)size;
        count /= (size_t)size;
    }
    return count == 1;
}

tutti_status tt_weight_file_get(const tt_weight_file *source, const char *name,
                                tt_weights *weights) {
    const tt_tensor_file *file = &source->file;
    const char *type = "";
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    bool is_sound = json_unpack(json_object_get(file->header, name), "{s:s, s:o, s:[II]}", "dtype",
                                &type, "shape", &shape, "data_offsets", &begin, &end) == 0 &&
                    0 <= begin && begin <= end && (size_t)end <= file->size - file->data_start;
    size_t i = 0;
    while (i < TT_COUNT(types) && strcmp(types[i].name, type) != 0)
        i++;
    if (is_sound && i == TT_COUNT(types))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s: '%s' is of type %.20s, but weights must be F32, F64, F16 or BF16",
                       file->path, name, type);
    if (!is_sound || (size_t)(end - begin) % types[i].size ||
        !read_sizes(shape, (size_t)(end - begin) / types[i].size, &weights->sizes))
        return TT_FAIL(TUTTI_ERR_DATA, "%s is cut off or damaged: it lacks the values of '%s'",
                       file->path, name);
    *weights = (tt_weights){file->bytes + file->data_start + begin, weights->sizes, types[i].size,
                            types[i].decode};
    return TUTTI_OK;
}
