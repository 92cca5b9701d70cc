/* What the tables of one application share: settings and the cache. */
#ifndef PAIMON_META_CONTEXT_H
#define PAIMON_META_CONTEXT_H

#include "engine/io/cache.h"
#include "engine/io/storage.h"
#include "engine/paimon_table.h"

struct paimon_context {
  pm_object object;
  pm_cache *cache;
  pm_storage *storage;
  _Atomic int64_t threads;
  _Atomic int64_t memory;
  _Atomic int64_t cache_limit;
};

#endif
