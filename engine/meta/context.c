#include "engine/meta/context.h"

#include <stdio.h>

#include "engine/base/options/options.h"
#include "engine/base/os/system.h"
#include "paimonlite/sys/definition.h"

enum { MOST_THREADS = 256, MOST_DEFAULT_THREADS = 8, DEFAULT_REQUESTS = 64 };
#define DISK_PATH "disk-cache.path"
#define DEFAULT_DISK_BYTES ((int64_t)1 << 30)
#define DEFAULT_BYTES ((int64_t)256 << 20)
/* If the setting `cache` is 0, this much is still cached until the next paimon_context_trim,
 * because a join reads the same files many times. */
#define WORKING_CACHE ((int64_t)64 << 20)

static void context_clear(void *self) {
  paimon_context *context = self;
  if (context->parent == NULL) {
    pm_cache_free(context->cache);
  }
  pm_release(context->catalog_table);
  pm_release(context->parent);
  pm_release(context->storage);
  pm_release(context->budget);
}

static int64_t default_threads(void) {
  const int64_t cores = (int64_t)pm_cpu_count();
  return PM_MIN(cores, MOST_DEFAULT_THREADS) - 1; /* The caller's thread works too. */
}

paimon_status paimon_context_new(paimon_context **out, paimon_error *err) {
  *out = NULL;
  paimon_context *context = pm_object_new(sizeof *context, context_clear);
  PM_ALLOCATED(context);
  context->id = pm_uuid_new();
  context->threads = default_threads();
  context->requests = DEFAULT_REQUESTS;
  context->disk_limit = DEFAULT_DISK_BYTES;
  context->memory = context->cache_limit = DEFAULT_BYTES;
  if (pm_cache_new(&context->cache, DEFAULT_BYTES, err) != PAIMON_OK ||
      pm_budget_new(&context->budget, DEFAULT_BYTES, err) != PAIMON_OK ||
      pm_storage_new(&context->storage, err) != PAIMON_OK) {
    pm_release(context);
    return err->status;
  }
  *out = context;
  return PAIMON_OK;
}

paimon_status pm_context_derive(paimon_context **out, paimon_context *parent,
                                const struct pm_catalog_table *table,
                                pm_credential_source *credentials, paimon_error *err) {
  paimon_context *context = *out = pm_object_new(sizeof *context, context_clear);
  PM_ALLOCATED(context);
  context->parent = pm_retain(parent);
  context->catalog_table = pm_retain(table);
  context->id = parent->id;
  context->cache = parent->cache;
  context->budget = pm_retain(parent->budget);
  context->threads = parent->threads;
  context->requests = parent->requests;
  context->threads_forbidden = parent->threads_forbidden;
  context->disk_limit = parent->disk_limit;
  context->memory = parent->memory;
  context->cache_limit = parent->cache_limit;
  return pm_release_if_failed(
      out, pm_storage_derive(&context->storage, parent->storage, credentials, err));
}

void paimon_context_free(paimon_context *context) {
  pm_release(context);
}

paimon_budget *paimon_context_budget(const paimon_context *context) {
  return context->budget;
}

static paimon_status find_setting(_Atomic int64_t **out, paimon_context *context, const char *key,
                                  paimon_error *err) {
  *out = strcmp(key, "threads") == 0           ? &context->threads
         : strcmp(key, "memory") == 0          ? &context->memory
         : strcmp(key, "cache") == 0           ? &context->cache_limit
         : strcmp(key, "requests") == 0        ? &context->requests
         : strcmp(key, "disk-cache.size") == 0 ? &context->disk_limit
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

static paimon_status set_disk_path(paimon_context *context, const char *path, paimon_error *err) {
  pm_disk_cache *disk = NULL;
  if (path != NULL && path[0] != 0) {
    PM_TRY(pm_disk_cache_open(&disk, path, (uint64_t)context->disk_limit, err));
  }
  pm_cache_set_disk(context->cache, disk);
  pm_release(disk);
  return PAIMON_OK;
}

static void apply_disk_limit(const paimon_context *context) {
  pm_disk_cache *disk = pm_cache_disk(context->cache);
  if (disk != NULL) {
    pm_disk_cache_set_limit(disk, (uint64_t)context->disk_limit);
  }
  pm_release(disk);
}

paimon_status paimon_context_set(paimon_context *context, const char *key, const char *value,
                                 paimon_error *err) {
  const pm_options given = {&(paimon_option){key, value}, 1};
  _Atomic int64_t *setting;
  if (strcmp(key, DISK_PATH) == 0) {
    return set_disk_path(context, value, err);
  }
  if (find_setting(&setting, context, key, err) != PAIMON_OK) {
    return pm_storage_set(context->storage, key, value, err);
  }
  int64_t number = *setting;
  if (setting == &context->threads || setting == &context->requests) {
    PM_TRY(pm_option_integer(&number, &given, key, err));
    if (number < 0 || number > MOST_THREADS) {
      return pm_invalid(err, "'%s' must be between 0 and %d", key, MOST_THREADS);
    }
  } else {
    PM_TRY(pm_option_bytes(&number, &given, key, err));
  }
  *setting = number;
  if (setting == &context->cache_limit) {
    paimon_context_trim(context);
  } else if (setting == &context->memory) {
    pm_budget_set_limit(context->budget, (size_t)number);
  } else if (setting == &context->disk_limit) {
    apply_disk_limit(context);
  } else if (setting == &context->threads) {
    context->threads_forbidden = number == 0;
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
  if (strcmp(key, DISK_PATH) == 0) {
    pm_disk_cache *disk = pm_cache_disk(context->cache);
    (void)snprintf(out, size, "%s", disk == NULL ? "" : pm_disk_cache_path(disk));
    pm_release(disk);
    return PAIMON_OK;
  }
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
