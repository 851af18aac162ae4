/* NCCL among processes, through files in a folder of TMPDIR. Every call is "in progress" at first,
 * and a sum reaches its stream only when the caller has asked often enough. As on one host, the
 * end of a communicator waits for all its ranks. */
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "machine.h"
#include "nccl.h"

using namespace standin;
namespace fs = std::filesystem;

namespace {

/* It outlives the communicator, as queued sums may. */
struct membership {
    fs::path folder;
    int rank, n_ranks;
    bool is_aborted;

    fs::path file(size_t round, int of) const {
        return folder / (std::to_string(round) + "." + std::to_string(of));
    }

    /* Offers this rank's bytes, and tells whether all have. */
    bool meet(size_t round, const void *bytes, size_t size) const {
        if (!fs::exists(file(round, rank))) {
            fs::path draft = file(round, rank) += ".draft";
            std::ofstream(draft).write(static_cast<const char *>(bytes), size);
            fs::rename(draft, file(round, rank));
        }
        for (int other = 0; other < n_ranks; other++)
            if (!fs::exists(file(round, other)) && !fs::exists(file(round + 1, other)))
                return false;
        if (round > 0) fs::remove(file(round - 1, rank));
        return true;
    }

    void await_end() const {
        auto farewell = [&](int of) { return folder / ("end." + std::to_string(of)); };
        std::ofstream(farewell(rank)).put('\n');
        for (int other = 0; other < n_ranks; other++)
            while (!fs::exists(farewell(other)))
                pause_unlocked();
    }

    template <class T> std::vector<T> offer_of(size_t round, int of, size_t count) const {
        std::vector<T> values(count);
        STANDIN_REQUIRE(fs::file_size(file(round, of)) == count * sizeof(T),
                        "the ranks of a sum disagree on its size");
        std::ifstream(file(round, of))
            .read(reinterpret_cast<char *>(values.data()), count * sizeof(T));
        return values;
    }
};

bool join(const membership &m) {
    cudaDeviceProp own;
    cudaGetDeviceProperties(&own, current_device());
    if (!m.meet(0, &own.uuid, sizeof own.uuid)) return false;
    for (int other = 0; other < m.n_ranks; other++)
        STANDIN_REQUIRE(other == m.rank || strcmp(m.offer_of<cudaUUID_t>(0, other, 1)[0].bytes,
                                                  own.uuid.bytes) != 0,
                        "two ranks of NCCL share a GPU");
    return true;
}

/* Whether this kind of trouble has begun by that sum. */
bool suffers(const membership &m, const char *trouble, size_t round) {
    size_t first = setting(trouble, 0);
    return first && round >= first && m.rank == m.n_ranks - 1;
}

bool add_up(const membership &m, size_t round, const float *from, float *to, size_t count) {
    if (m.is_aborted) return true;
    if (suffers(m, "TUTTI_STANDIN_HANG_AT", round) || suffers(m, "TUTTI_STANDIN_BREAK_AT", round) ||
        !m.meet(round, from, count * sizeof *from))
        return false;
    std::fill_n(to, count, suffers(m, "TUTTI_STANDIN_WRONG_AT", round) ? 1 : 0);
    for (int rank = 0; rank < m.n_ranks; rank++) {
        std::vector<float> term = m.offer_of<float>(round, rank, count);
        for (size_t i = 0; i < count; i++)
            to[i] += term[i];
    }
    tutti_standin_counts.sums++;
    return true;
}

auto &communicators = *new std::set<ncclComm_t>;

} // namespace

struct ncclComm {
    std::shared_ptr<membership> member;
    work in_progress; /* empty once it is over */
    size_t n_sums, n_questions;
    bool is_finalized;
};

static ncclResult_t begin(ncclComm_t comm, work rest) {
    STANDIN_REQUIRE(communicators.count(comm) && !comm->is_finalized, "a communicator has ended");
    STANDIN_REQUIRE(!comm->in_progress, "NCCL is called while its last call is in progress");
    comm->in_progress = std::move(rest);
    comm->n_questions = 0;
    return ncclInProgress;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    std::string pattern = fs::temp_directory_path() / "nccl-XXXXXX";
    STANDIN_REQUIRE(pattern.size() < sizeof id->internal, "TMPDIR is too long");
    return mkdtemp(strcpy(id->internal, pattern.c_str())) ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int n_ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
    locked here;
    STANDIN_REQUIRE(config->magic == 0xCAFEBEEF && !config->blocking, "a communicator would block");
    auto m = std::make_shared<membership>(membership{id.internal, rank, n_ranks});
    communicators.insert(*comm = new ncclComm{m});
    return begin(*comm, [=] { return join(*m); });
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
    locked here;
    STANDIN_REQUIRE(communicators.count(comm), "a communicator has ended");
    if (comm->in_progress && ++comm->n_questions > 1 && comm->in_progress()) comm->in_progress = {};
    *state = comm->in_progress                                                ? ncclInProgress
             : suffers(*comm->member, "TUTTI_STANDIN_BREAK_AT", comm->n_sums) ? ncclRemoteError
                                                                              : ncclSuccess;
    return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t, ncclRedOp_t,
                           ncclComm_t comm, cudaStream_t stream) {
    locked here;
    require_device_memory(from, count * sizeof(float), "what NCCL adds");
    require_device_memory(to, count * sizeof(float), "NCCL's sum");
    return begin(comm, [=] {
        submit(stream, [=, m = comm->member, round = ++comm->n_sums] {
            return add_up(*m, round, static_cast<const float *>(from), static_cast<float *>(to),
                          count);
        });
        return true;
    });
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
    locked here;
    ncclResult_t result = begin(comm, [] { return true; });
    comm->is_finalized = true;
    return result;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    STANDIN_REQUIRE(comm->is_finalized && !comm->in_progress,
                    "destroying a communicator may block");
    return ncclCommAbort(comm);
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    locked here;
    STANDIN_REQUIRE(communicators.erase(comm), "a communicator is ended twice");
    current_device(); /* or NCCL would come back to GPU 0, and open that */
    comm->member->is_aborted = true;
    comm->member->await_end();
    delete comm;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclRemoteError ? "remote process exited or there was a network error"
                                     : "unhandled system error";
}

const char *ncclGetLastError(ncclComm_t) {
    return "";
}
