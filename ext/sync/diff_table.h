/* Distinct keys, each with a count and perhaps a row. It lives in a private temporary database, so
 * its memory is bounded and the user's transaction knows nothing of it. */
#pragma once

#include "ext/values/record.h"

typedef struct diff_table diff_table;

typedef struct diff_table_entry {
  packed key; /* Its data is NULL past the last entry. */
  int64_t count;
  packed row; /* Its data is NULL if there is none. */
} diff_table_entry;

/* The caller frees `*out` even on failure. */
paimon_status diff_table_new(diff_table **out, paimon_error *err);
void diff_table_free(diff_table *l);

/* Adds to the count of `key`, which starts at 0. */
paimon_status diff_table_add(diff_table *l, packed key, int64_t amount, paimon_error *err);
size_t diff_table_size(const diff_table *l);
paimon_status diff_table_count(int64_t *out, diff_table *l, packed key, paimon_error *err);
/* Gives `key` a row, if the ledger has that key. */
paimon_status diff_table_attach(diff_table *l, packed key, packed row, paimon_error *err);
/* The next entry in order of arrival, valid until the next call. After the end it starts again. */
paimon_status diff_table_next(diff_table_entry *out, diff_table *l, paimon_error *err);
