/* A context holds what the tables of one application share: settings, storage and the cache. */
#pragma once

#include "engine/base/budget.h"
#include "engine/base/unique.h"
#include "engine/io/cache/cache.h"
#include "engine/io/storage.h"
#include "paimonlite/paimon_table.h"

struct paimon_context {
  pm_object object;
  paimon_context *parent; /* Set by pm_context_derive, or NULL. The parent owns the cache. */
  pm_uuid id;             /* A derived context has that of its parent. */
  pm_cache *cache;
  pm_storage *storage;
  paimon_budget *budget; /* Limited by the setting `memory`. Shared with any parent. */
  const struct pm_catalog_table *catalog_table; /* The table that it was derived for, or NULL. */
  _Atomic int64_t threads;
  _Atomic int64_t memory;
  _Atomic int64_t cache_limit;
  _Atomic int64_t disk_limit;
  _Atomic int64_t requests;
  /* Whether the user set `threads` to 0, which forbids threads for remote requests too. The default
   * on one core is also 0, but does not forbid those. */
  atomic_bool threads_forbidden;
};

/* How many threads may wait for a remote file system. */
static inline size_t pm_context_requests(const paimon_context *context) {
  return context->threads_forbidden ? 0 : (size_t)context->requests;
}

/* Makes the context for one table of a catalog service, and retains `table`. It shares the cache of
 * `parent` and copies its numeric settings. Object stores are reached with `credentials`, or with
 * those of `parent` if that is NULL. */
paimon_status pm_context_derive(paimon_context **out, paimon_context *parent,
                                const struct pm_catalog_table *table,
                                pm_credential_source *credentials, paimon_error *err);
