/* Reads the HASH index files of a table with dynamic buckets, which list the key hashes of each
 * bucket, and holds such hashes in a hash table. */
#pragma once

#include "engine/meta/manifest/manifest.h"

static inline bool pm_is_hash_index_of(const pm_index_entry *entry, pm_slice partition) {
  return !entry->deletes && strcmp(entry->type, "HASH") == 0 &&
         pm_slice_equal(entry->partition, partition);
}

/* Reads an index file into `out`, as an array of big-endian 32-bit hashes. */
paimon_status pm_hash_index_read(pm_buffer *out, const pm_store *store, const pm_index_entry *entry,
                                 paimon_error *err);

/* Receives some of an index's hashes, as big-endian uint32_t. It may change the buffer. */
typedef paimon_status (*pm_hashes_visitor)(pm_buffer *hashes, void *context, paimon_error *err);
/* Reads an index file a piece at a time, so that its size does not matter to memory. */
paimon_status pm_hash_index_visit(const pm_store *store, const pm_index_entry *entry,
                                  pm_hashes_visitor visit, void *context, paimon_error *err);

/* A search is meant for at most this many hashes. More would often pass its filter. */
enum { PM_FEW_HASHES = 1024 };

/* Sets `found[i]` if the index has `wanted[i]`, and otherwise leaves it alone. `wanted` ascends. */
paimon_status pm_hash_index_search(bool *found, const pm_store *store, const pm_index_entry *entry,
                                   const uint32_t *wanted, size_t count, paimon_error *err);

/* Returns a digest that changes whenever one of the partition's hash indexes does. `lines` has the
 * entries of an index manifest. */
uint64_t pm_hash_index_digest(const pm_index_entry *lines, size_t count, pm_slice partition);

/* Maps key hashes to numbers other than 0, by linear probing. Zero-initialised is empty. */
typedef struct pm_hash_table {
  struct pm_hash_slot {
    uint32_t hash;
    uint32_t number; /* 0 in a free slot. */
  } * slots;
  size_t capacity;
  size_t count;
} pm_hash_table;

/* Scrambles a hash one-to-one into the "rank" that decides its position in a hash table. Parallel
 * writers each get a narrow range of hashes, which would otherwise crowd into part of the table. */
static inline uint32_t pm_hash_rank(uint32_t hash) {
  return hash * 0x9E3779B1U;
}

static inline size_t pm_hash_table_home(const pm_hash_table *table, uint32_t hash) {
  return (size_t)(((pm_uint128)pm_hash_rank(hash) * table->capacity) >> 32);
}

/* The slot that has `hash`, or the free one where it belongs. The capacity must not be 0. */
static inline struct pm_hash_slot *pm_hash_table_slot(const pm_hash_table *table, uint32_t hash) {
  size_t at = pm_hash_table_home(table, hash);
  while (table->slots[at].number != 0 && table->slots[at].hash != hash) {
    at = (at + 1) & (table->capacity - 1);
  }
  return &table->slots[at];
}

static inline bool pm_hash_table_has_room(const pm_hash_table *table, size_t extra) {
  return table->count + extra <= table->capacity / 4 * 3;
}

paimon_status pm_hash_table_reserve(pm_hash_table *table, size_t extra, paimon_error *err);

/* Adds a hash or replaces its number. Room must have been reserved. */
static inline void pm_hash_table_put(pm_hash_table *table, uint32_t hash, uint32_t number) {
  struct pm_hash_slot *slot = pm_hash_table_slot(table, hash);
  table->count += slot->number == 0;
  *slot = (struct pm_hash_slot){hash, number};
}

void pm_hash_table_release(pm_hash_table *table);
