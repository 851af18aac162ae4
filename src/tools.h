/* The one private header that the command may use: tools that are no part of the public API. */
#ifndef TUTTI_TOOLS_H
#define TUTTI_TOOLS_H

#include "base/file.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "bench/bench.h"
#include "check/check.h"
#include "data/audio/extract.h"
#include "data/inspect.h"
#include "doctor/doctor.h"
#include "init/init.h"
#include "report/colour.h"

#endif
