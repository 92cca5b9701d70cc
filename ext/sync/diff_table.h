/* Where paimon_sync collects what may differ between a table and its copy: a set of keys, each with
 * a count and optionally a row. It is a temporary database; replica_rows.c explains the counts. */
#pragma once

#include "ext/values/record.h"

typedef struct diff_table diff_table;

typedef struct diff_table_entry {
  packed key; /* Its data is NULL past the last entry. */
  int64_t count;
  packed row; /* Its data is NULL if there is none. */
} diff_table_entry;

paimon_status diff_table_new(diff_table **out, paimon_error *err);
void diff_table_free(diff_table *d);

/* Adds to the count of `key`, which starts at 0. */
paimon_status diff_table_add(diff_table *d, packed key, int64_t amount, paimon_error *err);
size_t diff_table_size(const diff_table *d);
paimon_status diff_table_count(int64_t *out, diff_table *d, packed key, paimon_error *err);
/* Stores `row` with `key`. Does nothing if the key has not been added. */
paimon_status diff_table_attach(diff_table *d, packed key, packed row, paimon_error *err);
/* Gives the entries in the order in which they were added, each valid until the next call. After
 * reporting the end it starts again. */
paimon_status diff_table_next(diff_table_entry *out, diff_table *d, paimon_error *err);
