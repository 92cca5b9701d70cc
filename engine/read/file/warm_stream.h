/* Streams that get ready on a courier's threads before their turn, so that the requests of the next
 * file, and of all the runs of a merge, are under way together. */
#pragma once

#include "engine/read/read.h"

/* Whether streams warm up. `courier` may be NULL. */
bool pm_warms_up(const pm_prefetcher *prefetcher, const pm_read_tuning *tuning);

/* The rows of `first`, a stream of one file which it takes over even on failure, and then those of
 * the files in `rest`. */
paimon_status pm_warm_stream_new(pm_stream **out, const pm_read *read, pm_stream *first,
                                 pm_run rest, paimon_error *err);

/* The stream that gave the last batch; `stream` itself unless it is one of these. */
const pm_stream *pm_warm_stream_inner(const pm_stream *stream);
