/* Decodes the columns of a few rows on several threads. A lookup has to decompress a page of each
 * column, and if those pages are large and not cached, that takes longer than starting a thread. */
#pragma once

#include "engine/base/pool.h"
#include "engine/read/file/window_reader.h"

/* The most threads that a lookup may start besides the caller's. It is 0 on a worker thread. */
size_t pm_lookup_threads(const pm_read *read);

typedef enum pm_lookup_step { PM_SEARCHING_KEYS, PM_DECODING_COLUMNS } pm_lookup_step;

/* Whether the file is large and local, and this is the first time that `step` of a lookup asks
 * about it. Only then are threads worth starting: later lookups mostly fill the cache, and a
 * short-lived thread is slow to get fresh memory from the allocator. */
bool pm_is_first_lookup(const pm_open_file *file, pm_lookup_step step);

/* Decodes those of the read's output columns that are worth decoding in parallel, which may be
 * none, and leaves them in `r`. It uses the threads of `pool`, or its own if that is NULL. */
paimon_status pm_decode_in_parallel(pm_window_reader *r, const pm_window *window, pm_pool *pool,
                                    paimon_error *err);
