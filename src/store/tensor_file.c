#include "store/tensor_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/file.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie");

static const char header_start[] = "{\"__metadata__\":{\"checksum\":\"";
static const char no_checksum[] = "0000000000000000";
static const char *const type_names[] = {
    [TT_FLOAT] = "F32", [TT_DOUBLE] = "F64", [TT_INT32] = "I32", [TT_UINT64] = "U64"};

enum {
    LENGTH_BYTES = 8,
    CHECKSUM_AT = LENGTH_BYTES + sizeof header_start - 1,
    CHECKSUM_DIGITS = sizeof no_checksum - 1,
    CHECKSUM_END = CHECKSUM_AT + CHECKSUM_DIGITS
};

typedef struct checksum {
    char digits[CHECKSUM_DIGITS + 1];
} checksum;

static checksum finish_checksum(const XXH3_state_t *hash) {
    checksum sum;
    snprintf(sum.digits, sizeof sum.digits, "%016" PRIx64, (uint64_t)XXH3_64bits_digest(hash));
    return sum;
}

size_t tt_sizes_count(tt_sizes sizes) {
    size_t count = 1;
    for (size_t i = 0; i < sizes.rank; i++)
        count *= sizes.of[i];
    return count;
}

typedef struct contents {
    const tt_state *const *states;
    size_t n_states;
    const tt_sizes *sizes; /* of a plain file's arrays; NULL for a file with a checksum */
} contents;

static json_t *describe_array(const tt_array *array, tt_sizes sizes, size_t offset) {
    json_t *shape = json_array();
    for (size_t i = 0; i < sizes.rank; i++) {
        if (json_array_append_new(shape, json_integer((json_int_t)sizes.of[i])) == 0) continue;
        json_decref(shape);
        return NULL;
    }
    return json_pack("{s:s, s:o, s:[II]}", "dtype", type_names[array->type], "shape", shape,
                     "data_offsets", (json_int_t)offset,
                     (json_int_t)offset + (json_int_t)tt_array_bytes(array));
}

