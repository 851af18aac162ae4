#include "base/build_id.h"

#include <link.h>
#include <stdbool.h>

#include "base/random.h"

static const char version[] = TUTTI_VERSION;

static uint64_t mix(uint64_t id, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        id = tt_random(id, (unsigned char)bytes[i]);
    return id;
}

static const char *start_of(const struct dl_phdr_info *object, size_t segment) {
    return (const char *)(object->dlpi_addr + object->dlpi_phdr[segment].p_vaddr);
}

static bool holds_this_code(const struct dl_phdr_info *object) {
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD &&
            (uintptr_t)version - (uintptr_t)start_of(object, i) < object->dlpi_phdr[i].p_memsz)
            return true;
    return false;
}

/* The build id is one of the object's notes, and the others are as constant. */
static int mix_notes(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    uint64_t *id = user;
    if (!holds_this_code(object)) return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_NOTE)
            *id = mix(*id, start_of(object, i), object->dlpi_phdr[i].p_filesz);
    return 1;
}

uint64_t tt_build_id(void) {
    uint64_t id = mix(0, version, sizeof version);
    dl_iterate_phdr(mix_notes, &id);
    return id;
}
