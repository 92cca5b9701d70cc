/* The rows of data files, last first. */
#pragma once

#include "engine/read/file/file_stream.h"

/* The reverse of what pm_run_stream_new gives, of those rows of each file that lie in `part`. */
paimon_status pm_backward_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                     pm_range part, paimon_error *err);

/* The file that gave the last batch of a stream that is one of these. */
const pm_live_file *pm_backward_stream_origin(const pm_stream *stream);
