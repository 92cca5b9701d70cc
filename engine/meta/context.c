#include "engine/meta/context.h"

#include <sched.h>
#include <stdio.h>

#include "engine/base/options.h"

enum { MOST_THREADS = 256, MOST_DEFAULT_THREADS = 8 };
#define DEFAULT_BYTES ((int64_t)256 << 20)
/* Even with `cache` at 0, one statement may keep this much: a join looks up the same files over
 * and over. */
#define WORKING_CACHE ((int64_t)64 << 20)

static void context_clear(void *self) {
  paimon_context *context = self;
  if (context->parent == NULL) {
    pm_cache_free(context->cache);
  }
  pm_release(context->parent);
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

paimon_status pm_context_derive(paimon_context **out, paimon_context *parent, pm_vendor *vendor,
                                paimon_error *err) {
  *out = NULL;
  paimon_context *context = pm_object_new(sizeof *context, context_clear);
  PM_ALLOCATED(context);
  context->parent = pm_retain(parent);
  context->cache = parent->cache;
  context->threads = parent->threads;
  context->memory = parent->memory;
  context->cache_limit = parent->cache_limit;
  const paimon_status status = pm_storage_derive(&context->storage, parent->storage, vendor, err);
  *out = status == PAIMON_OK ? pm_retain(context) : NULL;
  pm_release(context);
  return status;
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
  if (find_setting(&setting, context, key, err) != PAIMON_OK) {
    return pm_storage_set(context->storage, key, value, err);
  }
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

paimon_status paimon_context_get_text(char *out, size_t size, paimon_context *context,
                                      const char *key, paimon_error *err) {
  const char *name = pm_setting_name(key);
  if (name == NULL) {
    return pm_fail(err, PAIMON_NOT_FOUND, "no setting '%s'", key);
  }
  pm_storage_settings *settings = pm_storage_settings_of(context->storage);
  const char *value = pm_option(&settings->options, name);
  (void)snprintf(out, size, "%s",
                 value == NULL                ? ""
                 : pm_setting_is_secret(name) ? "(hidden)"
                                              : value);
  pm_release(settings);
  return PAIMON_OK;
}

paimon_status paimon_context_set_interrupt(paimon_context *context,
                                           bool (*interrupted)(void *argument), void *argument,
                                           paimon_error *err) {
  return pm_storage_set_interrupt(context->storage, (pm_interrupt){interrupted, argument}, err);
}

paimon_status paimon_context_add_fs(paimon_context *context, const char *scheme,
                                    const paimon_fs *fs, paimon_error *err) {
  return pm_storage_add_fs(context->storage, scheme, fs, err);
}
