/* Reads data files from the last row to the first. */
#pragma once

#include "engine/read/file/file_stream.h"

/* Gives the rows of pm_run_stream_new in reverse, but of each file only those in `part`. */
paimon_status pm_backward_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                     pm_range part, paimon_error *err);

/* Returns the file that the last batch of a backward stream came from. */
const pm_live_file *pm_backward_stream_origin(const pm_stream *stream);
