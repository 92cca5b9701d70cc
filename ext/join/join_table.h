/* The inside of a join index, which join_index.c builds and join_probe.c searches. */
#pragma once

#include "ext/join/join_hash.h"
#include "ext/join/join_index.h"
#include "ext/join/join_rows.h"
#include "paimonlite/sys/budget.h"

struct join_index {
  const projection *projection;
  size_t width; /* The index has the projection's first `width` columns. */
  size_t row_count;
  join_rows *rows;
  paimon_reservation memory;
  /* A chained hash table, with each chain in row order. `heads` has the first row of each chain,
   * and `links` the next row for each row. Both store a row's number plus one; 0 ends a chain. The
   * bits of a link outside `row_mask` are a tag: more bits of that row's hash, which rule out most
   * mismatches. */
  uint32_t *heads;
  uint32_t *links;
  uint32_t row_mask;
  size_t head_count;
  /* A direct index is on one integer column whose values lie in a narrow range. It needs no
   * hashing: the chain of a value is heads[value - lowest]. Outer rows that come in order then read
   * memory in order. */
  bool direct;
  size_t direct_term;
  uint64_t lowest;
  join_spill *spill; /* If this is not NULL, all the rows are in it. */
  /* A second index with columns that were added later, or NULL. It has the same rows and no chains.
   * On disk, it uses a row's number as that row's hash. */
  join_index *extension;
};

static inline bool has_column(const join_index *part, size_t column) {
  return part != NULL && part->projection->places[column] < part->width;
}

/* Whether the index is keyed on the column of constraint `i` of the plan. */
static inline bool is_key(const join_index *index, const plan *p, size_t i) {
  return index->direct ? i == index->direct_term : p->terms[i].uses & TERM_JOINS;
}

static inline uint64_t add_key(const join_index *index, uint64_t hash, uint64_t key) {
  return index->direct ? key - index->lowest : join_hash_mix(hash, key);
}

/* The number of the chain for a hash. It is `head_count` or more if no row can match. */
static inline uint64_t head_of(const join_index *index, uint64_t hash) {
  return index->direct ? hash : hash & (index->head_count - 1);
}

static inline uint32_t tag_of(const join_index *index, uint64_t hash) {
  return (uint32_t)(hash >> 32) & ~index->row_mask;
}
