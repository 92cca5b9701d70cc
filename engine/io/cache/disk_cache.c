/* An entry is a file named by the hash of a file's identity and a block's number. It holds the
 * block and then a checksum, seeded with that hash. The ledger holds the size of all entries;
 * whoever adds or removes one locks it. Readers take no lock, and mark their use in the entry's
 * time of modification. */
#include "engine/io/cache/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include "engine/io/local.h"

#define LEDGER "paimon-ledger"
#define INCOMING "paimon-incoming"
#define SUFFIX ".block"

enum {
  BLOCK = 128 << 10,
  HASH_DIGITS = 32,
  DISK_PAGE = 4096,
  LOCK_ATTEMPTS = 500,
  LOCK_PAUSE_MICROS = 1000,
  OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
};

struct pm_disk_cache {
  pm_object object;
  int directory;
  _Atomic uint64_t limit;
  char path[];
};

typedef struct entry_name {
  char text[HASH_DIGITS + sizeof SUFFIX];
} entry_name;

/* ---- The ledger, and eviction ---- */

/* The locked ledger, or -1. A process that is stopped while it has the lock must not stop others.
 */
static int lock_diff_table(const pm_disk_cache *cache) {
  const int diff_table = openat(cache->directory, LEDGER, O_RDWR | O_CREAT | OPEN_FLAGS, 0600);
  paimon_error ignored;
  for (int i = 0; diff_table >= 0 && flock(diff_table, LOCK_EX | LOCK_NB) != 0; i++) {
    if (errno != EWOULDBLOCK || i == LOCK_ATTEMPTS || pm_io_check(&ignored) != PAIMON_OK) {
      close(diff_table);
      return -1;
    }
    usleep(LOCK_PAUSE_MICROS);
  }
  return diff_table;
}

/* Closing alone would leave the lock with a child that was forked meanwhile. */
static void unlock_diff_table(int diff_table) {
  flock(diff_table, LOCK_UN);
  close(diff_table);
}

/* UINT64_MAX if the ledger is new or damaged. */
static uint64_t read_total(int diff_table) {
  uint64_t words[2];
  return pread(diff_table, words, sizeof words, 0) == sizeof words && words[0] == ~words[1]
             ? words[0]
             : UINT64_MAX;
}

static bool write_total(int diff_table, uint64_t total) {
  const uint64_t words[2] = {total, ~total};
  return pwrite(diff_table, words, sizeof words, 0) == sizeof words;
}

static uint64_t space_for(uint64_t size) {
  return (size + DISK_PAGE - 1) / DISK_PAGE * DISK_PAGE;
}

typedef struct found_entry {
  struct timespec used;
  uint64_t space;
  entry_name name;
} found_entry;

static int oldest_first(const void *left, const void *right) {
  const struct timespec *a = &((const found_entry *)left)->used;
  const struct timespec *b = &((const found_entry *)right)->used;
  return a->tv_sec != b->tv_sec ? PM_ORDER(a->tv_sec, b->tv_sec) : PM_ORDER(a->tv_nsec, b->tv_nsec);
}

