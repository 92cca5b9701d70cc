/* Opening a managed table, and asking the server what is latest. */
#include "engine/meta/catalog/rest/rest_table.h"

#include <inttypes.h>

#include "engine/base/unique.h"
#include "engine/meta/catalog/catalog.h"
#include "engine/meta/options/option_rules.h"

enum { FRESH_MILLIS = 1000 };

bool pm_is_managed_location(const char *location) {
  return pm_is_http(location);
}

const char *pm_managed_location(const pm_fs *fs) {
  const pm_rest_table *table = pm_rest_table_of(fs);
  return table == NULL ? NULL : table->location;
}

bool pm_managed_keeps_snapshots(const pm_fs *fs) {
  const pm_rest_table *table = pm_rest_table_of(fs);
  return table != NULL && !table->external;
}

bool pm_managed_keeps_schemas(const pm_branch *branch) {
  const pm_rest_table *table = pm_rest_table_of(branch->fs);
  return table != NULL && (!table->external || strcmp(branch->name, "main") == 0);
}

paimon_status pm_rest_name_of(pm_rest_name *out, pm_arena *arena, paimon_context *context,
                              const char *location, paimon_error *err) {
  *out = (pm_rest_name){0};
  const char *host = strstr(location, "://") + 3;
  const char *last = strrchr(host, '/');
  const char *above = last == NULL ? NULL : memrchr(host, '/', (size_t)(last - host));
  if (above == NULL || last - above < 4 || strncmp(last - 3, ".db", 3) != 0) {
    return pm_invalid(err,
                      "an http(s) URL must name a table of a REST catalog, as in "
                      "'https://host/shop.db/orders'");
  }
  PM_ALLOCATED(out->database = pm_arena_copy(arena, above + 1, (size_t)(last - above - 4)));
  PM_ALLOCATED(out->table = pm_arena_text(arena, last + 1));
  PM_TRY(pm_catalog_check_name("database", out->database, err));
  PM_TRY(pm_catalog_check_table(out->table, err));
  const pm_slice uri = {(const uint8_t *)location, (size_t)(above - location)};
  return pm_rest_connect(&out->rest, context, uri, false, err);
}

paimon_status pm_rest_table_send(pm_rest_call *call, pm_arena *arena, const pm_branch *branch,
                                 paimon_error *err) {
  const pm_rest_name *name = &pm_rest_table_of(branch->fs)->name;
  const char *object = strcmp(branch->name, "main") == 0
                           ? name->table
                           : pm_arena_format(arena, "%s$branch_%s", name->table, branch->name);
  PM_ALLOCATED(object);
  memmove((void *)&call->steps[3], (void *)call->steps, 3 * sizeof *call->steps);
  call->steps[0] = name->database;
  call->steps[1] = "tables";
  call->steps[2] = object;
  return pm_rest_send(call, arena, name->rest, err);
}

paimon_status pm_rest_table_change(const pm_branch *branch, const char *method, const char *step,
                                   const char *next_step, pm_buffer *body, paimon_error *err) {
  pm_arena arena = {0};
  pm_rest_call call = {.method = method, .steps = {step, next_step}, .body = body};
  const paimon_status status = pm_rest_table_send(&call, &arena, branch, err);
  pm_arena_release(&arena);
  if (body != NULL) {
    pm_buffer_release(body);
  }
  return status;
}

/* ---- The server's description of a table ---- */

static const char *option_of(const pm_json *reply, const char *key, const char *fallback) {
  const pm_json *options = pm_json_member(pm_json_member(reply, "schema"), "options");
  const pm_json *value = pm_json_member(options, key);
  return value == NULL                  ? fallback
         : value->kind >= PM_JSON_ARRAY ? ""
                                        : (const char *)value->text.data;
}

