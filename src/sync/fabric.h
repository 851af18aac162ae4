/* The direct link between the workers' GPUs (backend/peers.h), under the job's rules: it is tested
 * before it is trusted, and no worker waits on it for ever. */
#ifndef TUTTI_SYNC_FABRIC_H
#define TUTTI_SYNC_FABRIC_H

#include "backend/device.h"
#include "base/notice.h"
#include "comm/comm.h"

typedef struct tt_fabric tt_fabric;

/* Collective. Gives all workers a fabric, or all NULL, and tells the user which and why. */
TT_MUST_USE tutti_status tt_fabric_open(tt_comm *comm, tt_device *device, tt_notifier notifier,
                                        tt_fabric **fabric);
/* Accepts NULL. Afterwards no sum touches its values. */
void tt_fabric_close(tt_fabric *fabric);

/* Sums are numbered from 1. Neither call waits for the device. */
TT_MUST_USE tutti_status tt_fabric_start_sum(tt_fabric *fabric, void *values, size_t count,
                                             uint64_t *number);
/* Holds the device's later work back until that sum is done. All workers must be about to start
 * it, since it has the job's timeout from now on. */
TT_MUST_USE tutti_status tt_fabric_await(tt_fabric *fabric, uint64_t number);

/* Fails if a sum was given up. The device goes on after that, so ask before using its results. */
TT_MUST_USE tutti_status tt_fabric_check(tt_fabric *fabric);

#endif
