/* An entry is a file whose name is the hash of a remote file's identity and a block's number. It
 * holds the block and then a checksum that is seeded with that hash. One more file holds the total
 * size of all entries, and a process locks it while it adds or removes entries. Readers take no
 * lock. They update an entry's modification time, by which eviction finds the least recently
 * used. */
#include "engine/io/cache/disk_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "engine/base/os/file.h"
#include "engine/base/os/system.h"

#define TOTAL_FILE "paimon-ledger"
#define INCOMING "paimon-incoming"
#define SUFFIX ".block"

enum {
  BLOCK = 128 << 10,
  HASH_DIGITS = 32,
  DISK_PAGE = 4096,
  LOCK_ATTEMPTS = 500,
  LOCK_PAUSE_MICROS = 1000,
};

struct pm_disk_cache {
  pm_object object;
  pm_os_handle directory;
  _Atomic uint64_t limit;
  char path[];
};

typedef struct entry_name {
  char text[HASH_DIGITS + sizeof SUFFIX];
} entry_name;

/* ---- The total size, and eviction ---- */

/* Opens and locks the file with the total, or returns PM_NO_HANDLE. It gives up after a while,
 * since a process that is suspended while it has the lock must not stop the others. */
static pm_os_handle lock_total(const pm_disk_cache *cache) {
  const pm_os_handle file = pm_os_directory_file(cache->directory, TOTAL_FILE);
  paimon_error ignored;
  bool busy;
  for (int i = 0; file != PM_NO_HANDLE && !pm_os_try_lock(file, &busy); i++) {
    if (!busy || i == LOCK_ATTEMPTS || pm_io_check(&ignored) != PAIMON_OK) {
      pm_os_close(file);
      return PM_NO_HANDLE;
    }
    pm_sleep_micros(LOCK_PAUSE_MICROS);
  }
  return file;
}

static void unlock_total(pm_os_handle file) {
  pm_os_unlock(file);
  pm_os_close(file);
}

/* Returns UINT64_MAX if the file is new or damaged. */
static uint64_t read_total(pm_os_handle file) {
  uint64_t words[2];
  paimon_error ignored;
  const bool whole = pm_os_read_at(file, words, 0, sizeof words, &ignored) == PAIMON_OK;
  return whole && words[0] == ~words[1] ? words[0] : UINT64_MAX;
}

static bool write_total(pm_os_handle file, uint64_t total) {
  const uint64_t words[2] = {total, ~total};
  paimon_error ignored;
  return pm_os_write_at(file, (pm_slice){(const uint8_t *)words, sizeof words}, 0, &ignored) ==
         PAIMON_OK;
}

static uint64_t space_for(uint64_t size) {
  return (size + DISK_PAGE - 1) / DISK_PAGE * DISK_PAGE;
}

typedef struct found_entry {
  int64_t used_nanos;
  uint64_t space;
  entry_name name;
} found_entry;

static int oldest_first(const void *a, const void *b) {
  return PM_ORDER(((const found_entry *)a)->used_nanos, ((const found_entry *)b)->used_nanos);
}

/* Collects the file if it is named like an entry. Other files are never counted or removed. */
static void add_if_entry(const char *name, uint64_t size, int64_t modified_nanos, void *entries) {
  if (strspn(name, "0123456789abcdef") == HASH_DIGITS && strcmp(name + HASH_DIGITS, SUFFIX) == 0) {
    found_entry found = {.used_nanos = modified_nanos, .space = space_for(size)};
    memcpy(found.name.text, name, sizeof found.name.text);
    pm_buffer_append(entries, &found, sizeof found);
  }
}

/* Removes the least recently used entries until at most `most` bytes are left. Returns how many
 * bytes are left, or UINT64_MAX if that is unknown. */
static uint64_t evict(const pm_disk_cache *cache, uint64_t most) {
  pm_buffer list = {0};
  const bool listed = pm_os_directory_list(cache->directory, add_if_entry, &list) && !list.failed;
  const size_t count = listed ? PM_ITEM_COUNT(list, found_entry) : 0;
  uint64_t total = listed ? 0 : UINT64_MAX;
  found_entry *entries = PM_ITEMS(list, found_entry);
  for (size_t i = 0; i < count; i++) {
    total += entries[i].space;
  }
  if (count > 0) {
    qsort(entries, count, sizeof *entries, oldest_first);
  }
  for (size_t i = 0; i < count && total > most; i++) {
    if (pm_os_directory_remove(cache->directory, entries[i].name.text)) {
      total -= entries[i].space;
    }
  }
  pm_buffer_release(&list);
  return total;
}

/* Adds `space` to the total, if room can be made. This happens before the entry is written, so a
 * crash can only leave the total too high, until the next eviction counts again. */
static bool reserve(const pm_disk_cache *cache, pm_os_handle total_file, uint64_t space) {
  const uint64_t limit = cache->limit;
  if (space > limit) {
    return false;
  }
  uint64_t total = read_total(total_file);
  if (total > limit - space) {
    /* Listing the directory is slow, so make room for many entries at once. */
    total = evict(cache, PM_MIN(limit - space, limit - limit / 8));
  }
  return total <= limit - space && write_total(total_file, total + space);
}

