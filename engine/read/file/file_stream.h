/* The rows of data files, unmerged. A filter's columns are decoded first, and the others only for
 * the rows that pass it and the deletion vector. */
#pragma once

#include "engine/read/file/open_file.h"

/* The files of `run` one after another, each opened when its turn comes. */
paimon_status pm_run_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                paimon_error *err);

/* The rows of `file` that lie in `part`. It retains the file. */
paimon_status pm_file_stream_new(pm_stream **out, const pm_open_file *file, pm_range part,
                                 paimon_error *err);

/* For engine/read/file/warm_stream.h: as pm_run_stream_new, but nothing happens until it is asked.
 */
paimon_status pm_cold_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                 paimon_error *err);
/* These take a cold stream ahead of its first batch: one opens its file, and the other then starts
 * to fetch the first rows. */
paimon_status pm_file_stream_open(pm_stream *stream, paimon_error *err);
void pm_file_stream_announce(pm_stream *stream);

/* The file that gave the stream's last batch; NULL unless the stream is one of these. */
const pm_live_file *pm_file_stream_origin(const pm_stream *stream);
/* False if the file's next row, after those of the last batch, is known not to follow in the next.
 */
bool pm_file_stream_may_go_on(const pm_stream *stream);
