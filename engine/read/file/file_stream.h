/* Streams the rows of data files, without merging them. The filter's columns are decoded first, and
 * the other columns only for rows that pass the filter and are not deleted. */
#pragma once

#include "engine/base/pool.h"
#include "engine/read/file/open_file.h"

/* Streams the files of `run` one after another. Each is opened when its turn comes. */
paimon_status pm_run_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                paimon_error *err);

/* Streams the rows of `file` that lie in `part`. The stream retains the file. */
paimon_status pm_file_stream_new(pm_stream **out, const pm_open_file *file, pm_range part,
                                 paimon_error *err);

/* Like pm_run_stream_new, but never opens a file in the background. warm_stream.h builds on it. */
paimon_status pm_cold_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                 paimon_error *err);
/* These prepare a stream from pm_cold_stream_new before its first batch. The first opens its file,
 * and the second then starts to prefetch the first rows. */
paimon_status pm_file_stream_open(pm_stream *stream, paimon_error *err);
void pm_file_stream_announce(pm_stream *stream);

/* ---- Searching. These also take only a stream from pm_cold_stream_new. ---- */

typedef enum pm_search_result {
  PM_SEARCH_UNFINISHED,
  PM_SEARCH_FOUND, /* The stream's next batch has rows. */
  PM_SEARCH_ENDED, /* The stream has no more rows. */
} pm_search_result;

/* Says that the slot at `position` is the first column of the table's key, so that files are sorted
 * by it, and that the filter rejects its values above `highest`. A search may then stop at the
 * first such value. Call it before any other function. `highest` must outlive the stream. */
void pm_file_stream_expect_order(pm_stream *stream, size_t position, const pm_value *highest);
/* Skips the rows that fail the filter, but no more than a page or two in one call. It decodes only
 * the filter's columns. After a failure, the stream may only be freed. */
paimon_status pm_file_stream_search(pm_search_result *out, pm_stream *stream, paimon_error *err);
/* Opens the file, and gives pm_format.row_cost for the next row of the slot at `position`. It gives
 * 0 unless this is the first search of the file (parallel_columns.h). */
paimon_status pm_file_stream_search_cost(size_t *out, pm_stream *stream, size_t position,
                                         paimon_error *err);
/* The stream's `next`. If it decodes columns in parallel, it uses `pool`, which may be NULL. */
paimon_status pm_file_stream_next(paimon_vector **out, pm_stream *stream, pm_pool *pool,
                                  paimon_error *err);

/* ---- The last batch ---- */

/* The file that gave the last batch, or NULL if the stream does not read files directly. */
const pm_live_file *pm_file_stream_origin(const pm_stream *stream);
/* False if the last batch is known to end at the end of the file, or just before a row that was
 * filtered out. A search for one key learns from this that no more records of it follow. */
bool pm_file_stream_may_go_on(const pm_stream *stream);
