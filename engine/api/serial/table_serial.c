#include "engine/api/serial/table_serial.h"

#include <inttypes.h>
#include <xxhash.h>

#include "engine/base/os/system.h"
#include "engine/meta/bare/bare_files.h"
#include "engine/meta/catalog/catalog.h"
#include "engine/meta/options/option_rules.h"
#include "engine/scan/fallback.h"

enum { TABLE_VERSION = 1 };

paimon_status pm_portable_path(const char **out, pm_arena *arena, const pm_fs *fs, const char *path,
                               paimon_error *err) {
  *out = path;
  if (fs != &pm_local_fs || paimon_os_is_absolute(path) || strstr(path, ":/") != NULL) {
    return PAIMON_OK;
  }
  char *folder;
  PM_TRY(pm_within(paimon_os_working_directory(&folder, err), err, "cannot tell where '%s' lies",
                   path));
  *out = pm_arena_format(arena, "%s/%s", folder, path);
  free(folder);
  PM_ALLOCATED(*out);
  return PAIMON_OK;
}

static uint64_t mix_number(uint64_t digest, int64_t number) {
  return XXH64(&number, sizeof number, digest);
}

static uint64_t mix_text(uint64_t digest, const char *text) {
  return XXH64(text, strlen(text), digest);
}

static uint64_t mix_type(uint64_t digest, const paimon_type *type) {
  digest = mix_number(mix_number(digest, type->kind), (int64_t)type->field_count);
  for (size_t i = 0; i < type->field_count; i++) {
    digest = mix_number(mix_text(digest, type->fields[i].name), type->fields[i].id);
    digest = mix_type(digest, type->fields[i].type);
  }
  return digest;
}

/* Hashes a schema with its creation time, so that a dropped and recreated table differs. */
static int64_t schema_digest(const pm_schema *schema) {
  return (int64_t)mix_type(mix_number(mix_number(0, schema->id), schema->time_millis), schema->row);
}

paimon_status pm_store_identity(int64_t *out, const pm_store *store, paimon_error *err) {
  pm_arena arena = {0};
  const char *path;
  const paimon_status status =
      pm_portable_path(&path, &arena, store->branch.fs, store->branch.path, err);
  *out = status != PAIMON_OK ? 0 : (int64_t)mix_text((uint64_t)schema_digest(store->schema), path);
  pm_arena_release(&arena);
  return status;
}

/* ---- Writing ---- */

static bool has_password(const char *location) {
  const char *scheme = strstr(location, "://");
  const char *user = scheme != NULL ? scheme + 3 : "";
  const size_t size = strcspn(user, "@/");
  return user[size] == '@' && memchr(user, ':', size) != NULL;
}

/* Storage options are left out: the receiver has its own. Deserializing refuses these keys, so
 * never add a prefix here, or bytes from earlier releases with such a key would no longer open. */
static bool is_never_serialized(const char *key) {
  return strncmp(key, "s3.", 3) == 0 || strncmp(key, "fs.", 3) == 0;
}

static bool may_hold_credential(const paimon_option *option) {
  const unsigned flags = pm_key_sensitivity(option->key);
  if ((flags & PM_KEY_SECRET) != 0) {
    return true;
  }
  /* For example aws_access_key_id, s3a.encryption.key, or an endpoint with a password. */
  return (flags & PM_KEY_STORAGE) != 0 &&
         (pm_strcasestr(option->key, "key") != NULL || has_password(option->value));
}

static paimon_status put_overrides(pm_buffer *out, pm_arena *arena, const pm_options *overrides,
                                   paimon_error *err) {
  paimon_option *kept = PM_NEW(arena, paimon_option, overrides->count);
  PM_ALLOCATED(kept);
  size_t count = 0;
  for (size_t i = 0; i < overrides->count; i++) {
    const paimon_option *option = &overrides->items[i];
    if (!is_never_serialized(option->key) && !may_hold_credential(option)) {
      kept[count++] = *option;
    }
  }
  pm_serial_put_options(out, &(pm_options){kept, count});
  return PAIMON_OK;
}

/* Writes the snapshot's JSON and not just its id, because its file may have expired while a tag or
 * a catalog still has it. */
