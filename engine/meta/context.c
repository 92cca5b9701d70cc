#include "engine/meta/context.h"

#include <sched.h>

#include "engine/base/options.h"

enum { MOST_THREADS = 256, MOST_DEFAULT_THREADS = 8 };
#define DEFAULT_BYTES ((int64_t)256 << 20)
/* Even with `cache` at 0, one statement may keep this much: a join looks up the same files over
 * and over. */
#define WORKING_CACHE ((int64_t)64 << 20)

static void context_clear(void *self) {
  paimon_context *context = self;
  pm_cache_free(context->cache);
  pm_release(context->storage);
}

static int64_t default_threads(void) {
  cpu_set_t usable;
  const int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  return PM_MIN(cores, MOST_DEFAULT_THREADS) - 1; /* The caller's thread works too. */
}

paimon_status paimon_context_new(paimon_context **out, paimon_error *err) {
  *out = NULL;
  paimon_context *context = pm_object_new(sizeof *context, context_clear);
  PM_ALLOCATED(context);
  context->threads = default_threads();
  context->memory = context->cache_limit = DEFAULT_BYTES;
  if (pm_cache_new(&context->cache, DEFAULT_BYTES, err) != PAIMON_OK ||
      pm_storage_new(&context->storage, err) != PAIMON_OK) {
    pm_release(context);
    return err->status;
  }
  *out = context;
  return PAIMON_OK;
}

void paimon_context_free(paimon_context *context) {
  pm_release(context);
}

static paimon_status find_setting(_Atomic int64_t **out, paimon_context *context, const char *key,
                                  paimon_error *err) {
  *out = strcmp(key, "threads") == 0  ? &context->threads
         : strcmp(key, "memory") == 0 ? &context->memory
         : strcmp(key, "cache") == 0  ? &context->cache_limit
                                      : NULL;
  return *out != NULL ? PAIMON_OK : pm_fail(err, PAIMON_NOT_FOUND, "no setting '%s'", key);
}

paimon_status paimon_context_get(int64_t *out, paimon_context *context, const char *key,
                                 paimon_error *err) {
  _Atomic int64_t *setting;
  PM_TRY(find_setting(&setting, context, key, err));
  *out = *setting;
  return PAIMON_OK;
}

paimon_status paimon_context_set(paimon_context *context, const char *key, const char *value,
                                 paimon_error *err) {
  const pm_options given = {&(paimon_option){key, value}, 1};
  _Atomic int64_t *setting;
  PM_TRY(find_setting(&setting, context, key, err));
  int64_t number = *setting;
  if (setting == &context->threads) {
    PM_TRY(pm_option_integer(&number, &given, key, err));
    if (number < 0 || number > MOST_THREADS) {
      return pm_invalid(err, "'threads' must be between 0 and %d", MOST_THREADS);
    }
  } else {
    PM_TRY(pm_option_bytes(&number, &given, key, err));
  }
  *setting = number;
  if (setting == &context->cache_limit) {
    paimon_context_trim(context);
  }
  return PAIMON_OK;
}

void paimon_context_trim(paimon_context *context) {
  const int64_t limit = context->cache_limit;
  pm_cache_set_limit(context->cache, (size_t)limit);
  pm_cache_set_limit(context->cache, (size_t)(limit == 0 ? WORKING_CACHE : limit));
}
