/* What tutti uses of NCCL; see standin.h. */
#ifndef TUTTI_TESTS_STANDIN_NCCL_H
#define TUTTI_TESTS_STANDIN_NCCL_H

#include "cuda_runtime.h"

using ncclComm_t = struct ncclComm *;

struct ncclUniqueId {
    char internal[128];
};

enum ncclResult_t { ncclSuccess, ncclSystemError = 2, ncclRemoteError = 6, ncclInProgress };
enum ncclRedOp_t { ncclSum };
enum ncclDataType_t { ncclFloat = 7 };

struct ncclConfig_t {
    unsigned magic;
    int blocking;
};
#define NCCL_CONFIG_INITIALIZER                                                                    \
    { 0xCAFEBEEF, 1 }

#pragma GCC visibility push(default)
extern "C" {
ncclResult_t ncclGetUniqueId(ncclUniqueId *id);
ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int n_ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config);
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state);
ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclCommFinalize(ncclComm_t comm);
ncclResult_t ncclCommDestroy(ncclComm_t comm);
ncclResult_t ncclCommAbort(ncclComm_t comm);
const char *ncclGetErrorString(ncclResult_t result);
const char *ncclGetLastError(ncclComm_t comm);
}
#pragma GCC visibility pop

#endif
