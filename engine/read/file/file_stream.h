/* Streams the rows of data files, without merging them. The filter's columns are decoded first, and
 * the other columns only for rows that pass the filter and are not deleted. */
#pragma once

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

/* The file that gave the last batch, or NULL if the stream does not read files directly. */
const pm_live_file *pm_file_stream_origin(const pm_stream *stream);
/* False if the last batch is known to end at the end of the file, or just before a row that was
 * filtered out. A search for one key learns from this that no more records of it follow. */
bool pm_file_stream_may_go_on(const pm_stream *stream);
