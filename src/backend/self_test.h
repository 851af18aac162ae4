/* Whether a device can be trusted, in a few milliseconds. */
#ifndef TUTTI_BACKEND_SELF_TEST_H
#define TUTTI_BACKEND_SELF_TEST_H

#include "backend/device.h"

/* Trains a small LSTM with attention for some steps, and fails unless the reference agrees. */
TT_MUST_USE tutti_status tt_self_test(tt_device *device);

#endif
