/* Tells cheaply which rows may differ between two large sets that are nearly equal. Rows are dealt
 * into slots by their keys. A slot sums the 128-bit hashes of one set's rows, less those of the
 * other's, so it is zero if its rows agree. The chance that it is zero otherwise is negligible. */
#pragma once

#include "ext/values/record.h"

typedef struct row_sums row_sums;

/* `rows` is about how many will be added. The sums take 4 MB at most. */
paimon_status row_sums_new(row_sums **out, int64_t rows, paimon_error *err);
void row_sums_free(row_sums *sums);

/* `sign` is 1 for one set and -1 for the other. The key is the first `key_size` bytes of `row`. */
void row_sums_add(row_sums *sums, packed row, size_t key_size, int sign);
/* False if both sets have the same rows with this key, equally often. True if `sums` is NULL. */
bool row_sums_may_differ(const row_sums *sums, packed key);
bool row_sums_all_agree(const row_sums *sums);
