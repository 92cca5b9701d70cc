#include "engine/write/route/hash_map.h"

#include "engine/read/merge/key_merge.h"

enum { BLOCK_SLOTS = 128, BATCH_SLOTS = 32 * BLOCK_SLOTS };

typedef struct pm_hash_slot slot;

/* Slots in the spill file, sorted by pm_hash_rank. A lookup reads one block of BLOCK_SLOTS. */
typedef struct run {
  uint64_t offset;
  size_t count;
  pm_buffer fences; /* Of uint32_t: the rank of the first slot of each block. */
} run;

struct pm_hash_map {
  pm_hash_maps *maps;
  uint64_t salt; /* Mixed into each hash, as all maps share one Bloom filter. */
  pm_hash_table table;
  pm_buffer runs; /* Of run. Each is more than twice as long as the next, so there are few. */
};

paimon_status pm_hash_map_new(pm_hash_map **out, pm_hash_maps *maps, paimon_error *err) {
  PM_ALLOCATED(*out =
                   pm_buffer_reserve(&maps->maps, sizeof(void *)) ? calloc(1, sizeof **out) : NULL);
  (*out)->maps = maps;
  (*out)->salt = (uint64_t)PM_ITEM_COUNT(maps->maps, void *) << 32;
  pm_buffer_append(&maps->maps, out, sizeof(void *));
  return PAIMON_OK;
}

void pm_hash_maps_release(pm_hash_maps *maps) {
  for (size_t m = 0; m < PM_ITEM_COUNT(maps->maps, void *); m++) {
    pm_hash_map *map = PM_ITEMS(maps->maps, pm_hash_map *)[m];
    for (size_t r = 0; r < PM_ITEM_COUNT(map->runs, run); r++) {
      pm_buffer_release(&PM_ITEMS(map->runs, run)[r].fences);
    }
    pm_buffer_release(&map->runs);
    pm_hash_table_release(&map->table);
    free(map);
  }
  pm_buffer_release(&maps->maps);
  pm_spill_close(&maps->file);
  free(maps->filter);
}

/* Where `count` slots of a run are in the file, from slot `first` on. */
static pm_spilled slots_of(const run *r, size_t first, size_t count) {
  return (pm_spilled){r->offset + first * sizeof(slot), count * sizeof(slot)};
}

/* ---- Looking up ---- */

/* Returns the Bloom filter's word for a hash, and sets `*bits` to the hash's bits in that word. */
static uint64_t *filter_word(uint64_t *bits, const pm_hash_map *map, uint32_t hash) {
  const uint64_t mixed = (map->salt | hash) * UINT64_C(0x9E3779B97F4A7C15);
  const uint64_t other = (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93);
  *bits = UINT64_C(1) << (other >> 58) | UINT64_C(1) << (other >> 52 & 63) |
          UINT64_C(1) << (other >> 46 & 63);
  return &map->maps->filter[(mixed >> 32) * map->maps->filter_words >> 32];
}

static paimon_status search_run(uint32_t *out, const pm_hash_maps *maps, const run *r,
                                uint32_t hash, paimon_error *err) {
  size_t after = 0;
  for (size_t high = PM_ITEM_COUNT(r->fences, uint32_t); after < high;) {
    const size_t middle = after + (high - after) / 2;
    if (PM_ITEMS(r->fences, uint32_t)[middle] <= pm_hash_rank(hash)) {
      after = middle + 1;
    } else {
      high = middle;
    }
  }
  if (after == 0) {
    return PAIMON_OK;
  }
  slot block[BLOCK_SLOTS];
  const size_t first = (after - 1) * BLOCK_SLOTS;
  const size_t count = PM_MIN(r->count - first, (size_t)BLOCK_SLOTS);
  PM_TRY(pm_spill_read(block, &maps->file, slots_of(r, first, count), err));
  for (size_t i = 0; i < count; i++) {
    if (block[i].hash == hash) {
      *out = block[i].number;
    }
  }
  return PAIMON_OK;
}

static paimon_status repeat_failure(const pm_hash_maps *maps, paimon_error *err) {
  if (maps->failure.status != PAIMON_OK) {
    *err = maps->failure;
  }
  return maps->failure.status;
}

