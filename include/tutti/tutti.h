/* tutti: a data-parallel trainer for speech and sequence networks. This header includes the rest.
 */
#ifndef TUTTI_H
#define TUTTI_H

#include "tutti/adjust.h"
#include "tutti/config.h"
#include "tutti/events.h"
#include "tutti/graph.h"
#include "tutti/job.h"
#include "tutti/layers.h"
#include "tutti/learner.h"
#include "tutti/model.h"
#include "tutti/reader.h"
#include "tutti/report.h"
#include "tutti/schedule.h"
#include "tutti/status.h"
#include "tutti/sync.h"
#include "tutti/trainer.h"
#include "tutti/writer.h"

#endif
