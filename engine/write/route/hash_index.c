#include "engine/write/route/hash_index.h"

#include <xxhash.h>

#include "engine/base/os/system.h"
#include "engine/meta/paths/paths.h"

paimon_status pm_hash_index_read(pm_buffer *out, const pm_store *store, const pm_index_entry *entry,
                                 paimon_error *err) {
  pm_file *file;
  PM_TRY(pm_open_index(&file, store, entry, err));
  const paimon_status status =
      file->size % sizeof(uint32_t) != 0 || file->size != (uint64_t)entry->size
          ? pm_corrupt(err, "the hash index '%s' has the wrong size", file->path)
          : pm_file_read_buffer(out, file, 0, file->size, err);
  pm_release(file);
  return status;
}

uint64_t pm_hash_index_digest(const pm_index_entry *lines, size_t count, pm_slice partition) {
  uint64_t digest = 0;
  for (size_t i = 0; i < count; i++) {
    if (pm_is_hash_index_of(&lines[i], partition)) {
      digest += XXH3_64bits(lines[i].name, strlen(lines[i].name));
    }
  }
  return digest;
}

paimon_status pm_hash_table_reserve(pm_hash_table *table, size_t extra, paimon_error *err) {
  pm_hash_table grown = {.capacity = PM_MAX(table->capacity, (size_t)64)};
  while (!pm_hash_table_has_room(&grown, table->count + extra)) {
    grown.capacity *= 2;
  }
  if (grown.capacity == table->capacity) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(grown.slots = calloc(grown.capacity, sizeof *grown.slots));
  /* With small pages, nearly every access would miss the TLB. */
  pm_advise_huge_pages(grown.slots, grown.capacity * sizeof *grown.slots);
  for (size_t i = 0; i < table->capacity; i++) {
    if (table->slots[i].number != 0) {
      pm_hash_table_put(&grown, table->slots[i].hash, table->slots[i].number);
    }
  }
  free(table->slots);
  *table = grown;
  return PAIMON_OK;
}

void pm_hash_table_release(pm_hash_table *table) {
  free(table->slots);
  *table = (pm_hash_table){0};
}