/* Other files in the directory are not ours to count or to remove. */
static bool list_entries(pm_buffer *entries, const pm_disk_cache *cache) {
  const int descriptor = openat(cache->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
  if (directory == NULL) {
    if (descriptor >= 0) {
      close(descriptor);
    }
    return false;
  }
  for (const struct dirent *item; (item = readdir(directory)) != NULL;) {
    struct stat about;
    if (strspn(item->d_name, "0123456789abcdef") == HASH_DIGITS &&
        strcmp(item->d_name + HASH_DIGITS, SUFFIX) == 0 &&
        fstatat(cache->directory, item->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0) {
      found_entry found = {.used = about.st_mtim, .space = space_for((uint64_t)about.st_size)};
      memcpy(found.name.text, item->d_name, sizeof found.name.text);
      pm_buffer_append(entries, &found, sizeof found);
    }
  }
  closedir(directory);
  return !entries->failed;
}

/* Removes the least recently used entries until `most` bytes are left. Returns how many are, or
 * UINT64_MAX if that is unknown. */
static uint64_t evict(const pm_disk_cache *cache, uint64_t most) {
  pm_buffer list = {0};
  uint64_t total = list_entries(&list, cache) ? 0 : UINT64_MAX;
  const size_t count = total == 0 ? PM_ITEM_COUNT(list, found_entry) : 0;
  found_entry *entries = PM_ITEMS(list, found_entry);
  for (size_t i = 0; i < count; i++) {
    total += entries[i].space;
  }
  if (count > 0) {
    qsort(entries, count, sizeof *entries, oldest_first);
  }
  for (size_t i = 0; i < count && total > most; i++) {
    total -= unlinkat(cache->directory, entries[i].name.text, 0) == 0 ? entries[i].space : 0;
  }
  pm_buffer_release(&list);
  return total;
}

/* Enters `space` more bytes in the ledger, if room can be made. That comes before the entry is
 * written, so a crash leaves the total too high until the next eviction counts again. */
static bool reserve(const pm_disk_cache *cache, int diff_table, uint64_t space) {
  const uint64_t limit = cache->limit;
  if (space > limit) {
    return false;
  }
  uint64_t total = read_total(diff_table);
  if (total > limit - space) {
    /* Listing the directory is dear, so make room for many entries. */
    total = evict(cache, PM_MIN(limit - space, limit - limit / 8));
  }
  return total <= limit - space && write_total(diff_table, total + space);
}

void pm_disk_cache_set_limit(pm_disk_cache *cache, uint64_t limit) {
  cache->limit = limit;
  const int diff_table = lock_diff_table(cache);
  if (diff_table >= 0) {
    reserve(cache, diff_table, 0);
    unlock_diff_table(diff_table);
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

static bool load(uint8_t *to, const pm_disk_cache *cache, const block *b) {
  const int entry = openat(cache->directory, b->name.text, O_RDONLY | OPEN_FLAGS);
  if (entry < 0) {
    return false;
  }
  uint64_t checksum = 0;
  const struct iovec parts[] = {{to, b->size}, {&checksum, sizeof checksum}};
  const bool sound = readv(entry, parts, 2) == (ssize_t)(b->size + sizeof checksum) &&
                     checksum == XXH3_64bits_withSeed(to, b->size, b->seed);
  if (sound) {
    futimens(entry, NULL);
  }
  close(entry);
  return sound;
}

static void write_entry(const pm_disk_cache *cache, const block *b, const struct iovec *parts) {
  unlinkat(cache->directory, INCOMING, 0);
  const int entry =
      openat(cache->directory, INCOMING, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
  if (entry < 0) {
    return;
  }
  const bool whole = writev(entry, parts, 2) == (ssize_t)(parts[0].iov_len + parts[1].iov_len);
  if (close(entry) != 0 || !whole ||
      renameat(cache->directory, INCOMING, cache->directory, b->name.text) != 0) {
    unlinkat(cache->directory, INCOMING, 0);
  }
}

/* Stores the blocks from `first` up to `end`, which `bytes` holds. */
static void store(const pm_disk_cache *cache, const pm_file *file, uint64_t first, uint64_t end,
                  const uint8_t *bytes) {
  const int diff_table = lock_diff_table(cache);
  if (diff_table < 0) {
    return;
  }
  for (uint64_t number = first; number < end; number++, bytes += BLOCK) {
    const block b = block_of(file, number);
    uint64_t checksum = XXH3_64bits_withSeed(bytes, b.size, b.seed);
    if (reserve(cache, diff_table, space_for(b.size + sizeof checksum))) {
      write_entry(cache, &b,
                  (struct iovec[]){{(void *)bytes, b.size}, {&checksum, sizeof checksum}});
    }
  }
  unlock_diff_table(diff_table);
}

/* ---- Files ---- */

typedef struct cached_file {
  pm_file file;
  pm_file *inner;
  pm_disk_cache *cache;
} cached_file;

static bool load_block(uint8_t *to, const cached_file *c, uint64_t number) {
  const block b = block_of(&c->file, number);
  return load(to, c->cache, &b);
}

/* One request brings everything from the first missing block to the last. */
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
  const pm_disk_cache *cache = self;
  if (cache->directory >= 0) {
    close(cache->directory);
  }
}

static paimon_status open_directory(pm_disk_cache *cache, paimon_error *err) {
  struct stat about;
  if (mkdir(cache->path, 0700) != 0 && errno != EEXIST) {
    return pm_local_failure("make", cache->path, err);
  }
  cache->directory = open(cache->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (cache->directory < 0 || fstat(cache->directory, &about) != 0) {
    return pm_local_failure("open", cache->path, err);
  }
  /* Whoever can put entries there decides what queries return. */
  if (about.st_uid != geteuid() || (about.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return pm_invalid(err, "'%s' cannot be the disk cache: other users can write to it",
                      cache->path);
  }
  return PAIMON_OK;
}

paimon_status pm_disk_cache_open(pm_disk_cache **out, const char *path, uint64_t limit,
                                 paimon_error *err) {
  *out = NULL;
  const size_t size = strlen(path) + 1;
  pm_disk_cache *cache = pm_object_new(sizeof *cache + size, cache_clear);
  PM_ALLOCATED(cache);
  memcpy(cache->path, path, size);
  cache->directory = -1;
  cache->limit = limit;
  const paimon_status status = open_directory(cache, err);
  *out = status == PAIMON_OK ? pm_retain(cache) : NULL;
  pm_release(cache);
  return status;
}

const char *pm_disk_cache_path(const pm_disk_cache *cache) {
  return cache->path;
}
