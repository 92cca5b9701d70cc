/* The HASH index of a table with dynamic buckets: which bucket has which key hashes. */
#ifndef PAIMON_WRITE_HASH_INDEX_H
#define PAIMON_WRITE_HASH_INDEX_H

#include "engine/meta/manifest.h"

static inline bool pm_is_hash_index_of(const pm_index_entry *entry, pm_slice partition) {
  return !entry->deletes && strcmp(entry->type, "HASH") == 0 &&
         pm_slice_equal(entry->partition, partition);
}

/* Replaces `out` with the file: big-endian 32-bit hashes. */
paimon_status pm_hash_index_read(pm_buffer *out, const pm_store *store, const pm_index_entry *entry,
                                 paimon_error *err);

/* A map from hashes, which are well mixed, to numbers that are not 0. Zero-initialised is empty. */
typedef struct pm_hash_table {
  struct pm_hash_slot {
    uint32_t hash;
    uint32_t number; /* 0 in a free slot. */
  } * slots;
  size_t capacity;
  size_t count;
} pm_hash_table;

/* The slot that has `hash`, or the free one where it belongs. The capacity must not be 0. */
static inline struct pm_hash_slot *pm_hash_table_slot(const pm_hash_table *table, uint32_t hash) {
  size_t at = hash & (table->capacity - 1);
  while (table->slots[at].number != 0 && table->slots[at].hash != hash) {
    at = (at + 1) & (table->capacity - 1);
  }
  return &table->slots[at];
}

/* Makes room for `extra` more hashes. */
paimon_status pm_hash_table_reserve(pm_hash_table *table, size_t extra, paimon_error *err);

/* Adds or replaces, in room that has been reserved. */
static inline void pm_hash_table_put(pm_hash_table *table, uint32_t hash, uint32_t number) {
  struct pm_hash_slot *slot = pm_hash_table_slot(table, hash);
  table->count += slot->number == 0;
  *slot = (struct pm_hash_slot){hash, number};
}

void pm_hash_table_release(pm_hash_table *table);

#endif
