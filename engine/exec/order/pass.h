/* A pass reads a table once and puts its rows in order. A sorted read (paimonlite/sys/sorted.h) is
 * made of one or more passes. */
#pragma once

#include "engine/exec/order/threshold.h"
#include "engine/exec/sort/sort.h"
#include "paimonlite/sys/sorted.h"

/* A key of 128 bits takes two terms. */
enum { PM_MOST_PASS_TERMS = 2 * PAIMON_MOST_SORT_KEYS };

typedef struct pm_pass pm_pass;

/* Makes a pass whose batches have the table's columns at the positions `wanted`. `request` must
 * outlive it. Use one of the functions below to fill it. */
paimon_status pm_pass_new(pm_pass **out, const paimon_sort_request *request, const size_t *wanted,
                          size_t count, paimon_error *err);
void pm_pass_free(pm_pass *pass);

/* The pass's own builder. It starts with the request's filter, and the caller may change that. */
paimon_read_builder *pm_pass_builder(pm_pass *pass);

/* Reads `scan` on all threads and keeps its first `limit` rows in order, or all if that is
 * negative. Unless NULL, `threshold` is offered the values of the first key. */
paimon_status pm_pass_sort(pm_pass *pass, const paimon_scan *scan, int64_t limit,
                           pm_threshold *threshold, paimon_error *err);
/* How many rows pm_pass_sort has read, whether it kept them or not. */
size_t pm_pass_rows_read(const pm_pass *pass);

/* Reads the request's scan into a list of rows for each key (key_lists.h), or with `only_start`
 * just its first rows. If there are too many keys for that, it clears `*fits`, and the pass can
 * only be freed. */
paimon_status pm_pass_distribute(bool *fits, pm_pass *pass, bool only_start, paimon_error *err);
/* After a distribution that has fitted, the average number of rows with one key, or 1 for none. */
size_t pm_pass_rows_per_key(const pm_pass *pass);

/* Gives the next rows in order, or NULL at the end. The batch is never empty. */
paimon_status pm_pass_next(paimon_vector **out, pm_pass *pass, paimon_error *err);
