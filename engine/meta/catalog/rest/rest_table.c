/* Opens a table of a REST catalog, and loads its latest schema from the server. */
#include "engine/meta/catalog/rest/rest_table.h"

#include <inttypes.h>

#include "engine/base/os/system.h"

enum { FRESH_MILLIS = 1000 };

paimon_status pm_rest_table_send(pm_rest_call *call, pm_arena *arena, const pm_branch *branch,
                                 paimon_error *err) {
  const pm_rest_table *table = pm_rest_table_of(branch);
  const pm_table_name *name = &table->name;
  const char *object = strcmp(branch->name, "main") == 0
                           ? name->table
                           : pm_arena_format(arena, "%s$branch_%s", name->table, branch->name);
  PM_ALLOCATED(object);
  memmove((void *)&call->steps[3], (void *)call->steps, 3 * sizeof *call->steps);
  call->steps[0] = name->database;
  call->steps[1] = "tables";
  call->steps[2] = object;
  return pm_rest_send(call, arena, table->rest, err);
}

/* ---- The server's description of a table ---- */

static const char *option_of(const pm_json *reply, const char *key, const char *fallback) {
  const pm_json *options = pm_json_member(pm_json_member(reply, "schema"), "options");
  const pm_json *value = pm_json_member(options, key);
  return value == NULL ? fallback : pm_json_text(value);
}

/* Refuses a table with query-auth.enabled, whose rows and columns a client must filter and mask.
 * Every way of opening a table calls this before any of its files is read. */
static paimon_status check_no_query_auth(const char *enabled, paimon_error *err) {
  return enabled == NULL || pm_same_word(pm_slice_of(enabled), "false")
             ? PAIMON_OK
             : pm_opt_refuse(NULL, PM_OPT_QUERY_AUTH_ENABLED, err);
}

/* Converts the schema in `reply` to the text of a schema file. The server sends neither the highest
 * field id nor the creation time, so those are taken from `file` unless that is NULL. */
static paimon_status print_schema(pm_buffer *out, const pm_json *reply, const pm_schema *file,
                                  paimon_error *err) {
  static const struct {
    const char *name;
    pm_json *(*add_empty)(pm_json *parent, const char *name);
  } members[] = {{"fields", pm_json_add_array},
                 {"partitionKeys", pm_json_add_array},
                 {"primaryKeys", pm_json_add_array},
                 {"options", pm_json_add_object}};
  const pm_json *given = pm_json_member(reply, "schema");
  int64_t id;
  PM_TRY(pm_json_integer(&id, reply, "schemaId", true, err));
  pm_arena arena = {0};
  pm_json *schema = pm_json_new_object(&arena);
  pm_json_add_integer(schema, "version", 3);
  pm_json_add_integer(schema, "id", id);
  pm_json_add_integer(schema, "highestFieldId", file == NULL ? 0 : file->highest_field_id);
  pm_json_add_integer(schema, "timeMillis", file == NULL ? 0 : file->time_millis);
  for (size_t i = 0; i < PM_COUNT(members); i++) {
    const pm_json *value = pm_json_member(given, members[i].name);
    if (value != NULL) {
      pm_json_add_copy(schema, members[i].name, value);
    } else {
      members[i].add_empty(schema, members[i].name);
    }
  }
  pm_rest_add_text(schema, "comment", pm_json_string(given, "comment"));
  pm_json_print(out, schema);
  pm_arena_release(&arena);
  return pm_buffer_check(out, err);
}

static bool same_columns(const pm_columns *a, const pm_columns *b) {
  return pm_slice_equal((pm_slice){(const uint8_t *)a->items, a->count * sizeof *a->items},
                        (pm_slice){(const uint8_t *)b->items, b->count * sizeof *b->items});
}

/* Makes a schema from the server's reply. Data files refer to a schema by its id, so this fails if
 * the schema file with that id has other columns or keys. */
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
  const pm_rest_table *table = pm_rest_table_of(branch);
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
  pm_storage_settings *settings = pm_storage_settings_of(table->rest->storage);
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

static paimon_status latest_schema(pm_schema **out, const pm_branch *branch, paimon_error *err) {
  pm_rest_table *table = pm_rest_table_of(branch);
  pm_arena arena = {0};
  pm_rest_call call = {.reply = atomic_exchange(&table->unread, NULL)};
  int64_t id = -1;
  paimon_status status;
  *out = NULL;
  /* Reuse the reply from opening the table, unless it is old or a snapshot has a newer schema. */
  PM_STEP(pm_json_integer(&id, call.reply, "schemaId", false, err));
  if (id < table->newest_schema_id || strcmp(branch->name, "main") != 0 ||
      pm_now_millis() - table->opened_millis > FRESH_MILLIS) {
    PM_STEP(pm_rest_table_send(&call, &arena, branch, err));
  }
  status = load_schema(out, branch, call.reply, err);

done:
  pm_arena_release(&arena);
  return pm_within(status, err, "the schema of '%s'", table->base.location);
}