static void put_snapshot(pm_buffer *out, const pm_snapshot *snapshot) {
  pm_buffer json = {0};
  if (snapshot != NULL) {
    pm_json_print(&json, snapshot->json);
  }
  pm_serial_put_bytes(out, pm_buffer_slice(&json));
  out->failed |= json.failed;
  pm_buffer_release(&json);
}

static paimon_status put_store(pm_buffer *out, const pm_store *store, paimon_error *err) {
  const pm_schema *latest = store->latest != NULL ? store->latest : store->schema;
  pm_arena arena = {0};
  const char *path;
  paimon_status status;
  PM_STEP(pm_store_check_intact(store, err));
  PM_STEP(pm_portable_path(&path, &arena, store->branch.fs, store->path, err));
  if (has_password(path)) {
    PM_STEP(pm_invalid(err, "a table whose location holds a password cannot be serialized"));
  }
  /* Send the table's catalog URL if it has one, so that the receiver gets its own credentials. */
  const char *in_catalog = pm_catalog_location(&store->branch);
  pm_serial_put_text(out, in_catalog != NULL ? in_catalog : path);
  PM_STEP(put_overrides(out, &arena, &store->overrides, err));
  pm_serial_put_int(out, store->latest == NULL);
  pm_serial_put_text(out, store->given_schema);
  pm_serial_put_int(out, latest->id);
  pm_serial_put_int(out, schema_digest(latest));
  pm_serial_put_int(out, store->schema->id);
  pm_serial_put_int(out, store->in_the_past);
  put_snapshot(out, store->snapshot);

done:
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_serial_put_table(pm_buffer *out, const paimon_table *table, paimon_error *err) {
  if (table->store->overlay != NULL) {
    return pm_unsupported(err,
                          "serializing the view of a write is not supported: its uncommitted "
                          "rows are in this process");
  }
  pm_serial_put_text(out, table->name);
  pm_serial_put_int(out, table->from_catalog);
  pm_serial_put_text(out, pm_table_view_name(table));
  put_snapshot(out, table->since);
  PM_TRY(put_store(out, table->store, err));
  pm_serial_put_int(out, table->fallback != NULL);
  return table->fallback == NULL ? PAIMON_OK : put_store(out, table->fallback, err);
}

paimon_status paimon_table_serialize(paimon_bytes *out, const paimon_table *table,
                                     paimon_error *err) {
  pm_buffer buffer = {0};
  pm_serial_begin(&buffer, PM_SERIAL_TABLE, TABLE_VERSION);
  return pm_serial_finish(out, &buffer, pm_serial_put_table(&buffer, table, err), err);
}

/* ---- Reading ---- */

static paimon_status get_snapshot(const pm_snapshot **out, pm_serial *s, paimon_error *err) {
  const pm_slice json = pm_serial_bytes(s);
  pm_snapshot *snapshot = NULL;
  PM_TRY(pm_serial_check(s, err));
  if (json.size > 0) {
    PM_TRY(pm_within(pm_snapshot_parse(&snapshot, json, err), err,
                     "the snapshot of a serialized table"));
  }
  *out = snapshot;
  return PAIMON_OK;
}

/* Fails if a rollback and a new commit have reused the id of the store's snapshot, which shows in
 * the random names of its manifest lists. An expired snapshot passes: its files may still exist. */
static paimon_status check_snapshot(const pm_store *store, paimon_error *err) {
  pm_snapshot *present;
  const paimon_status status =
      pm_branch_snapshot(&present, &store->branch, store->snapshot->id, err);
  PM_TRY(status == PAIMON_NOT_FOUND ? PAIMON_OK : status);
  const bool same =
      present == NULL || strcmp(present->delta.name, store->snapshot->delta.name) == 0;
  pm_release(present);
  return same ? PAIMON_OK
              : pm_fail(err, PAIMON_CONFLICT,
                        "snapshot %" PRId64
                        " of '%s' is not the one that was serialized: the "
                        "table has been rolled back or made anew",
                        store->snapshot->id, store->path);
}

/* The caller releases `*out`, after a failure too. */
static paimon_status get_store(const pm_store **out, pm_serial *s, paimon_context *context,
                               paimon_error *err) {
  const char *location = pm_serial_name(s);
  const pm_options overrides = pm_serial_options(s);
  const bool listed = pm_serial_flag(s);
  pm_store_pin pin = {.given_schema = pm_serial_text(s)};
  pin.latest_id = pm_serial_within(s, 0, INT64_MAX);
  const int64_t digest = pm_serial_int(s);
  pin.schema_id = pm_serial_within(s, 0, INT64_MAX);
  pin.in_the_past = pm_serial_flag(s);
  for (size_t i = 0; i < overrides.count; i++) {
    pm_serial_require(
        s, overrides.items[i].value != NULL && !is_never_serialized(overrides.items[i].key));
  }
  PM_TRY(get_snapshot(&pin.snapshot, s, err));
  pm_serial_require(s, pin.snapshot != NULL ? !listed : !pin.in_the_past);

  paimon_context *derived = NULL;
  const pm_fs *fs;
  const char *path;
  pm_store *store = NULL;
  paimon_status status;
  PM_STEP(pm_serial_check(s, err));
  if (pm_catalog_kind_of(location)->is_service) {
    PM_STEP(pm_catalog_open_table(&derived, context, location, err));
    context = derived;
    fs = context->catalog_table->fs;
    path = context->catalog_table->path;
    pin.given_schema = context->catalog_table->format_schema;
    pm_serial_require(s, !listed);
    PM_STEP(pm_serial_check(s, err));
  } else {
    PM_STEP(pm_fs_resolve(&fs, &path, context->storage, location, err));
  }
  PM_STEP(listed ? pm_bare_files_open(&store, context, fs, path, &overrides, err)
                 : pm_store_open_pinned(&store, context, fs, path, &overrides, &pin, err));
  if (schema_digest(store->latest != NULL ? store->latest : store->schema) != digest) {
    PM_STEP(pm_fail(err, PAIMON_CONFLICT,
                    "'%s' is not the table that was serialized: it has been made anew", location));
  }
  if (store->snapshot != NULL) {
    PM_STEP(check_snapshot(store, err));
  }

done:
  *out = store;
  pm_release(derived);
  pm_release(pin.snapshot);
  return status;
}

static paimon_status get_table(paimon_table *table, pm_serial *s, paimon_context *context,
                               paimon_error *err) {
  PM_ALLOCATED(table->name = pm_arena_text(&table->arena, pm_serial_name(s)));
  table->from_catalog = pm_serial_flag(s);
  const char *view = pm_serial_text(s);
  PM_TRY(get_snapshot(&table->since, s, err));
  if (view != NULL) {
    PM_TRY(pm_table_choose_view(table, view, err));
  }
  PM_TRY(get_store(&table->store, s, context, err));
  if (pm_serial_flag(s)) {
    PM_TRY(get_store(&table->fallback, s, context, err));
    pm_serial_require(s, pm_fallback_suits(table->store, table->fallback));
  }
  pm_serial_require(s, table->store->listing == NULL || table->view == PM_VIEW_ROWS);
  pm_serial_require(s, table->since == NULL ||
                           (table->view == PM_VIEW_CHANGES && table->store->snapshot != NULL));
  PM_TRY(pm_serial_check(s, err));
  return pm_table_describe(table, err);
}

paimon_status pm_serial_table(paimon_table **out, pm_serial *s, paimon_context *context,
                              paimon_error *err) {
  PM_TRY(pm_table_new(out, err));
  return pm_release_if_failed(out, get_table(*out, s, context, err));
}

paimon_status paimon_table_deserialize(paimon_table **out, paimon_context *context,
                                       const void *bytes, size_t size, paimon_error *err) {
  pm_arena arena = {0};
  pm_serial s;
  paimon_status status;
  *out = NULL;
  PM_STEP(pm_serial_open(&s, &arena, PM_SERIAL_TABLE, TABLE_VERSION, bytes, size, err));
  PM_STEP(pm_serial_table(out, &s, context, err));
  status = pm_release_if_failed(out, pm_serial_end(&s, err));

done:
  pm_arena_release(&arena);
  return status;
}
