/* Decides which bytes of a remote data file to prefetch while a stream decodes it.
 *
 * The stream applies the filter to one window (a batch's worth) of rows at a time. The filter's
 * columns are fetched ahead of the stream. The other columns are fetched, in parallel, only for
 * rows that pass, until so many pass that it is cheaper to fetch those columns ahead too. */
#pragma once

#include "engine/read/file/open_file.h"

typedef struct pm_read_ahead pm_read_ahead;

/* Reads ahead in `file`, which must outlive the result, up to the row `end`. Returns NULL if the
 * file cannot prefetch, or if memory is short. */
pm_read_ahead *pm_read_ahead_new(const pm_open_file *file, int64_t end);
/* Accepts NULL. */
void pm_read_ahead_free(pm_read_ahead *ahead);

/* Announces the next window of rows to be filtered. They lie in one row group. */
void pm_read_ahead_test(pm_read_ahead *ahead, pm_range rows);
/* Announces that some rows of the last window passed the filter, and that they lie within
 * `rows`. */
void pm_read_ahead_passed(pm_read_ahead *ahead, pm_range rows);

/* The limits for a reader's prefetcher, from the context's settings and the reader's switches. */
pm_fetch_limits pm_read_limits(const paimon_context *context, const pm_read_tuning *tuning);
