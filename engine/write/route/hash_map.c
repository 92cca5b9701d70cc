#include "engine/write/route/hash_map.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_SLOTS = 128, CHUNK_SLOTS = 32 * BLOCK_SLOTS };

typedef struct pm_hash_slot slot;

/* Slots in the file, by rank. */
typedef struct run {
  uint64_t offset;
  size_t count;
  pm_buffer fences; /* Of uint32_t: the first rank of each block. */
} run;

struct pm_hash_map {
  pm_hash_maps *maps;
  uint64_t salt;
  pm_hash_table table;
  pm_buffer runs; /* Each is more than twice as long as the next. */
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
  if (maps->filter != NULL) {
    close(maps->descriptor);
    free(maps->filter);
  }
}

/* ---- The file ---- */

static paimon_status file_failure(paimon_error *err) {
  char text[128];
  return pm_fail(err, PAIMON_IO, "the temporary file for key hashes (see TMPDIR): %s",
                 strerror_r(errno, text, sizeof text));
}

static paimon_status open_file(pm_hash_maps *maps, paimon_error *err) {
  const char *folder = secure_getenv("TMPDIR");
  if (folder == NULL || folder[0] == 0) {
    folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp"; /* The second may be memory. */
  }
  pm_arena arena = {0};
  char *path = pm_arena_format(&arena, "%s/paimon-XXXXXX", folder);
  maps->filter_words = maps->memory / 3 / sizeof *maps->filter + 1;
  uint64_t *filter = calloc(maps->filter_words, sizeof *filter);
  paimon_status status;
  PM_STEP(path == NULL || filter == NULL ? pm_no_memory(err) : PAIMON_OK);
  maps->descriptor = mkostemp(path, O_CLOEXEC);
  PM_STEP(maps->descriptor < 0 ? file_failure(err) : PAIMON_OK);
  unlink(path);
  maps->filter = filter;
  filter = NULL;

done:
  free(filter);
  pm_arena_release(&arena);
  return status;
}

/* Reads or writes the slots of a run from its `first` on. */
static paimon_status transfer(const pm_hash_maps *maps, bool writes, const run *r, size_t first,
                              slot *slots, size_t count, paimon_error *err) {
  for (size_t done = 0, size = count * sizeof *slots; done < size;) {
    const off_t at = (off_t)(r->offset + first * sizeof *slots + done);
    uint8_t *bytes = (uint8_t *)slots + done;
    errno = EIO;
    const ssize_t moved = writes ? pwrite(maps->descriptor, bytes, size - done, at)
                                 : pread(maps->descriptor, bytes, size - done, at);
    if (moved <= 0 && errno != EINTR) {
      return file_failure(err);
    }
    done += moved > 0 ? (size_t)moved : 0;
  }
  return PAIMON_OK;
}

/* ---- Looking up ---- */

/* The word of the filter that stands for a hash, and the bits in it. */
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
  PM_TRY(transfer(maps, false, r, first, block, count, err));
  for (size_t i = 0; i < count; i++) {
    *out = block[i].hash == hash ? block[i].number : *out;
  }
  return PAIMON_OK;
}

static paimon_status check_sound(const pm_hash_maps *maps, paimon_error *err) {
  if (maps->failure.status != PAIMON_OK) {
    *err = maps->failure;
  }
  return maps->failure.status;
}