void pm_disk_cache_set_limit(pm_disk_cache *cache, uint64_t limit) {
  cache->limit = limit;
  const pm_os_handle total_file = lock_total(cache);
  if (total_file != PM_NO_HANDLE) {
    reserve(cache, total_file, 0);
    unlock_total(total_file);
  }
}

/* ---- Entries ---- */

typedef struct block {
  entry_name name;
  uint64_t seed;
  size_t size;
} block;

static block block_of(const pm_file *file, uint64_t number) {
  const uint64_t facts[] = {file->identity[0], file->identity[1], file->size, BLOCK, number};
  const XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
  block b = {.seed = hash.low64, .size = PM_MIN(file->size - number * BLOCK, (uint64_t)BLOCK)};
  (void)snprintf(b.name.text, sizeof b.name.text, "%016" PRIx64 "%016" PRIx64 SUFFIX,
                 (uint64_t)hash.high64, (uint64_t)hash.low64);
  return b;
}

/* Stores the blocks from `first` up to `end`, which `bytes` holds. */
static void store(const pm_disk_cache *cache, const pm_file *file, uint64_t first, uint64_t end,
                  const uint8_t *bytes) {
  const pm_os_handle total_file = lock_total(cache);
  if (total_file == PM_NO_HANDLE) {
    return;
  }
  for (uint64_t number = first; number < end; number++, bytes += BLOCK) {
    const block b = block_of(file, number);
    const uint64_t checksum = XXH3_64bits_withSeed(bytes, b.size, b.seed);
    if (reserve(cache, total_file, space_for(b.size + sizeof checksum))) {
      pm_os_directory_write(cache->directory, INCOMING, b.name.text, (pm_slice){bytes, b.size},
                            checksum);
    }
  }
  unlock_total(total_file);
}

/* ---- Files ---- */

typedef struct cached_file {
  pm_file file;
  pm_file *inner;
  pm_disk_cache *cache;
} cached_file;

static bool load_block(uint8_t *to, const cached_file *c, uint64_t number) {
  const block b = block_of(&c->file, number);
  uint64_t checksum;
  return pm_os_directory_read(c->cache->directory, b.name.text, to, b.size, &checksum) &&
         checksum == XXH3_64bits_withSeed(to, b.size, b.seed);
}

/* Reads cached blocks, and fetches all from the first missing one to the last in one request. */
static paimon_status cached_read(pm_file *file, void *to, uint64_t offset, size_t size,
                                 paimon_error *err) {
  const cached_file *c = (cached_file *)file;
  const uint64_t base = offset / BLOCK;
  uint64_t first = base;
  uint64_t end = (offset + size - 1) / BLOCK + 1;
  uint8_t *blocks = malloc((end - base) * BLOCK);
  PM_ALLOCATED(blocks);
  while (first < end && load_block(blocks + (first - base) * BLOCK, c, first)) {
    first++;
  }
  while (first + 1 < end && load_block(blocks + (end - 1 - base) * BLOCK, c, end - 1)) {
    end--;
  }
  paimon_status status = PAIMON_OK;
  if (first < end) {
    uint8_t *missing = blocks + (first - base) * BLOCK;
    PM_STEP(pm_file_read(c->inner, missing, first * BLOCK,
                         PM_MIN(end * BLOCK, file->size) - first * BLOCK, err));
    store(c->cache, file, first, end, missing);
  }
  memcpy(to, blocks + offset % BLOCK, size);

done:
  free(blocks);
  return status;
}

static void cached_clear(void *self) {
  const cached_file *c = self;
  pm_release(c->inner);
  pm_release(c->cache);
}

paimon_status pm_disk_cache_wrap(pm_file **file, pm_disk_cache *cache, paimon_error *err) {
  cached_file *c = pm_object_new(sizeof *c, cached_clear);
  PM_ALLOCATED(c);
  pm_file_stand_in(&c->file, *file, cached_read);
  c->inner = *file;
  c->cache = pm_retain(cache);
  *file = &c->file;
  return PAIMON_OK;
}

/* ---- Opening ---- */

static void cache_clear(void *self) {
  pm_os_close(((const pm_disk_cache *)self)->directory);
}

paimon_status pm_disk_cache_open(pm_disk_cache **out, const char *path, uint64_t limit,
                                 paimon_error *err) {
  const size_t size = strlen(path) + 1;
  pm_disk_cache *cache = *out = pm_object_new(sizeof *cache + size, cache_clear);
  PM_ALLOCATED(cache);
  memcpy(cache->path, path, size);
  cache->limit = limit;
  bool is_private;
  paimon_status status = pm_os_directory_open(&cache->directory, &is_private, path, err);
  /* Anyone who could write to the directory could forge entries, and so query results. */
  if (status == PAIMON_OK && !is_private) {
    status = pm_invalid(err, "'%s' cannot be the disk cache: other users can write to it", path);
  }
  return pm_release_if_failed(out, status);
}

const char *pm_disk_cache_path(const pm_disk_cache *cache) {
  return cache->path;
}