/* Every way to a managed table passes here, before any of its files is touched. */
static paimon_status check_no_query_auth(const char *enabled, paimon_error *err) {
  return enabled == NULL || pm_same_word(pm_slice_of(enabled), "false")
             ? PAIMON_OK
             : pm_opt_refuse(NULL, PM_OPT_QUERY_AUTH_ENABLED, err);
}

static void print_member(pm_buffer *out, const pm_json *schema, const char *name,
                         const char *fallback) {
  const pm_json *value = pm_json_member(schema, name);
  pm_buffer_format(out, ",\"%s\":%s", name, value == NULL ? fallback : "");
  if (value != NULL) {
    pm_json_print(out, value);
  }
}

/* Appends a schema file's text. The server does not say what it takes from `file`, if there is one.
 */
static paimon_status print_schema(pm_buffer *out, const pm_json *reply, const pm_schema *file,
                                  paimon_error *err) {
  const pm_json *schema = pm_json_member(reply, "schema");
  int64_t id;
  PM_TRY(pm_json_integer(&id, reply, "schemaId", true, err));
  pm_buffer_format(
      out, "{\"version\":3,\"id\":%" PRId64 ",\"highestFieldId\":%d,\"timeMillis\":%" PRId64, id,
      file == NULL ? 0 : file->highest_field_id, file == NULL ? 0 : file->time_millis);
  print_member(out, schema, "fields", "[]");
  print_member(out, schema, "partitionKeys", "[]");
  print_member(out, schema, "primaryKeys", "[]");
  print_member(out, schema, "options", "{}");
  print_member(out, schema, "comment", "null");
  pm_buffer_byte(out, '}');
  return pm_buffer_check(out, err);
}

static bool same_columns(const pm_columns *a, const pm_columns *b) {
  return pm_slice_equal((pm_slice){(const uint8_t *)a->items, a->count * sizeof *a->items},
                        (pm_slice){(const uint8_t *)b->items, b->count * sizeof *b->items});
}

/* Data files name a schema by its id, so the server and the file must mean the same by it. */
static paimon_status parse_schema(pm_schema **out, const pm_branch *branch, const pm_json *reply,
                                  int64_t id, paimon_error *err) {
  pm_buffer text = {0};
  pm_schema *file = NULL;
  pm_schema *schema = NULL;
  paimon_status status = pm_branch_schema(&file, branch, id, err);
  PM_STEP(status == PAIMON_NOT_FOUND ? PAIMON_OK : status);
  PM_STEP(print_schema(&text, reply, file, err));
  PM_STEP(pm_schema_parse(&schema, pm_buffer_slice(&text), err));
  if (file != NULL && !(pm_type_equal(file->row, schema->row) &&
                        same_columns(&file->partition, &schema->partition) &&
                        same_columns(&file->primary_key, &schema->primary_key))) {
    PM_STEP(pm_corrupt(err, "its columns or keys are not those of '%s/schema/schema-%" PRId64 "'",
                       branch->path, id));
  }
  *out = pm_retain(schema);

done:
  pm_release(schema);
  pm_release(file);
  pm_buffer_release(&text);
  return status;
}