/* Checks only other branches, because look_up has checked the main one. */
static paimon_status check_access(const pm_branch *branch, paimon_error *err) {
  if (strcmp(branch->name, "main") == 0) {
    return PAIMON_OK;
  }
  pm_schema *latest;
  PM_TRY(pm_branch_latest_schema(&latest, branch, err));
  const paimon_status status =
      check_no_query_auth(pm_opt_given(&latest->options, PM_OPT_QUERY_AUTH_ENABLED), err);
  pm_release(latest);
  return status;
}

static const pm_branch_ops managed_ops = {
    .registers_partitions = true,
    .check_access = check_access,
    .latest_schema = latest_schema,
    .alter = pm_rest_alter,
    .undo_create = pm_rest_undo_create,
    .latest_snapshot = pm_rest_latest_snapshot,
    .commit = pm_rest_commit,
    .create_branch = pm_rest_create_branch,
    .delete_branch = pm_rest_delete_branch,
    .rollback = pm_rest_rollback,
};

/* An external table has a path of the user's choice. The server keeps only the schema of its main
 * branch, and commits go directly to the files. */
static const pm_branch_ops external_main_ops = {
    .latest_schema = latest_schema, .alter = pm_rest_alter, .undo_create = pm_rest_undo_create};
static const pm_branch_ops external_branch_ops = {.check_access = check_access};

/* ---- Opening ---- */

static void table_clear(void *self) {
  pm_rest_table *table = self;
  pm_release(table->rest);
  pm_arena_release(&table->arena);
}

/* A server on another machine must not direct us to local files, unless the user allows it. */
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
  PM_TRY(pm_fs_resolve(&fs, &table->base.path, context->storage, location, err));
  if (fs == &pm_local_fs && !paimon_os_is_absolute(table->base.path)) {
    return pm_corrupt(err, "the catalog gives no absolute path for it");
  }
  if (fs == &pm_local_fs && !may_name_local_files(table->rest)) {
    return pm_unsupported(err,
                          "the catalog names the local directory '%s'; to allow that, set "
                          "'catalog.local-files' to true",
                          table->base.path);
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
  const paimon_status status = print_schema(&text, reply, NULL, err);
  *out = (const char *)pm_arena_take(arena, &text).data;
  PM_TRY(status);
  PM_ALLOCATED(*out);
  return PAIMON_OK;
}

static paimon_status look_up(paimon_context **out, pm_rest_table *table, paimon_context *context,
                             paimon_error *err) {
  const pm_table_name *name = &table->name;
  pm_rest_call call = {.steps = {name->database, "tables", name->table}};
  PM_TRY(pm_rest_send(&call, &table->arena, table->rest, err));
  PM_TRY(
      check_no_query_auth(option_of(call.reply, pm_opt_key(PM_OPT_QUERY_AUTH_ENABLED), NULL), err));
  const pm_json *external = pm_json_member(call.reply, "isExternal");
  table->external = cJSON_IsTrue(external);
  table->base.main_ops = table->external ? &external_main_ops : &managed_ops;
  table->base.branch_ops = table->external ? &external_branch_ops : &managed_ops;
  table->id = pm_json_string(call.reply, "id");
  table->unread = call.reply;
  table->opened_millis = pm_now_millis();
  if (pm_same_word(pm_slice_of(option_of(call.reply, "type", "table")), "format-table")) {
    PM_TRY(describe_format_table(&table->base.format_schema, &table->arena, call.reply, err));
  }
  pm_credential_source *credentials;
  PM_TRY(pm_rest_credentials(&credentials, table, context->cache, err));
  const paimon_status status = pm_context_derive(out, context, &table->base, credentials, err);
  pm_release(credentials);
  PM_TRY(status);
  return find_storage(table, *out, call.reply, err);
}

static paimon_status open_table(paimon_context **out, pm_rest_table *table, paimon_context *context,
                                const char *location, paimon_error *err) {
  PM_ALLOCATED(table->base.location = pm_arena_text(&table->arena, location));
  PM_TRY(pm_table_name_parse(&table->name, &table->arena, table->base.location, err));
  PM_TRY(pm_rest_connect(&table->rest, context, table->name.catalog, false, err));
  return pm_within(look_up(out, table, context, err), err, "table '%s'", location);
}

paimon_status pm_rest_open_table(paimon_context **out, paimon_context *context,
                                 const char *location, paimon_error *err) {
  *out = NULL;
  pm_rest_table *table = pm_object_new(sizeof *table, table_clear);
  PM_ALLOCATED(table);
  const paimon_status status = open_table(out, table, context, location, err);
  pm_release(table);
  return pm_release_if_failed(out, status);
}