paimon_status pm_hash_map_get(uint32_t *out, const pm_hash_map *map, uint32_t hash,
                              paimon_error *err) {
  uint64_t bits;
  PM_TRY(check_sound(map->maps, err));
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

/* What is being merged: a run, or a table. */
typedef struct source {
  const run *run;
  size_t taken; /* Of the run. */
  slot *slots;
  size_t next;
  size_t count;
} source;

static paimon_status refill(source *s, const pm_hash_maps *maps, paimon_error *err) {
  if (s->next < s->count || s->run == NULL) {
    return PAIMON_OK;
  }
  s->next = 0;
  s->count = PM_MIN(s->run->count - s->taken, (size_t)CHUNK_SLOTS);
  s->taken += s->count;
  return transfer(maps, false, s->run, s->taken - s->count, s->slots, s->count, err);
}

/* `chunk` has room for CHUNK_SLOTS. */
static paimon_status merge(run *out, const pm_hash_maps *maps, source *sources, size_t count,
                           slot *chunk, paimon_error *err) {
  for (size_t i = 0; i < out->count; i++) {
    source *least = NULL;
    uint32_t rank = 0;
    for (source *s = sources; s < sources + count; s++) {
      PM_TRY(refill(s, maps, err));
      if (s->next < s->count && (least == NULL || pm_hash_rank(s->slots[s->next].hash) < rank)) {
        least = s;
        rank = pm_hash_rank(s->slots[s->next].hash);
      }
    }
    assert(least != NULL);
    if (i % BLOCK_SLOTS == 0) {
      pm_buffer_append(&out->fences, &rank, sizeof rank);
    }
    const size_t at = i % CHUNK_SLOTS;
    chunk[at] = least->slots[least->next++];
    if (at + 1 == CHUNK_SLOTS || i + 1 == out->count) {
      PM_TRY(transfer(maps, true, out, i - at, chunk, at + 1, err));
    }
  }
  return pm_buffer_check(&out->fences, err);
}

/* Writes `sorted` as a run, together with the last runs that are not much longer. */
static paimon_status add_run(pm_hash_map *map, slot *sorted, size_t count, paimon_error *err) {
  pm_hash_maps *maps = map->maps;
  if (!pm_buffer_reserve(&map->runs, sizeof(run))) {
    return pm_no_memory(err);
  }
  run *runs = PM_ITEMS(map->runs, run);
  run made = {.offset = maps->file_size, .count = count};
  size_t kept = PM_ITEM_COUNT(map->runs, run);
  while (kept > 0 && runs[kept - 1].count <= 2 * made.count) {
    made.count += runs[--kept].count;
  }
  const size_t joined = PM_ITEM_COUNT(map->runs, run) - kept;
  source *sources = malloc((joined + 1) * (sizeof *sources + CHUNK_SLOTS * sizeof(slot)));
  PM_ALLOCATED(sources);
  slot *chunks = (slot *)(sources + joined + 1);
  for (size_t i = 0; i < joined; i++) {
    sources[i] = (source){.run = &runs[kept + i], .slots = chunks + (i + 1) * CHUNK_SLOTS};
  }
  sources[joined] = (source){.slots = sorted, .count = count};
  const paimon_status status = merge(&made, maps, sources, joined + 1, chunks, err);
  free(sources);
  if (status != PAIMON_OK) {
    pm_buffer_release(&made.fences);
    return status;
  }
  for (run *r = runs + kept; r < runs + kept + joined; r++) {
    /* Where this fails, the room stays taken until the file is closed. */
    (void)fallocate(maps->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)r->offset,
                    (off_t)(r->count * sizeof(slot)));
    pm_buffer_release(&r->fences);
  }
  runs[kept] = made;
  map->runs.size = (kept + 1) * sizeof made;
  maps->file_size += made.count * sizeof(slot);
  return PAIMON_OK;
}

/* Moves the slots in use to the front, by rank. They are nearly in that order already. */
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

/* Only the map that is filling keeps the memory of its table. */
static paimon_status spill(const pm_hash_map *filling, paimon_error *err) {
  pm_hash_maps *maps = filling->maps;
  PM_TRY(maps->filter == NULL ? open_file(maps, err) : PAIMON_OK);
  for (size_t m = 0; m < PM_ITEM_COUNT(maps->maps, void *); m++) {
    pm_hash_map *map = PM_ITEMS(maps->maps, pm_hash_map *)[m];
    PM_TRY(map->table.count == 0 ? PAIMON_OK : spill_map(map, map == filling, err));
  }
  maps->table_bytes = filling->table.capacity * sizeof(slot);
  return PAIMON_OK;
}

paimon_status pm_hash_map_add(pm_hash_map *map, uint32_t hash, uint32_t number, paimon_error *err) {
  pm_hash_maps *maps = map->maps;
  pm_hash_table *table = &map->table;
  PM_TRY(check_sound(maps, err));
  if (!pm_hash_table_has_room(table, 1)) {
    if (maps->table_bytes + table->capacity * sizeof(slot) > maps->memory - maps->memory / 3) {
      maps->failure.status = spill(map, &maps->failure);
      PM_TRY(check_sound(maps, err));
    }
    const size_t before = table->capacity;
    PM_TRY(pm_hash_table_reserve(table, 1, err));
    maps->table_bytes += (table->capacity - before) * sizeof(slot);
  }
  pm_hash_table_put(table, hash, number);
  return PAIMON_OK;
}