static paimon_status load_schema(pm_schema **out, const pm_branch *branch, const pm_json *reply,
                                 paimon_error *err) {
  const pm_rest_table *table = pm_rest_table_of(branch->fs);
  const char *table_id = pm_json_string(reply, "id");
  int64_t id;
  PM_TRY(check_no_query_auth(option_of(reply, pm_opt_key(PM_OPT_QUERY_AUTH_ENABLED), NULL), err));
  PM_TRY(pm_json_integer(&id, reply, "schemaId", true, err));
  if (table->id != NULL && table_id != NULL && strcmp(table_id, table->id) != 0) {
    return pm_fail(err, PAIMON_CONFLICT, "the table has been made anew");
  }
  pm_buffer name = {0};
  pm_buffer_text(&name, branch->path);
  pm_json_print(&name, reply);
  pm_storage_settings *settings = pm_storage_settings_of(table->name.rest->storage);
  const pm_cache_key key = pm_rest_cache_key(settings, "schema", pm_buffer_slice(&name));
  pm_cache *cache = table_id == NULL || name.failed ? NULL : branch->cache;
  pm_release(settings);
  pm_buffer_release(&name);
  if ((*out = pm_cache_get(cache, key)) == NULL) {
    PM_TRY(parse_schema(out, branch, reply, id, err));
    if (cache != NULL && (*out)->time_millis != 0) {
      pm_cache_put(cache, key, *out, (*out)->arena.size);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_managed_latest_schema(pm_schema **out, const pm_branch *branch,
                                       paimon_error *err) {
  pm_rest_table *table = pm_rest_table_of(branch->fs);
  pm_arena arena = {0};
  pm_rest_call call = {.reply = atomic_exchange(&table->unread, NULL)};
  int64_t id = -1;
  paimon_status status;
  *out = NULL;
  /* The reply that opened the table will do, unless it is old or a snapshot shows a later schema.
   */
  PM_STEP(pm_json_integer(&id, call.reply, "schemaId", false, err));
  if (id < table->newest_schema_id || strcmp(branch->name, "main") != 0 ||
      pm_now_millis() - table->opened_millis > FRESH_MILLIS) {
    PM_STEP(pm_rest_table_send(&call, &arena, branch, err));
  }
  status = load_schema(out, branch, call.reply, err);

done:
  pm_arena_release(&arena);
  return pm_within(status, err, "the schema of '%s'", table->location);
}

paimon_status pm_managed_check_branch(const pm_branch *branch, paimon_error *err) {
  if (pm_rest_table_of(branch->fs) == NULL || strcmp(branch->name, "main") == 0) {
    return PAIMON_OK;
  }
  pm_schema *latest;
  PM_TRY(pm_branch_latest_schema(&latest, branch, err));
  const paimon_status status =
      check_no_query_auth(pm_opt_given(&latest->options, PM_OPT_QUERY_AUTH_ENABLED), err);
  pm_release(latest);
  return status;
}

paimon_status pm_branch_check_writable(const pm_branch *branch, const pm_options *options,
                                       paimon_error *err) {
  const paimon_option unset = {pm_opt_key(PM_OPT_METASTORE_PARTITIONED_TABLE), NULL};
  const pm_options changes = {&unset, pm_managed_keeps_snapshots(branch->fs) ? 1 : 0};
  pm_arena arena = {0};
  pm_options rest;
  paimon_status status = pm_options_merge(&rest, &arena, options, &changes, err);
  status = status != PAIMON_OK ? status : pm_options_allow(&rest, PM_WRITING, err);
  pm_arena_release(&arena);
  return status;
}

/* ---- Opening ---- */

static void table_clear(void *self) {
  pm_rest_table *table = self;
  pm_release(table->name.rest);
  pm_arena_release(&table->arena);
}

/* A server elsewhere must not point us at this machine's files, unless the user allows it. */
static bool may_name_local_files(const pm_rest *rest) {
  static const char *const hosts[] = {"localhost", "127.0.0.1", "[::1]"};
  const char *host = strstr(rest->uri, "://") + 3;
  bool is_here = false;
  for (size_t i = 0; i < PM_COUNT(hosts); i++) {
    const size_t size = strlen(hosts[i]);
    is_here = is_here || (strncmp(host, hosts[i], size) == 0 && strchr(":/", host[size]) != NULL);
  }
  pm_storage_settings *settings = pm_storage_settings_of(rest->storage);
  paimon_error ignored;
  pm_option_flag(&is_here, &settings->options, "catalog.local-files", &ignored);
  pm_release(settings);
  return is_here;
}

static paimon_status find_storage(pm_rest_table *table, paimon_context *context,
                                  const pm_json *reply, paimon_error *err) {
  const char *given = pm_json_string(reply, "path");
  size_t size = given == NULL ? 0 : strlen(given);
  while (size > 0 && given[size - 1] == '/') {
    size--;
  }
  const char *location = pm_arena_copy(&table->arena, given, size);
  const pm_fs *fs;
  PM_ALLOCATED(location);
  PM_TRY(pm_fs_resolve(&fs, &table->path, context->storage, location, err));
  if (fs == &pm_local_fs && table->path[0] != '/') {
    return pm_corrupt(err, "the catalog gives no absolute path for it");
  }
  if (fs == &pm_local_fs && !may_name_local_files(table->name.rest)) {
    return pm_unsupported(err,
                          "the catalog names the local directory '%s'; to allow that, set "
                          "'catalog.local-files' to true",
                          table->path);
  }
  pm_rest_table_guard(table, fs);
  return PAIMON_OK;
}

static paimon_status describe_format_table(const char **out, pm_arena *arena, const pm_json *reply,
                                           paimon_error *err) {
  const char *key = pm_opt_key(PM_OPT_METASTORE_PARTITIONED_TABLE);
  if (!pm_same_word(pm_slice_of(option_of(reply, key, "false")), "false")) {
    return pm_unsupported(
        err, "a format table whose partitions the catalog lists is not supported (%s)", key);
  }
  pm_buffer text = {0};
  paimon_status status = print_schema(&text, reply, NULL, err);
  if (status == PAIMON_OK && (*out = pm_arena_copy(arena, text.data, text.size)) == NULL) {
    status = pm_no_memory(err);
  }
  pm_buffer_release(&text);
  return status;
}

static paimon_status open_named(pm_managed_place *out, pm_rest_table *table,
                                paimon_context *context, paimon_error *err) {
  const pm_rest_name *name = &table->name;
  pm_rest_call call = {.steps = {name->database, "tables", name->table}};
  PM_TRY(pm_rest_send(&call, &table->arena, name->rest, err));
  PM_TRY(
      check_no_query_auth(option_of(call.reply, pm_opt_key(PM_OPT_QUERY_AUTH_ENABLED), NULL), err));
  const pm_json *external = pm_json_member(call.reply, "isExternal");
  table->external =
      external != NULL && external->kind == PM_JSON_BOOLEAN && pm_slice_is(external->text, "true");
  table->id = pm_json_string(call.reply, "id");
  table->unread = call.reply;
  table->opened_millis = pm_now_millis();
  if (pm_same_word(pm_slice_of(option_of(call.reply, "type", "table")), "format-table")) {
    PM_TRY(describe_format_table(&out->format_schema, &table->arena, call.reply, err));
  }
  pm_credential_source *vendor;
  PM_TRY(pm_rest_credentials(&vendor, table, context->cache, err));
  const paimon_status status = pm_context_derive(&out->context, context, vendor, err);
  pm_release(vendor);
  PM_TRY(status);
  out->context->attachment = pm_retain(table);
  PM_TRY(find_storage(table, out->context, call.reply, err));
  out->fs = &table->fs;
  out->path = table->path;
  return PAIMON_OK;
}

paimon_status pm_managed_open(pm_managed_place *out, paimon_context *context, const char *location,
                              paimon_error *err) {
  *out = (pm_managed_place){0};
  pm_rest_table *table = pm_object_new(sizeof *table, table_clear);
  PM_ALLOCATED(table);
  paimon_status status;
  /* Credentials vended for one table are not handed on to another. */
  while (context->parent != NULL) {
    context = context->parent;
  }
  table->location = pm_arena_text(&table->arena, location);
  PM_STEP(table->location == NULL
              ? pm_no_memory(err)
              : pm_rest_name_of(&table->name, &table->arena, context, location, err));
  status = pm_within(open_named(out, table, context, err), err, "table '%s'", location);

done:
  if (status != PAIMON_OK) {
    pm_release(out->context);
    *out = (pm_managed_place){0};
  }
  pm_release(table);
  return status;
}
