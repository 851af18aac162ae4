/* Model and checkpoint files. The input is a `header` and its `tensors`, or a whole `model`. The
 * checksum is put right first, or no change would ever get past it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "fuzz.h"
#include "tutti/model.h"

enum { CHECKSUM_AT = 8 + sizeof "{\"__metadata__\":{\"checksum\":\"" - 1, DIGITS = 16 };

static void seal(uint8_t *bytes, size_t size) {
    if (size < CHECKSUM_AT + DIGITS) return;
    char digits[DIGITS + 1];
    memset(bytes + CHECKSUM_AT, '0', DIGITS);
    snprintf(digits, sizeof digits, "%016llx", (unsigned long long)XXH3_64bits(bytes, size));
    memcpy(bytes + CHECKSUM_AT, digits, DIGITS);
}

static void write_sealed(const fuzz_bytes *parts, size_t n_parts) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *joined = open_memstream(&bytes, &size);
    for (size_t i = 0; i < n_parts; i++)
        if (parts[i].bytes) fwrite(parts[i].bytes, 1, parts[i].size, joined);
    fclose(joined);
    seal((uint8_t *)bytes, size);
    fuzz_write("model", (fuzz_bytes){(uint8_t *)bytes, size});
    free(bytes);
}

tutti_status fuzz_run(void) {
    fuzz_bytes whole = fuzz_file("model"), header = fuzz_file("header");
    uint64_t length = header.size;
    const fuzz_bytes parts[] = {{(uint8_t *)&length, sizeof length}, header, fuzz_file("tensors")};
    write_sealed(whole.bytes ? &whole : parts, whole.bytes ? 1 : TT_COUNT(parts));

    tutti_model *model = NULL;
    tutti_status status = tutti_model_load("model", &(tutti_model_options){0}, &model);
    if (status == TUTTI_OK) status = tutti_model_describe(model, &(tutti_model_info){0});
    tutti_model_destroy(model);
    return status;
}
