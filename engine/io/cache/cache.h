/* An LRU cache, limited in bytes, of whatever is parsed or decoded from files. Files never change,
 * so entries never go stale. It holds reference-counted objects (engine/base/object.h).
 * Thread-safe. */
#pragma once

#include "engine/io/cache/disk_cache.h"

typedef struct pm_cache pm_cache;

typedef enum pm_cached {
  PM_CACHED_SCHEMA,
  PM_CACHED_SNAPSHOT,
  PM_CACHED_MANIFEST,
  PM_CACHED_MANIFEST_SCHEMA,
  PM_CACHED_DELETIONS,
  PM_CACHED_FOOTER,
  PM_CACHED_AVRO_SCHEMA,
  PM_CACHED_PAGE_INDEX,
  PM_CACHED_BLOOM_FILTER,
  PM_CACHED_DICTIONARY,
  PM_CACHED_PAGE,
  PM_CACHED_BYTES, /* Bytes of a remote file, as they are stored. */
  PM_CACHED_SIZE,
  PM_CACHED_LONG_LISTING,
  PM_CACHED_CATALOG,
  PM_CACHED_GENERATION,
  PM_CACHED_TAGS,
  PM_CACHED_MARK, /* An empty entry by which pm_cache_seen remembers a key. */
} pm_cached;

typedef struct pm_cache_key {
  uint64_t file[2];
  uint64_t kind;
  uint64_t place;   /* Tells apart the objects of one file; usually an offset. */
  uint64_t variant; /* Whatever else the object depends on, such as the type decoded to. */
} pm_cache_key;

static inline pm_cache_key pm_cache_key_of(const pm_file *file, pm_cached kind, uint64_t place,
                                           uint64_t variant) {
  return (pm_cache_key){{file->identity[0], file->identity[1]}, kind, place, variant};
}

paimon_status pm_cache_new(pm_cache **out, size_t limit, paimon_error *err);
void pm_cache_free(pm_cache *cache);
void pm_cache_set_limit(pm_cache *cache, size_t limit);
size_t pm_cache_limit(pm_cache *cache);

/* The object, which the caller releases, or NULL. A NULL cache holds nothing. */
void *pm_cache_get(pm_cache *cache, pm_cache_key key);
/* Like pm_cache_get, but removes the entry. If an object is only ever got in this way, the caller
 * is its one owner, and may change it before putting it back. */
void *pm_cache_take(pm_cache *cache, pm_cache_key key);
/* Caches and retains `object`, which takes `size` bytes, and drops older objects to make room. Does
 * nothing if `key` is present, or if the object would take over half the cache. */
void pm_cache_put(pm_cache *cache, pm_cache_key key, const void *object, size_t size);

/* Records `key`, and returns whether it was recorded before and has not been evicted since. This
 * lets a caller cache only what is used a second time. */
bool pm_cache_seen(pm_cache *cache, pm_cache_key key);

/* Sets the disk cache for the bytes of remote files, and retains it. Accepts NULL. */
void pm_cache_set_disk(pm_cache *cache, pm_disk_cache *disk);
/* Returns the disk cache, which the caller releases, or NULL. */
pm_disk_cache *pm_cache_disk(pm_cache *cache);
