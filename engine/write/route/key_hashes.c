#include "engine/write/route/key_hashes.h"

#include "engine/read/lookup/probe.h"
#include "engine/write/files/data_writer.h"
#include "engine/write/route/router.h"

enum { RADIX = 256, SMALL_GROUP = 32 };

/* Sorts by the byte at bit `shift` and the bytes below it. Unlike engine/merge/key_sort.h it works
 * in place on bare numbers, since a commit may have as many hashes as fit in memory. */
static void radix_sort(uint32_t *items, size_t count, int shift) {
  if (count <= SMALL_GROUP) {
    for (size_t i = 1; i < count; i++) {
      const uint32_t moved = items[i];
      size_t at = i;
      for (; at > 0 && items[at - 1] > moved; at--) {
        items[at] = items[at - 1];
      }
      items[at] = moved;
    }
    return;
  }
  size_t next[RADIX];
  size_t ends[RADIX] = {0};
  for (size_t i = 0; i < count; i++) {
    ends[(uint8_t)(items[i] >> shift)]++;
  }
  for (size_t digit = 0, start = 0; digit < RADIX; start = ends[digit++]) {
    next[digit] = start;
    ends[digit] += start;
  }
  for (size_t digit = 0, start = 0; digit < RADIX; start = ends[digit++]) {
    /* Each swap puts one item in its group. Swapping each item of the range once, instead of
     * following cycles, lets the processor overlap the swaps. */
    while (next[digit] < ends[digit]) {
      for (size_t i = next[digit]; i < ends[digit]; i++) {
        const uint32_t moved = items[i];
        const size_t to = next[(uint8_t)(moved >> shift)]++;
        items[i] = items[to];
        items[to] = moved;
      }
    }
    if (shift > 0) {
      radix_sort(items + start, ends[digit] - start, shift - 8);
    }
  }
}

void pm_hashes_sort(pm_buffer *hashes) {
  uint32_t *items = PM_ITEMS(*hashes, uint32_t);
  const size_t count = PM_ITEM_COUNT(*hashes, uint32_t);
  size_t kept = 1;
  while (kept < count && items[kept - 1] < items[kept]) {
    kept++;
  }
  if (kept >= count) {
    return;
  }
  radix_sort(items, count, 24);
  kept = 1;
  for (size_t i = 1; i < count; i++) {
    items[kept] = items[i];
    kept += items[i] != items[kept - 1];
  }
  hashes->size = kept * sizeof *items;
}

paimon_status pm_hashes_absorb(pm_buffer *known, pm_buffer *fresh, paimon_error *err) {
  uint32_t *added = PM_ITEMS(*fresh, uint32_t);
  size_t old_count = PM_ITEM_COUNT(*known, uint32_t);
  size_t count = 0;
  for (size_t i = 0, at = 0; i < PM_ITEM_COUNT(*fresh, uint32_t); i++) {
    while (at < old_count && PM_ITEMS(*known, uint32_t)[at] < added[i]) {
      at++;
    }
    if (at == old_count || PM_ITEMS(*known, uint32_t)[at] != added[i]) {
      added[count++] = added[i];
    }
  }
  fresh->size = count * sizeof *added;
  PM_ALLOCATED(pm_buffer_extend(known, fresh->size));
  uint32_t *all = PM_ITEMS(*known, uint32_t);
  while (count > 0) {
    const size_t to = old_count + count - 1;
    all[to] =
        old_count > 0 && all[old_count - 1] > added[count - 1] ? all[--old_count] : added[--count];
  }
  return PAIMON_OK;
}

void pm_hashes_swap_bytes(const pm_buffer *hashes) {
  uint32_t *items = PM_ITEMS(*hashes, uint32_t);
  for (size_t i = 0, count = PM_ITEM_COUNT(*hashes, uint32_t); i < count; i++) {
    items[i] = __builtin_bswap32(items[i]);
  }
}

paimon_status pm_hashes_drop_indexed(pm_buffer *set, const pm_store *store,
                                     const pm_index_entry *index, paimon_error *err) {
  uint32_t *items = PM_ITEMS(*set, uint32_t);
  const size_t count = PM_ITEM_COUNT(*set, uint32_t);
  bool found[PM_FEW_HASHES] = {0};
  if (count > 0) {
    PM_TRY(pm_hash_index_search(found, store, index, items, count, err));
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (!found[i]) {
      items[kept++] = items[i];
    }
  }
  set->size = kept * sizeof *items;
  return PAIMON_OK;
}