paimon_status pm_hash_map_get(uint32_t *out, const pm_hash_map *map, uint32_t hash,
                              paimon_error *err) {
  uint64_t bits;
  PM_TRY(repeat_failure(map->maps, err));
  *out = map->table.capacity == 0 ? 0 : pm_hash_table_slot(&map->table, hash)->number;
  if (*out != 0 || map->runs.size == 0) {
    return PAIMON_OK;
  }
  const uint64_t word = *filter_word(&bits, map, hash);
  for (size_t r = 0; (word & bits) == bits && *out == 0 && r < PM_ITEM_COUNT(map->runs, run); r++) {
    PM_TRY(search_run(out, map->maps, PM_ITEMS(map->runs, run) + r, hash, err));
  }
  return PAIMON_OK;
}

void pm_hash_map_prefetch(const pm_hash_map *map, uint32_t hash) {
  uint64_t bits;
  if (map->table.capacity > 0) {
    __builtin_prefetch(&map->table.slots[pm_hash_table_home(&map->table, hash)]);
  }
  if (map->runs.size > 0) {
    __builtin_prefetch(filter_word(&bits, map, hash));
  }
}

/* ---- Spilling ---- */

/* A stream of the slots of a run or of a sorted table. A batch is an INT64 vector of slots. */
typedef struct slot_stream {
  pm_stream stream;
  const pm_spill_file *file;
  run run;           /* For a table, only `count` is set. */
  const slot *table; /* NULL for a run. */
  size_t next;
} slot_stream;

static paimon_status next_slots(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  slot_stream *s = (slot_stream *)stream;
  const size_t count = PM_MIN(s->run.count - s->next, (size_t)BATCH_SLOTS);
  *out = NULL;
  if (count == 0) {
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_INT64, 0, count, err));
  const size_t first = s->next;
  (*out)->length = count;
  s->next += count;
  if (s->table != NULL) {
    memcpy((*out)->values, s->table + first, count * sizeof(slot));
    return PAIMON_OK;
  }
  const pm_spilled range = slots_of(&s->run, first, count);
  return pm_release_if_failed(out, pm_spill_read((*out)->values, s->file, range, err));
}

static void rank_prefixes(pm_keyed *out, const paimon_vector *slots, uint32_t source,
                          const void *context) {
  (void)context;
  for (uint32_t i = 0; i < slots->length; i++) {
    out[i] = (pm_keyed){pm_hash_rank(PM_VALUES(slots, slot)[i].hash), 0, {source, i}};
  }
}

/* Merges `count` streams into `out`, an empty run at the end of the file. */
static paimon_status write_merged(run *out, pm_spill_file *file, slot_stream *streams, size_t count,
                                  paimon_error *err) {
  pm_key_merge *merge;
  PM_TRY(pm_key_merge_in_order(&merge, (pm_merge_order){.prefixes = rank_prefixes}, count, err));
  for (size_t i = 0; i < count; i++) {
    pm_key_merge_add(merge, &streams[i].stream);
  }
  pm_buffer bytes = {0};
  paimon_status status = PAIMON_OK;
  for (pm_chunk chunk = {0}; !chunk.at_end; bytes.size = 0) {
    PM_STEP(pm_key_merge_next(&chunk, merge, err));
    slot *slots = pm_buffer_extend(&bytes, chunk.count * sizeof *slots);
    PM_STEP(pm_buffer_check(&bytes, err));
    for (size_t i = 0; i < chunk.count; i++) {
      slots[i] = PM_VALUES(chunk.batches[chunk.places[i].source], slot)[chunk.places[i].row];
      if (out->count++ % BLOCK_SLOTS == 0) {
        pm_buffer_append(&out->fences, &(uint32_t){pm_hash_rank(slots[i].hash)}, sizeof(uint32_t));
      }
    }
    PM_STEP(pm_buffer_check(&out->fences, err));
    PM_STEP(pm_spill_append(file, pm_buffer_slice(&bytes), err));
  }

done:
  pm_buffer_release(&bytes);
  pm_key_merge_free(merge);
  return status;
}

