/* A fuzz target is targets/NAME.c, which defines fuzz_run, and its cases in targets/NAME.py.
 *
 * An input is a few files in one, each after a line "==> name <==" as `head` prints them. They are
 * unpacked into an empty working directory, so a target reads them through the doors that users
 * do. A refusal is as good as success. A crash, a leak, a hang or a huge allocation is a finding,
 * and so is a refusal without a message. */
#ifndef TUTTI_TESTS_FUZZ_H
#define TUTTI_TESTS_FUZZ_H

#include "base/array.h"
#include "base/error.h"
#include "tutti/reader.h"

tutti_status fuzz_run(void);

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

typedef struct fuzz_bytes {
    const uint8_t *bytes;
    size_t size;
} fuzz_bytes;

/* One of the input's files; NULL bytes if there is none of that name. */
fuzz_bytes fuzz_file(const char *name);
void fuzz_write(const char *name, fuzz_bytes contents);

/* Visits every record of the file, as `tutti dump` does. */
tutti_status fuzz_inspect(const char *path);
/* Opens a reader and reads a pass, strictly and then with errors allowed. The status is that of
 * the strict one. */
tutti_status fuzz_read(tutti_reader_options options);
/* Builds the network that a line of config describes, in which $Given$ is 2. */
tutti_status fuzz_network(const char *builder);

#define FUZZ_FILE(name) .files = &(tutti_path){name}, .n_files = 1
#define FUZZ_STREAMS(array) .streams = (array), .n_streams = TT_COUNT(array)

#endif