static char *format_header(json_t *metadata, contents c) {
    json_t *header = c.sizes ? json_pack("{s:{s:s}}", "__metadata__", "format", "pt")
                             : json_pack("{s:{s:s}}", "__metadata__", "checksum", no_checksum);
    bool failed =
        metadata && json_object_update(json_object_get(header, "__metadata__"), metadata) != 0;
    size_t offset = 0;
    for (size_t s = 0; s < c.n_states; s++) {
        for (size_t i = 0; i < c.states[s]->arrays.count && !failed; i++) {
            const tt_array *array = &c.states[s]->arrays.items[i];
            tt_sizes sizes = c.sizes ? c.sizes[i] : tt_sizes_of(array->rows, array->cols);
            failed = json_object_get(header, array->name) ||
                     json_object_set_new(header, array->name, describe_array(array, sizes, offset));
            offset += tt_array_bytes(array);
        }
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

typedef struct writer {
    XXH3_state_t hash;
    tt_output output;
} writer;

static void put(void *user, const void *bytes, size_t size) {
    writer *w = user;
    XXH3_64bits_update(&w->hash, bytes, size);
    tt_output_write(&w->output, bytes, size);
}

static tutti_status write_contents(const char *path, const char *header, contents c) {
    writer w;
    XXH3_64bits_reset(&w.hash);
    TT_TRY(c.sizes ? tt_output_open(&w.output, path) : tt_output_open_own(&w.output, path));
    uint64_t padded = tt_round_up(strlen(header), LENGTH_BYTES);
    put(&w, &padded, LENGTH_BYTES);
    put(&w, header, strlen(header));
    put(&w, "        ", padded - strlen(header));
    tutti_status status = TUTTI_OK;
    for (size_t s = 0; s < c.n_states && status == TUTTI_OK; s++) {
        for (size_t i = 0; i < c.states[s]->arrays.count; i++)
            tt_array_stream(&c.states[s]->arrays.items[i], put, &w);
        status = tt_state_status(c.states[s]);
    }
    if (c.sizes) return tt_output_finish(&w.output, status);
    if (fseek(w.output.stream, CHECKSUM_AT, SEEK_SET) != 0) w.output.error = errno;
    tt_output_write(&w.output, finish_checksum(&w.hash).digits, CHECKSUM_DIGITS);
    return tt_output_finish(&w.output, status);
}

static tutti_status write_file(const char *path, json_t *metadata, contents c) {
    char *header = format_header(metadata, c);
    if (!header)
        return TT_FAIL(TUTTI_ERR_USAGE, "cannot write %s: a name is reserved or is not UTF-8",
                       path);
    tutti_status status = write_contents(path, header, c);
    free(header);
    return status;
}

tutti_status tt_tensor_file_write(const char *path, json_t *metadata, const tt_state *const *states,
                                  size_t n_states) {
    return write_file(path, metadata, (contents){states, n_states});
}

tutti_status tt_tensor_file_write_plain(const char *path, const tt_state *state,
                                        const tt_sizes *sizes) {
    return write_file(path, NULL, (contents){&state, 1, sizes ? sizes : &(tt_sizes){0}});
}

static bool has_header(const tt_tensor_file *file) {
    return file->bytes && file->bytes[LENGTH_BYTES] == '{';
}

static tutti_status not_ours(const tt_tensor_file *file) {
    return TT_FAIL(TUTTI_ERR_DATA, "%s is not a tutti model, or its start is damaged%s", file->path,
                   has_header(file)
                       ? "; a file of weights alone has no network, and serves only as "
                         "the startFrom of a training"
                       : "");
}

static tutti_status not_safetensors(const tt_tensor_file *file) {
    return TT_FAIL(TUTTI_ERR_DATA,
                   "%s is neither a tutti model nor a safetensors file; from PyTorch, write one "
                   "with safetensors.torch.save_file(module.state_dict(), PATH)",
                   file->path);
}

static tutti_status damaged(const tt_tensor_file *file, const char *cause) {
    return TT_FAIL(TUTTI_ERR_DATA, "%s is cut off or damaged: %s", file->path, cause);
}

/* Leaves it without bytes if it cannot be a safetensors file. */
static tutti_status map_file(tt_tensor_file *file, int descriptor) {
    struct stat info;
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size <= LENGTH_BYTES)
        return TUTTI_OK;
    void *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot read %s: %s", file->path, strerror(errno));
    file->bytes = bytes;
    file->size = (size_t)info.st_size;
    return TUTTI_OK;
}

static tutti_status parse_header(tt_tensor_file *file) {
    uint64_t length = 0;
    memcpy(&length, file->bytes, LENGTH_BYTES);
    if (length > file->size - LENGTH_BYTES) return damaged(file, "it ends inside its header");
    file->data_start = LENGTH_BYTES + length;
    file->header = json_loadb((const char *)file->bytes + LENGTH_BYTES, length, 0, NULL);
    return file->header ? TUTTI_OK : damaged(file, "its header is not JSON");
}

static tutti_status open_bytes(tt_tensor_file *file, const char *path) {
    *file = (tt_tensor_file){.path = path};
    if (tt_is_folder(path))
        return TT_FAIL(TUTTI_ERR_DATA,
                       "%s is a folder, and not a tutti model; name the model's own file", path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return TT_FAIL(TUTTI_ERR_DATA, "cannot open %s: %s", path, strerror(errno));
    tutti_status status = map_file(file, descriptor);
    close(descriptor);
    return status;
}

bool tt_tensor_file_is_sealed(const tt_tensor_file *file) {
    return file->size >= CHECKSUM_END &&
           memcmp(file->bytes + LENGTH_BYTES, header_start, sizeof header_start - 1) == 0;
}

tutti_status tt_tensor_file_open(tt_tensor_file *file, const char *path) {
    TT_TRY(open_bytes(file, path));
    return tt_tensor_file_is_sealed(file) ? parse_header(file) : not_ours(file);
}

tutti_status tt_tensor_file_open_plain(tt_tensor_file *file, const char *path) {
    TT_TRY(open_bytes(file, path));
    return has_header(file) ? parse_header(file) : not_safetensors(file);
}

void tt_tensor_file_close(tt_tensor_file *file) {
    if (file->bytes) munmap((void *)file->bytes, file->size);
    json_decref(file->header);
    *file = (tt_tensor_file){0};
}

tutti_status tt_tensor_file_verify(const tt_tensor_file *file) {
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    XXH3_64bits_update(&hash, file->bytes, CHECKSUM_AT);
    XXH3_64bits_update(&hash, no_checksum, CHECKSUM_DIGITS);
    XXH3_64bits_update(&hash, file->bytes + CHECKSUM_END, file->size - CHECKSUM_END);
    if (memcmp(finish_checksum(&hash).digits, file->bytes + CHECKSUM_AT, CHECKSUM_DIGITS) == 0)
        return TUTTI_OK;
    return damaged(file, "its checksum does not match");
}

const char *tt_tensor_file_metadata(const tt_tensor_file *file, const char *key) {
    const char *value =
        json_string_value(json_object_get(json_object_get(file->header, "__metadata__"), key));
    return value ? value : "";
}

bool tt_tensor_file_has(const tt_tensor_file *file, const char *name) {
    return json_object_get(file->header, name) != NULL;
}

static bool find_type(const char *name, tt_type *type) {
    for (*type = 0; *type < TT_COUNT(type_names); ++*type)
        if (strcmp(name, type_names[*type]) == 0) return true;
    return false;
}

tt_stored tt_tensor_file_find(const tt_tensor_file *file, const char *name) {
    const char *type_name = NULL;
    json_int_t begin = 0, end = 0;
    tt_type type = TT_FLOAT;
    bool is_sound = json_unpack(json_object_get(file->header, name), "{s:s, s:[II]}", "dtype",
                                &type_name, "data_offsets", &begin, &end) == 0 &&
                    find_type(type_name, &type) && 0 <= begin && begin <= end &&
                    (size_t)end <= file->size - file->data_start &&
                    (size_t)(end - begin) % tt_type_size(type) == 0;
    if (!is_sound) return (tt_stored){0};
    return (tt_stored){file->bytes + file->data_start + begin,
                       (size_t)(end - begin) / tt_type_size(type), type};
}

double tt_stored_at(tt_stored stored, size_t index) {
    double wide = 0;
    float narrow = 0;
    if (stored.type == TT_DOUBLE) memcpy(&wide, stored.bytes + index * sizeof wide, sizeof wide);
    if (stored.type == TT_FLOAT)
        memcpy(&narrow, stored.bytes + index * sizeof narrow, sizeof narrow);
    return stored.type == TT_DOUBLE ? wide : narrow;
}

tutti_status tt_tensor_file_read(const tt_tensor_file *file, const tt_array *array) {
    tt_stored stored = tt_tensor_file_find(file, array->name);
    if (!stored.bytes || stored.count != array->rows * array->cols ||
        (!array->device && stored.type != array->type))
        return TT_FAIL(TUTTI_ERR_DATA, "%s holds no tensor '%s' of %zu x %zu values", file->path,
                       array->name, array->rows, array->cols);
    tt_array_set(array, stored.bytes, stored.type);
    return TUTTI_OK;
}
