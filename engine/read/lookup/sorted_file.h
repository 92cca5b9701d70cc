/* Finding keys in one data file of a key table, whatever its format.
 *
 * The rows that pruning leaves for a key become a block, whose first and last key are remembered.
 * A later key between those two needs only the block's decoded columns, which lie in the cache. No
 * file stays open. A search that would not pay fails with PAIMON_UNSUPPORTED. */
#pragma once

#include "engine/meta/manifest/deletions.h"
#include "engine/read/read.h"

/* Starts zeroed, but for `live`. For one thread at a time. */
typedef struct pm_sorted_file {
  const pm_live_file *live;
  uint64_t identity[2]; /* Known once it has a block. */
  pm_buffer blocks;     /* Ascending and disjoint. */
  pm_arena edges;       /* Their first and last keys. */
  size_t too_short;     /* Keys of up to so many columns are not worth a search. */
  pm_deletions *deletions;
} pm_sorted_file;

void pm_sorted_file_release(pm_sorted_file *file);

/* One stored record. */
typedef struct pm_hit {
  pm_sorted_file *file;
  size_t number; /* Of its block in the file. */
  pm_range block;
  size_t row;                /* Within the block. */
  const paimon_vector *keys; /* The block's. */
} pm_hit;

enum { PM_MOST_HITS = 256 };

typedef struct pm_search {
  const pm_read *keys; /* Of the key's columns alone, with no filter. */
  const pm_value *key; /* The values of the first `given` of them. */
  size_t given;
  const pm_predicate *filter; /* Over the schema's columns; it implies those values. */
  pm_interrupt interrupt;
  pm_counters *counters;
  pm_held held; /* The columns that were found. The caller releases it. */
  pm_hit *hits; /* With room for PM_MOST_HITS. */
  size_t hit_count;
  size_t remembered; /* By how many bytes the files have grown. */
} pm_search;

/* Adds the file's records that start with the key and are not deleted, in order. */
paimon_status pm_sorted_file_search(pm_sorted_file *file, pm_search *search, paimon_error *err);

/* A batch of the hit's whole block, which `search` holds. `read` has no filter and no locator. */
paimon_status pm_hit_columns(const paimon_vector **out, const pm_hit *hit, const pm_read *read,
                             pm_search *search, paimon_error *err);
/* The same for ascending hits of one block. If the block is not worth keeping, the batch has only
 * the rows from the first of them to the last, and those become their `block`. */
paimon_status pm_hits_fetch(const paimon_vector **out, pm_hit *hits, size_t count,
                            const pm_read *read, pm_search *search, paimon_error *err);
