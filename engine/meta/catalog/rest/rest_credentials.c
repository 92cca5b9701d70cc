/* Gets storage credentials from a REST catalog: either a token for one table, or keys from the
 * server's configuration. */
#include "engine/base/os/system.h"
#include "engine/meta/catalog/rest/rest_table.h"

/* One set of credentials from the server. Reference-counted (engine/base/object.h). */
typedef struct grant {
  pm_object object;
  pm_arena arena;
  pm_options settings;
  int64_t expires_millis;
  /* Half-way to the expiry. After this time, new credentials are requested. */
  int64_t stale_millis;
} grant;

typedef struct credentials {
  pm_credential_source base;
  const pm_rest_table *table;
  bool per_table;
  /* The grant that was fetched when the table was opened, until its first use. */
  _Atomic(grant *) first;
} credentials;

static void grant_clear(void *self) {
  pm_arena_release(&((grant *)self)->arena);
}

static void source_clear(void *self) {
  credentials *source = self;
  pm_release(source->first);
  pm_release(source->table);
}

/* Merges the storage settings among `given` into `*out`, under their canonical names. */
static paimon_status take_settings(pm_options *out, pm_arena *arena, const pm_options *given,
                                   paimon_error *err) {
  for (size_t i = 0; i < given->count; i++) {
    if (pm_setting_may_be_vended(given->items[i].key)) {
      const paimon_option item = {pm_setting_name(given->items[i].key), given->items[i].value};
      PM_TRY(pm_options_merge(out, arena, out, &(pm_options){&item, 1}, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status fill_grant(grant *g, const credentials *source, paimon_error *err) {
  g->expires_millis = g->stale_millis = INT64_MAX;
  PM_TRY(take_settings(&g->settings, &g->arena, &source->table->rest->config, err));
  if (!source->per_table) {
    return PAIMON_OK;
  }
  pm_rest_call call = {
      .steps = {source->table->name.database, "tables", source->table->name.table, "token"}};
  pm_options token;
  PM_TRY(pm_rest_send(&call, &g->arena, source->table->rest, err));
  PM_TRY(pm_rest_options(&token, &g->arena, pm_json_member(call.reply, "token"), err));
  PM_TRY(pm_json_integer(&g->expires_millis, call.reply, "expiresAtMillis", true, err));
  g->expires_millis = PM_MAX(g->expires_millis, (int64_t)0);
  g->stale_millis = pm_now_millis() / 2 + g->expires_millis / 2;
  return token.count > 256 ? pm_corrupt(err, "the token has too many settings")
                           : take_settings(&g->settings, &g->arena, &token, err);
}

/* Requests new credentials. The caller releases `*out`, after a failure too. */
static paimon_status ask(grant **out, const credentials *source, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, grant_clear));
  const paimon_status status = fill_grant(*out, source, err);
  /* PAIMON_NOT_FOUND would tell a reader that its file is missing, so it becomes PAIMON_IO. */
  return pm_within(status == PAIMON_NOT_FOUND ? err->status = PAIMON_IO : status, err,
                   "no storage credentials for '%s.%s'", source->table->name.database,
                   source->table->name.table);
}

static paimon_status vend(pm_options *out, int64_t *expires_millis, pm_credential_source *base,
                          pm_arena *arena, paimon_error *err) {
  credentials *source = (credentials *)base;
  grant *g = atomic_exchange(&source->first, NULL);
  paimon_status status = PAIMON_OK;
  if (g == NULL || pm_now_millis() >= g->stale_millis) {
    pm_release(g);
    status = ask(&g, source, err);
  }
  if (status == PAIMON_OK) {
    *expires_millis = g->expires_millis;
    status = pm_options_merge(out, arena, &g->settings, NULL, err);
  }
  pm_release(g);
  return status;
}

static bool config_has_keys(const pm_options *config) {
  bool found = false;
  for (size_t i = 0; i < config->count; i++) {
    const char *key = config->items[i].key;
    found = found || (pm_setting_may_be_vended(key) && pm_setting_is_secret(key));
  }
  return found;
}

/* Sets `source->first`. It is cached, or every SQL statement would ask the server for a grant. */
static paimon_status find_first(credentials *source, pm_cache *cache, paimon_error *err) {
  const pm_rest_table *table = source->table;
  pm_arena arena = {0};
  const char *name =
      pm_arena_format(&arena, "%s/%s", table->base.location, table->id != NULL ? table->id : "");
  PM_ALLOCATED(name);
  pm_storage_settings *settings = pm_storage_settings_of(source->table->rest->storage);
  pm_cache_key key = pm_rest_cache_key(settings, "grant", pm_slice_of(name));
  pm_release(settings);
  pm_arena_release(&arena);
  /* A cache entry cannot be replaced, so the successor of a stale grant is stored with
   * `key.variant` one higher. */
  grant *g;
  while ((g = pm_cache_get(cache, key)) != NULL && pm_now_millis() >= g->stale_millis) {
    pm_release(g);
    key.variant++;
  }
  const bool known = g != NULL;
  const paimon_status status = known ? PAIMON_OK : ask(&g, source, err);
  if (!known && status == PAIMON_OK && pm_now_millis() < g->stale_millis) {
    pm_cache_put(cache, key, g, g->arena.size);
  }
  source->first = g;
  return status;
}

paimon_status pm_rest_credentials(pm_credential_source **out, const pm_rest_table *table,
                                  pm_cache *cache, paimon_error *err) {
  const pm_options *config = &table->rest->config;
  const bool per_table = !table->external && pm_option_is(config, "data-token.enabled", "", "true");
  *out = NULL;
  if (!per_table && !config_has_keys(config)) {
    return PAIMON_OK;
  }
  credentials *source = pm_object_new(sizeof *source, source_clear);
  PM_ALLOCATED(source);
  source->base.vend = vend;
  source->per_table = per_table;
  source->table = pm_retain(table);
  *out = &source->base;
  return pm_release_if_failed(out, find_first(source, cache, err));
}
