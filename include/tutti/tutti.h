/* tutti: a data-parallel trainer for speech and sequence networks. This header includes the rest.
 */
#ifndef TUTTI_H
#define TUTTI_H

#include "tutti/adjust.h"
#include "tutti/array.h"
#include "tutti/collectives.h"
#include "tutti/config.h"
#include "tutti/custom.h"
#include "tutti/decode.h"
#include "tutti/device.h"
#include "tutti/events.h"
#include "tutti/export.h"
#include "tutti/function.h"
#include "tutti/graph.h"
#include "tutti/inference.h"
#include "tutti/job.h"
#include "tutti/layers.h"
#include "tutti/learner.h"
#include "tutti/model.h"
#include "tutti/reader.h"
#include "tutti/report.h"
#include "tutti/schedule.h"
#include "tutti/status.h"
#include "tutti/steps.h"
#include "tutti/sync.h"
#include "tutti/trainer.h"
#include "tutti/transfer.h"
#include "tutti/values.h"
#include "tutti/writer.h"

#endif
