/* Fetches the bytes of a remote data file before a stream decodes them.
 *
 * The columns that the filter tests are fetched a stride ahead. The others are fetched for the rows
 * that pass, all in one wave, until so many pass that fetching them ahead too is cheaper. */
#pragma once

#include "engine/read/file/open_file.h"

typedef struct pm_read_ahead pm_read_ahead;

/* For the rows of `file`, which must outlive it, up to `end`. NULL if the file takes no claims, or
 * memory is short. */
pm_read_ahead *pm_read_ahead_new(const pm_open_file *file, int64_t end);
/* Accepts NULL. */
void pm_read_ahead_free(pm_read_ahead *ahead);

/* Says that these rows, of one group, are tested next. */
void pm_read_ahead_test(pm_read_ahead *ahead, pm_range rows);
/* Says that some rows of the last test passed, and that they lie among these. */
void pm_read_ahead_passed(pm_read_ahead *ahead, pm_range rows);

/* The limits that a context and a reader's switches set for its courier. */
pm_fetch_limits pm_read_limits(const paimon_context *context, const pm_read_tuning *tuning);
