#include "engine/write/route/hash_index.h"

#include <xxhash.h>

#include "engine/base/os/system.h"
#include "engine/meta/paths/paths.h"

static paimon_status open_index(pm_file **out, const pm_store *store, const pm_index_entry *entry,
                                paimon_error *err) {
  PM_TRY(pm_open_index(out, store, entry, err));
  const pm_file *file = *out;
  const paimon_status status =
      file->size % sizeof(uint32_t) != 0 || file->size != (uint64_t)entry->size
          ? pm_corrupt(err, "the hash index '%s' has the wrong size", file->path)
          : PAIMON_OK;
  return pm_release_if_failed(out, status);
}

paimon_status pm_hash_index_read(pm_buffer *out, const pm_store *store, const pm_index_entry *entry,
                                 paimon_error *err) {
  pm_file *file;
  PM_TRY(open_index(&file, store, entry, err));
  const paimon_status status = pm_file_read_buffer(out, file, 0, file->size, err);
  pm_release(file);
  return status;
}

paimon_status pm_hash_index_visit(const pm_store *store, const pm_index_entry *entry,
                                  pm_hashes_visitor visit, void *context, paimon_error *err) {
  /* A local piece stays in the processor's cache. A remote one is a request, and holds all of a
   * bucket of the default size. */
  enum { LOCAL_PIECE = 64 << 10, REMOTE_PIECE = 8 << 20 };
  pm_file *file;
  PM_TRY(open_index(&file, store, entry, err));
  const uint64_t step = file->remote ? REMOTE_PIECE : LOCAL_PIECE;
  pm_buffer piece = {0};
  paimon_status status = PAIMON_OK;
  for (uint64_t at = 0; at < file->size; at += step) {
    PM_STEP(pm_file_read_buffer(&piece, file, at, PM_MIN(file->size - at, step), err));
    PM_STEP(visit(&piece, context, err));
  }

done:
  pm_buffer_release(&piece);
  pm_release(file);
  return status;
}

typedef struct search {
  bool *found;
  const uint32_t *wanted;
  size_t count;
  uint8_t filter[(UINT16_MAX + 1) / 8]; /* A bit for the low 16 bits of each wanted hash. */
} search;

static int by_hash(const void *a, const void *b) {
  return PM_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A block's size is fixed, so that the compiler compares several hashes at once. */
enum { BLOCK = 64 };

static bool block_has(const uint32_t *block, uint32_t stored) {
  uint32_t matches = 0;
  for (size_t i = 0; i < BLOCK; i++) {
    matches += block[i] == stored;
  }
  return matches > 0;
}

static paimon_status search_piece(pm_buffer *piece, void *context, paimon_error *err) {
  (void)err;
  const search *s = context;
  const uint32_t *stored = PM_ITEMS(*piece, uint32_t);
  const size_t count = PM_ITEM_COUNT(*piece, uint32_t);
  size_t i = 0;
  for (; s->count == 1 && i + BLOCK <= count; i += BLOCK) {
    s->found[0] |= block_has(stored + i, __builtin_bswap32(s->wanted[0]));
  }
  for (; i < count; i++) {
    const uint32_t hash = __builtin_bswap32(stored[i]);
    if (pm_bit(s->filter, hash & UINT16_MAX)) {
      const uint32_t *match = bsearch(&hash, s->wanted, s->count, sizeof hash, by_hash);
      if (match != NULL) {
        s->found[match - s->wanted] = true;
      }
    }
  }
  return PAIMON_OK;
}

paimon_status pm_hash_index_search(bool *found, const pm_store *store, const pm_index_entry *entry,
                                   const uint32_t *wanted, size_t count, paimon_error *err) {
  search s = {.wanted = wanted, .count = count};
  s.found = found;
  for (size_t i = 0; i < count; i++) {
    pm_bit_set(s.filter, wanted[i] & UINT16_MAX);
  }
  return pm_hash_index_visit(store, entry, search_piece, &s, err);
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