/* Writes `sorted` as a new run, absorbing the latest runs while they are at most twice its size. */
static paimon_status add_run(pm_hash_map *map, slot *sorted, size_t count, paimon_error *err) {
  pm_hash_maps *maps = map->maps;
  if (!pm_buffer_reserve(&map->runs, sizeof(run))) {
    return pm_no_memory(err);
  }
  run *runs = PM_ITEMS(map->runs, run);
  size_t kept = PM_ITEM_COUNT(map->runs, run);
  for (size_t total = count; kept > 0 && runs[kept - 1].count <= 2 * total;) {
    total += runs[--kept].count;
  }
  const size_t joined = PM_ITEM_COUNT(map->runs, run) - kept;
  slot_stream *streams = calloc(joined + 1, sizeof *streams);
  PM_ALLOCATED(streams);
  const pm_stream functions = {next_slots, pm_stream_free_nothing};
  for (size_t i = 0; i < joined; i++) {
    streams[i] = (slot_stream){functions, .file = &maps->file, .run = runs[kept + i]};
  }
  streams[joined] = (slot_stream){functions, .run.count = count, .table = sorted};
  run made = {.offset = maps->file.size};
  const paimon_status status = write_merged(&made, &maps->file, streams, joined + 1, err);
  free(streams);
  if (status != PAIMON_OK) {
    pm_buffer_release(&made.fences);
    return status;
  }
  for (run *r = runs + kept; r < runs + kept + joined; r++) {
    pm_spill_discard(&maps->file, slots_of(r, 0, r->count));
    pm_buffer_release(&r->fences);
  }
  runs[kept] = made;
  map->runs.size = (kept + 1) * sizeof made;
  return PAIMON_OK;
}

/* Moves the used slots to the front, sorted by rank. They are nearly in that order already. */
static void sort_table(pm_hash_table *table) {
  for (size_t i = 0, count = 0; i < table->capacity; i++) {
    const slot moved = table->slots[i];
    if (moved.number == 0) {
      continue;
    }
    size_t at = count++;
    for (; at > 0 && pm_hash_rank(table->slots[at - 1].hash) > pm_hash_rank(moved.hash); at--) {
      table->slots[at] = table->slots[at - 1];
    }
    table->slots[at] = moved;
  }
}

static paimon_status spill_map(pm_hash_map *map, bool keeps_room, paimon_error *err) {
  pm_hash_table *table = &map->table;
  sort_table(table);
  PM_TRY(add_run(map, table->slots, table->count, err));
  for (size_t i = 0; i < table->count; i++) {
    uint64_t bits;
    uint64_t *word = filter_word(&bits, map, table->slots[i].hash);
    *word |= bits;
  }
  if (keeps_room) {
    memset(table->slots, 0, table->capacity * sizeof(slot));
    table->count = 0;
  } else {
    pm_hash_table_release(table);
  }
  return PAIMON_OK;
}

/* Moves the hash tables of all maps to the file. Only the map `filling` keeps its allocation. */
static paimon_status spill(const pm_hash_map *filling, paimon_error *err) {
  pm_hash_maps *maps = filling->maps;
  if (maps->filter == NULL) {
    maps->file.purpose = "key hashes";
    maps->filter_words = maps->memory / 3 / sizeof *maps->filter + 1;
    PM_ALLOCATED(maps->filter = calloc(maps->filter_words, sizeof *maps->filter));
  }
  for (size_t m = 0; m < PM_ITEM_COUNT(maps->maps, void *); m++) {
    pm_hash_map *map = PM_ITEMS(maps->maps, pm_hash_map *)[m];
    if (map->table.count > 0) {
      PM_TRY(spill_map(map, map == filling, err));
    }
  }
  maps->table_bytes = filling->table.capacity * sizeof(slot);
  return PAIMON_OK;
}

paimon_status pm_hash_map_add(pm_hash_map *map, uint32_t hash, uint32_t number, paimon_error *err) {
  pm_hash_maps *maps = map->maps;
  pm_hash_table *table = &map->table;
  PM_TRY(repeat_failure(maps, err));
  if (!pm_hash_table_has_room(table, 1)) {
    if (maps->table_bytes + table->capacity * sizeof(slot) > maps->memory - maps->memory / 3) {
      maps->failure.status = spill(map, &maps->failure);
      PM_TRY(repeat_failure(maps, err));
    }
    const size_t before = table->capacity;
    PM_TRY(pm_hash_table_reserve(table, 1, err));
    maps->table_bytes += (table->capacity - before) * sizeof(slot);
  }
  pm_hash_table_put(table, hash, number);
  return PAIMON_OK;
}
