/* Decodes the columns of a few rows on several threads. A lookup has to decompress a page of each
 * column, and if those pages are large and not cached, that takes longer than starting a thread. */
#pragma once

#include "engine/base/pool.h"
#include "engine/read/file/window_reader.h"

/* The most threads that a lookup may start besides the caller's. It is 0 on a worker thread. */
size_t pm_lookup_threads(const pm_read *read);

/* Decodes those of the read's output columns that are worth decoding in parallel, which may be
 * none, and leaves them in `r`. It uses the threads of `pool`, or its own if that is NULL. */
paimon_status pm_decode_in_parallel(pm_window_reader *r, const pm_window *window, pm_pool *pool,
                                    paimon_error *err);
