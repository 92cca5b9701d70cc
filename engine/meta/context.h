/* What the tables of one application share: settings and the cache. */
#pragma once

#include "engine/base/budget.h"
#include "engine/base/unique.h"
#include "engine/io/cache/cache.h"
#include "engine/io/storage.h"
#include "paimonlite/paimon_table.h"

struct paimon_context {
  pm_object object;
  paimon_context *parent; /* If not NULL, it owns the cache. */
  pm_uuid id;             /* A derived context has that of its parent. */
  pm_cache *cache;
  pm_storage *storage;
  paimon_budget *budget;  /* Its limit is `memory`. A derived context shares its parent's. */
  const void *attachment; /* A shared object that lives as long as the context, or NULL. */
  _Atomic int64_t threads;
  _Atomic int64_t memory;
  _Atomic int64_t cache_limit;
  _Atomic int64_t disk_limit;
  _Atomic int64_t requests;
  atomic_bool
      threads_forbidden; /* `threads` was set to 0, which is also its default on one core. */
};

/* How many threads may wait for a remote file system. */
static inline size_t pm_context_requests(const paimon_context *context) {
  return context->threads_forbidden ? 0 : (size_t)context->requests;
}

/* A context with the cache of `parent` and a copy of its numeric settings, whose object stores are
 * reached with what `vendor` gives: see pm_storage_derive. It is cheap to make. */
paimon_status pm_context_derive(paimon_context **out, paimon_context *parent,
                                pm_credential_source *vendor, paimon_error *err);
