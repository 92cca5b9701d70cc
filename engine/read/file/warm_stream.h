/* Streams of remote files that "warm up": before a file's turn comes, a background task opens it
 * and fetches its first rows. So the requests for the next file, and for all the runs of a merge,
 * are under way at the same time. */
#pragma once

#include "engine/read/read.h"

/* Whether streams warm up with these settings. `prefetcher` may be NULL. */
bool pm_warms_up(const pm_prefetcher *prefetcher, const pm_read_tuning *tuning);

/* Makes a stream of the rows of `first` and then those of the files in `rest`. `first` is the
 * stream of one file, and is taken over even on failure. */
paimon_status pm_warm_stream_new(pm_stream **out, const pm_read *read, pm_stream *first,
                                 pm_run rest, paimon_error *err);

/* Returns the file's stream that gave the last batch, or `stream` itself if it is not a warm
 * stream. */
const pm_stream *pm_warm_stream_inner(const pm_stream *stream);
