/* Fetches the current rows that updates and deletes name by their locators. */
#pragma once

#include "engine/write/write.h"

typedef struct pm_fetcher pm_fetcher;

/* Makes a fetcher, which must not outlive `view` or `write->pending`. */
paimon_status pm_fetcher_new(pm_fetcher **out, paimon_write *write, const paimon_table *view,
                             paimon_error *err);
void pm_fetcher_free(pm_fetcher *fetcher);

/* Finds the row at `locator`, which is in `file`. It is row `*row` of `*batch`, which has the
 * columns that pm_read_records reads and is borrowed until the next call. */
paimon_status pm_fetch(const paimon_vector **batch, size_t *row, pm_fetcher *fetcher,
                       const pm_live_file *file, int64_t locator, paimon_error *err);