typedef struct extension {
  pm_output *output;
  const uint32_t *fresh; /* The hashes that are yet to be written. */
  size_t count;
  pm_buffer due; /* Those of them that go into the current piece. */
} extension;

/* Writes a piece of the old index, with the fresh hashes that come before its last one. The last
 * call has an empty piece, and writes all that are left. */
static paimon_status extend_piece(pm_buffer *piece, void *context, paimon_error *err) {
  extension *e = context;
  const uint32_t last =
      piece->size > 0 ? pm_load_be32(piece->data + piece->size - sizeof last) : UINT32_MAX;
  e->due.size = 0;
  for (; e->count > 0 && *e->fresh <= last; e->fresh++, e->count--) {
    PM_TRY(pm_buffer_push(&e->due, e->fresh, sizeof *e->fresh, err));
  }
  if (e->due.size > 0) {
    pm_hashes_swap_bytes(piece);
    PM_TRY(pm_hashes_absorb(piece, &e->due, err));
    pm_hashes_swap_bytes(piece);
  }
  return piece->size > 0 ? e->output->write(e->output, pm_buffer_slice(piece), err) : PAIMON_OK;
}

paimon_status pm_hashes_extend_index(const pm_store *store, const pm_index_entry *index,
                                     const char *path, const pm_buffer *fresh, paimon_error *err) {
  extension e = {.fresh = PM_ITEMS(*fresh, uint32_t), .count = PM_ITEM_COUNT(*fresh, uint32_t)};
  pm_buffer rest = {0};
  paimon_status status;
  PM_TRY(store->branch.fs->create(&e.output, store->branch.fs, path, err));
  PM_STEP(pm_hash_index_visit(store, index, extend_piece, &e, err));
  PM_STEP(extend_piece(&rest, &e, err));
  status = e.output->finish(e.output, err);

done:
  e.output->free(e.output);
  pm_buffer_release(&rest);
  pm_buffer_release(&e.due);
  return status;
}

typedef struct hasher {
  pm_buffer *out;
  pm_router router;
  const paimon_vector **columns; /* By column of the schema; only the key's are set. */
} hasher;

static paimon_status hash_keys(const paimon_vector *batch, void *context, paimon_error *err) {
  enum { STEP = 256 };
  hasher *h = context;
  const pm_columns *key = &h->router.schema->key;
  for (size_t i = 0; i < key->count; i++) {
    h->columns[key->items[i]] = batch->children[i];
  }
  for (size_t start = 0; start < batch->length; start += STEP) {
    int64_t hashes[STEP];
    const size_t count = PM_MIN(batch->length - start, (size_t)STEP);
    PM_TRY(pm_router_hash(hashes, &h->router, (pm_rows){h->columns, start, count}, err));
    uint32_t *to = pm_buffer_extend(h->out, count * sizeof *to);
    PM_ALLOCATED(to);
    for (size_t i = 0; i < count; i++) {
      to[i] = (uint32_t)hashes[i];
    }
  }
  return PAIMON_OK;
}

static paimon_status hash_files(hasher *h, const pm_key_hashes *hashes, const pm_store *store,
                                const pm_buffer *entries, paimon_error *err) {
  pm_arena *arena = &h->router.arena;
  pm_read read;
  PM_TRY(pm_router_init(&h->router, store, PM_ALL_WRITERS, 1, err));
  PM_ALLOCATED(h->columns = PM_NEW(arena, const paimon_vector *, store->schema->row->field_count));
  PM_TRY(pm_read_keys(&read, arena, store, err));
  pm_read_add(&read, PM_SLOT_KIND);
  read.output_count = read.slot_count;
  read.exact_kinds = true; /* A delete's key belongs in the index too. */
  for (size_t i = 0; i < PM_ITEM_COUNT(*entries, pm_entry); i++) {
    const pm_live_file file = {.entry = PM_ITEMS(*entries, pm_entry) + i};
    if (file.entry->bucket == hashes->bucket &&
        pm_slice_equal(file.entry->partition, hashes->partition)) {
      PM_TRY(pm_files_visit(&read, (pm_run){&file, 1}, hash_keys, h, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_key_hashes_append(pm_buffer *out, const pm_key_hashes *hashes,
                                   const pm_store *store, const pm_buffer *entries,
                                   paimon_error *err) {
  if (hashes->count > 0) {
    pm_buffer_append(out, hashes->items, hashes->count * sizeof *hashes->items);
    return pm_buffer_check(out, err);
  }
  hasher h = {.out = out};
  const paimon_status status = hash_files(&h, hashes, store, entries, err);
  pm_router_release(&h.router);
  return status;
}
