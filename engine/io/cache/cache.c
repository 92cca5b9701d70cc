#include "engine/io/cache/cache.h"

#include <xxhash.h>

#include "engine/base/os/thread.h"

typedef struct entry {
  pm_cache_key key;
  const void *object;
  size_t size;
  struct entry *same_slot;
  struct entry *newer;
  struct entry *older;
} entry;

struct pm_cache {
  pm_mutex lock;
  entry **slots;
  size_t slot_count;
  size_t count;
  size_t size;
  size_t limit;
  pm_disk_cache *disk;
  /* The head of a circular list. Its `older` is the newest entry, and its `newer` the oldest. */
  entry ring;
  pm_cache *next; /* In the list of all caches. */
};

/* fork() takes the locks of all caches, so that the child never inherits one that is held. */
static pm_mutex all_lock = PM_MUTEX_INIT;
static pm_cache *all;

static void lock_all(void) {
  pm_lock(&all_lock);
  for (pm_cache *cache = all; cache != NULL; cache = cache->next) {
    pm_lock(&cache->lock);
  }
}

static void unlock_all(void) {
  for (pm_cache *cache = all; cache != NULL; cache = cache->next) {
    pm_unlock(&cache->lock);
  }
  pm_unlock(&all_lock);
}

static void prepare_for_fork(void) {
  pm_lock_around_forks(lock_all, unlock_all);
}

static void enlist(pm_cache *cache) {
  static pm_once once = PM_ONCE_INIT;
  pm_run_once(&once, prepare_for_fork);
  pm_lock(&all_lock);
  cache->next = all;
  all = cache;
  pm_unlock(&all_lock);
}

paimon_status pm_cache_new(pm_cache **out, size_t limit, paimon_error *err) {
  enum { FIRST_SLOTS = 256 };
  pm_cache *cache = calloc(1, sizeof *cache);
  entry **slots = calloc(FIRST_SLOTS, sizeof *slots);
  if (cache == NULL || slots == NULL) {
    free(cache);
    free(slots);
    *out = NULL;
    return pm_no_memory(err);
  }
  pm_mutex_init(&cache->lock);
  cache->slots = slots;
  cache->slot_count = FIRST_SLOTS;
  cache->limit = limit;
  cache->ring.newer = cache->ring.older = &cache->ring;
  enlist(cache);
  *out = cache;
  return PAIMON_OK;
}

/* Returns the link that points at the entry for `key`, or the NULL link where it would go. */
static entry **find(const pm_cache *cache, const pm_cache_key *key) {
  entry **link = &cache->slots[XXH3_64bits(key, sizeof *key) & (cache->slot_count - 1)];
  while (*link != NULL && memcmp(&(*link)->key, key, sizeof *key) != 0) {
    link = &(*link)->same_slot;
  }
  return link;
}

static void unlink_entry(entry *e) {
  e->newer->older = e->older;
  e->older->newer = e->newer;
}

static void link_newest(pm_cache *cache, entry *e) {
  e->newer = &cache->ring;
  e->older = cache->ring.older;
  e->older->newer = e;
  cache->ring.older = e;
}

static void shrink(pm_cache *cache) {
  entry *oldest = cache->ring.newer;
  while (cache->size > cache->limit) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no entry is its own neighbour. */
    entry *next = oldest->newer;
    *find(cache, &oldest->key) = oldest->same_slot;
    unlink_entry(oldest);
    cache->size -= oldest->size;
    cache->count--;
    pm_release(oldest->object);
    free(oldest);
    oldest = next;
  }
}

/* If there is no memory for more slots, the chains just get longer. */
static void add_slots(pm_cache *cache) {
  entry **slots = calloc(cache->slot_count * 4, sizeof *slots);
  if (slots == NULL) {
    return;
  }
  free(cache->slots);
  cache->slots = slots;
  cache->slot_count *= 4;
  for (entry *e = cache->ring.newer; e != &cache->ring; e = e->newer) {
    e->same_slot = NULL;
    *find(cache, &e->key) = e;
  }
}

void pm_cache_set_limit(pm_cache *cache, size_t limit) {
  pm_lock(&cache->lock);
  cache->limit = limit;
  shrink(cache);
  pm_unlock(&cache->lock);
}

size_t pm_cache_limit(pm_cache *cache) {
  pm_lock(&cache->lock);
  const size_t limit = cache->limit;
  pm_unlock(&cache->lock);
  return limit;
}

void pm_cache_set_disk(pm_cache *cache, pm_disk_cache *disk) {
  pm_lock(&cache->lock);
  pm_disk_cache *before = cache->disk;
  cache->disk = pm_retain(disk);
  pm_unlock(&cache->lock);
  pm_release(before);
}

pm_disk_cache *pm_cache_disk(pm_cache *cache) {
  pm_lock(&cache->lock);
  pm_disk_cache *disk = pm_retain(cache->disk);
  pm_unlock(&cache->lock);
  return disk;
}

void pm_cache_free(pm_cache *cache) {
  if (cache != NULL) {
    pm_lock(&all_lock);
    pm_cache **link = &all;
    while (*link != cache) {
      link = &(*link)->next;
    }
    *link = cache->next;
    pm_unlock(&all_lock);
    pm_cache_set_limit(cache, 0);
    pm_release(cache->disk);
    pm_mutex_destroy(&cache->lock);
    free(cache->slots);
    free(cache);
  }
}

void *pm_cache_get(pm_cache *cache, pm_cache_key key) {
  if (cache == NULL) {
    return NULL;
  }
  void *object = NULL;
  pm_lock(&cache->lock);
  entry *e = *find(cache, &key);
  if (e != NULL) {
    unlink_entry(e);
    link_newest(cache, e);
    object = pm_retain(e->object);
  }
  pm_unlock(&cache->lock);
  return object;
}

void *pm_cache_take(pm_cache *cache, pm_cache_key key) {
  if (cache == NULL) {
    return NULL;
  }
  void *object = NULL;
  pm_lock(&cache->lock);
  entry **link = find(cache, &key);
  entry *e = *link;
  if (e != NULL) {
    *link = e->same_slot;
    unlink_entry(e);
    cache->size -= e->size;
    cache->count--;
    object = (void *)e->object;
  }
  pm_unlock(&cache->lock);
  free(e);
  return object;
}

void pm_cache_put(pm_cache *cache, pm_cache_key key, const void *object, size_t size) {
  if (cache == NULL) {
    return;
  }
  size += sizeof(entry);
  pm_lock(&cache->lock);
  entry **link = find(cache, &key);
  entry *e = *link == NULL && size <= cache->limit / 2 ? malloc(sizeof *e) : NULL;
  if (e != NULL) {
    *e = (entry){.key = key, .object = pm_retain(object), .size = size};
    *link = e;
    link_newest(cache, e);
    cache->size += size;
    cache->count++;
    if (cache->count > cache->slot_count) {
      add_slots(cache);
    }
    shrink(cache);
  }
  pm_unlock(&cache->lock);
}

bool pm_cache_seen(pm_cache *cache, pm_cache_key key) {
  if (cache == NULL) {
    return false;
  }
  pm_lock(&cache->lock);
  const bool seen = *find(cache, &key) != NULL;
  pm_unlock(&cache->lock);
  pm_cache_put(cache, key, NULL, 0);
  return seen;
}
