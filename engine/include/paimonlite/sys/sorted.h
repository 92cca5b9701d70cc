/* Reads a table in an order that its files do not have, for ORDER BY and GROUP BY. Like all of
 * sys/, this header is only for ext/: it is not installed, and may change. */
#pragma once

#include "paimonlite/paimon_read.h"

/* NULL comes first, or last if `is_descending`. NaN counts as NULL, and -0.0 as 0.0. Other numbers
 * and times sort by value, and strings by their bytes. */
typedef struct paimon_sort_key {
  size_t column; /* The position of a scalar column in the table's type, or PAIMON_ROW_LOCATOR. */
  bool is_descending;
} paimon_sort_key;

typedef struct paimon_sort_request {
  /* It gives the columns, which must be whole ones, and the filter. It has no order and no limit,
   * and its table passes paimon_table_can_order. */
  const paimon_read_builder *builder;
  const paimon_scan *scan; /* Planned with `builder`. */
  const paimon_sort_key *keys;
  size_t key_count; /* From 1 to PAIMON_MOST_SORT_KEYS. */
  /* How many rows the caller will probably take, or -1 for all. The reader finds just those at
   * first, and reads the table again if more are asked for. */
  int64_t expected_rows;
} paimon_sort_request;

enum { PAIMON_MOST_SORT_KEYS = 16 };

/* Rows that tie come in the order in which a paimon_reader gives them. It stays within the memory
 * budget, using a file in TMPDIR if it must. */
typedef struct paimon_sorted_reader paimon_sorted_reader;

/* The builder and the scan must outlive the reader, and not change meanwhile. */
paimon_status paimon_sorted_reader_open(paimon_sorted_reader **out,
                                        const paimon_sort_request *request, paimon_error *err);
/* Works like paimon_reader_next_batch. */
paimon_status paimon_sorted_reader_next(paimon_vector **out, paimon_sorted_reader *reader,
                                        paimon_error *err);
/* Accepts NULL. */
void paimon_sorted_reader_free(paimon_sorted_reader *reader);

/* Guesses from the scan's first rows whether the keys have so few distinct values that a sorted
 * read costs little more than a plain one. If so, it gives how many of those rows share a key on
 * average, and otherwise 0. */
paimon_status paimon_sort_sample_keys(size_t *rows_per_key, const paimon_sort_request *request,
                                      paimon_error *err);
