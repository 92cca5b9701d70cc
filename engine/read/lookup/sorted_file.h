/* Finds keys in one data file of a primary-key table, whatever its format.
 *
 * The first search for a key prunes the file by its statistics. Each range of rows that is left
 * becomes a block, whose first and last key are remembered. A later search for a key between those
 * two needs only the block's decoded columns, which are in the cache. No file stays open. A search
 * that would cost more than a reader fails with PAIMON_UNSUPPORTED. */
#pragma once

#include "engine/meta/manifest/deletions.h"
#include "engine/read/read.h"

/* What is known of one file. The caller sets `live` and zeroes the rest. Use it from one thread at
 * a time. */
typedef struct pm_sorted_file {
  const pm_live_file *live;
  uint64_t identity[2]; /* Identifies the file in the cache. It is set with the first block. */
  pm_buffer blocks;     /* In row order. They do not overlap. */
  pm_arena edges;       /* Holds the blocks' first and last keys. */
  size_t too_short;     /* A search by this many key columns, or fewer, is refused. */
  pm_deletions *deletions;
} pm_sorted_file;

void pm_sorted_file_release(pm_sorted_file *file);

/* A record that a search has found. */
typedef struct pm_hit {
  pm_sorted_file *file;
  size_t number;             /* The index of its block among the file's. */
  pm_range block;            /* The rows of that block. */
  size_t row;                /* Within the block. */
  const paimon_vector *keys; /* The key columns of the block. */
} pm_hit;

enum { PM_MOST_HITS = 256 };

/* A search for the records whose keys start with given values, in any number of files. */
typedef struct pm_search {
  const pm_read *keys; /* Reads the key's columns, with no filter. */
  const pm_value *key; /* The values of the first `given` of those columns. */
  size_t given;
  const pm_predicate *filter; /* Over the schema's columns; it implies those values. */
  pm_interrupt interrupt;
  pm_counters *counters;
  pm_held held; /* Keeps the decoded blocks alive. The caller releases it. */
  pm_hit *hits; /* With room for PM_MOST_HITS. */
  size_t hit_count;
  size_t remembered; /* The memory, in bytes, that the search has added to pm_sorted_files. */
} pm_search;

/* Appends to `search->hits`, in order, the file's records whose keys start with `search->key` and
 * that its deletion vector does not delete. */
paimon_status pm_sorted_file_search(pm_sorted_file *file, pm_search *search, paimon_error *err);

/* Gives the columns of `read` for the hit's whole block, as a batch that `search` keeps alive.
 * `read` must have no filter and no locator. */
paimon_status pm_hit_columns(const paimon_vector **out, const pm_hit *hit, const pm_read *read,
                             pm_search *search, paimon_error *err);
/* The same for `count` hits of one block, in row order. If the block is not worth caching, only the
 * rows from the first hit to the last are decoded, and the hits are changed to refer to those. */
paimon_status pm_hits_fetch(const paimon_vector **out, pm_hit *hits, size_t count,
                            const pm_read *read, pm_search *search, paimon_error *err);
