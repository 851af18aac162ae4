#include "backend/cuda/tables.cuh"

#include <cstring>
#include <map>
#include <vector>

#include "backend/cuda/transfers.cuh"

namespace tt {
namespace {

constexpr size_t MOST_TABLES = 4096, LEAST_CAPACITY = 1024;

struct mirror {
    std::vector<char> values; /* what the device has, once the queue gets there */
    void *on_device;
    size_t capacity;
};

} // namespace

struct table_cache : std::map<std::pair<role, uintptr_t>, mirror> {};

const void *table_bytes(gpu &g, role r, uintptr_t owner, const void *values, size_t bytes) {
    if (bytes == 0) return nullptr;
    mirror &m = (*g.tables)[{r, owner}];
    if (bytes <= m.values.size() && memcmp(m.values.data(), values, bytes) == 0) return m.on_device;
    if (bytes > m.capacity) {
        retire(g, m.on_device);
        m.capacity = tt_max(LEAST_CAPACITY, 2 * bytes);
        m.on_device = allocate(g, m.capacity, "a minibatch's layout");
    }
    m.values.assign(static_cast<const char *>(values), static_cast<const char *>(values) + bytes);
    upload_bytes(g, m.on_device, values, bytes);
    return m.on_device;
}

static void drop_tables(gpu &g) {
    for (auto &known : *g.tables)
        check(g, cudaFree(known.second.on_device), "free memory");
    g.tables->clear();
}

void trim_tables(gpu &g) {
    if (g.tables->size() > MOST_TABLES) drop_tables(g);
}

void open_tables(gpu &g) {
    g.tables = new table_cache();
}

void close_tables(gpu &g) {
    if (g.tables) drop_tables(g);
    delete g.tables;
}

} // namespace tt
