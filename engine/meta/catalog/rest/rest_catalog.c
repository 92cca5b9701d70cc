/* The REST catalog's pm_catalog_kind: it lists, creates and drops databases and tables. */
#include "engine/base/map.h"
#include "engine/meta/catalog/rest/rest_table.h"

/* These limits end a listing whose server keeps returning new page tokens. */
enum { MOST_PAGES = 20000, MOST_EMPTY_PAGES = 200, MOST_LISTING_BYTES = 256 << 20 };

/* Sends one request. It calls pm_rest_connect each time, so that changed settings take effect. */
static paimon_status ask(pm_rest_call *call, pm_arena *arena, paimon_context *context,
                         const char *uri, paimon_error *err) {
  pm_rest *rest;
  PM_TRY(pm_rest_connect(&rest, context, uri, false, err));
  const paimon_status status = pm_rest_send(call, arena, rest, err);
  pm_release(rest);
  return status;
}

static paimon_status add_page(pm_buffer *names, const pm_json *page, const char *member,
                              paimon_error *err) {
  const pm_json *items = pm_json_member(page, member);
  if (items != NULL && !cJSON_IsArray(items)) {
    return pm_corrupt(err, "\"%s\" is not a list", member);
  }
  for (const pm_json *item = cJSON_GetArrayItem(items, 0); item != NULL; item = item->next) {
    const char *name = pm_json_text(item);
    if (!cJSON_IsString(item)) {
      return pm_corrupt(err, "\"%s\" is not a list of names", member);
    }
    pm_buffer_append(names, (const void *)&name, sizeof name);
  }
  return pm_buffer_check(names, err);
}

static paimon_status read_pages(pm_buffer *names, pm_map *tokens, pm_arena *arena,
                                paimon_catalog *catalog, const char *database, paimon_error *err) {
  pm_rest_call call = {.steps = {database, "tables"}};
  for (size_t empty = 0;;) {
    const size_t before = names->size;
    PM_TRY(ask(&call, arena, catalog->context, catalog->location, err));
    PM_TRY(add_page(names, call.reply, database != NULL ? "tables" : "databases", err));
    call.page_token = pm_json_string(call.reply, "nextPageToken");
    if (call.page_token == NULL || call.page_token[0] == 0) {
      return PAIMON_OK;
    }
    empty = names->size == before ? empty + 1 : 0;
    if (pm_map_get(tokens, pm_slice_of(call.page_token)) != PM_ABSENT ||
        tokens->count == MOST_PAGES || empty == MOST_EMPTY_PAGES ||
        arena->size > MOST_LISTING_BYTES) {
      return pm_corrupt(err, "the pages do not end");
    }
    PM_TRY(pm_map_put(tokens, pm_slice_of(call.page_token), 0, err));
  }
}

static paimon_status list(pm_names *out, pm_arena *arena, paimon_catalog *catalog,
                          const char *database, paimon_error *err) {
  pm_buffer names = {0};
  pm_map tokens = {0};
  paimon_status status = read_pages(&names, &tokens, arena, catalog, database, err);
  if (status == PAIMON_OK) {
    *out = (pm_names){pm_arena_copy(arena, names.data, names.size), PM_ITEM_COUNT(names, char *)};
    status = out->items == NULL ? pm_no_memory(err) : PAIMON_OK;
  }
  pm_map_release(&tokens);
  pm_buffer_release(&names);
  return pm_within(status, err, "cannot list '%s'",
                   database != NULL ? database : catalog->location);
}

static paimon_status exists(bool *out, pm_arena *arena, paimon_catalog *catalog,
                            const char *database, const char *table, paimon_error *err) {
  pm_rest_call call = {.steps = {database, table != NULL ? "tables" : NULL, table}};
  const paimon_status status = ask(&call, arena, catalog->context, catalog->location, err);
  *out = status == PAIMON_OK;
  return call.code == 404 && status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

static paimon_status create_database(pm_arena *arena, paimon_catalog *catalog, const char *database,
                                     paimon_error *err) {
  pm_json *body = pm_json_new_object(arena);
  pm_json_add_string(body, "name", database);
  pm_json_add_object(body, "options");
  return ask(&(pm_rest_call){.method = "POST", .body = body}, arena, catalog->context,
             catalog->location, err);
}

static paimon_status drop(pm_arena *arena, paimon_catalog *catalog, const char *database,
                          const char *table, bool cascade, paimon_error *err) {
  /* The server drops a database with all its tables, so we must check first that it is empty. */
  if (table == NULL && !cascade) {
    pm_names tables;
    PM_TRY(list(&tables, arena, catalog, database, err));
    if (tables.count > 0) {
      return pm_invalid(err, "the database '%s' is not empty: it holds '%s'", database,
                        tables.items[0]);
    }
  }
  pm_rest_call call = {.method = "DELETE",
                       .steps = {database, table != NULL ? "tables" : NULL, table}};
  return ask(&call, arena, catalog->context, catalog->location, err);
}

static paimon_status new_table_options(pm_options *out, pm_arena *arena, paimon_context *context,
                                       const pm_table_name *name, const pm_options *given,
                                       paimon_error *err) {
  static const char prefix[] = "table-default.";
  if (pm_opt_given(given, PM_OPT_PATH) != NULL) {
    return pm_unsupported(err, "making an external table is not supported (path)");
  }
  pm_rest *rest;
  PM_TRY(pm_rest_connect(&rest, context, name->catalog, false, err));
  const pm_options *config = &rest->config;
  paimon_option *items = PM_NEW(arena, paimon_option, config->count);
  pm_options defaults = {items, 0};
  for (size_t i = 0; items != NULL && i < config->count; i++) {
    const paimon_option *item = &config->items[i];
    if (strncmp(item->key, prefix, sizeof prefix - 1) == 0) {
      items[defaults.count++] = (paimon_option){item->key + sizeof prefix - 1, item->value};
    }
  }
  const paimon_status status =
      items == NULL ? pm_no_memory(err) : pm_options_merge(out, arena, &defaults, given, err);
  pm_release(rest);
  return status;
}

static paimon_status create_table(paimon_context *context, const pm_table_name *name,
                                  const pm_draft *draft, paimon_error *err) {
  static const char *const set_by_server[] = {"version", "id", "highestFieldId", "timeMillis"};
  pm_arena arena = {0};
  pm_json *body = pm_json_new_object(&arena);
  pm_json *identifier = pm_json_add_object(body, "identifier");
  pm_json_add_string(identifier, "database", name->database);
  pm_json_add_string(identifier, "object", name->table);
  pm_json *schema = pm_json_add_object(body, "schema");
  pm_draft_to_json(schema, draft);
  for (size_t i = 0; i < PM_COUNT(set_by_server); i++) {
    cJSON_DeleteItemFromObjectCaseSensitive(schema, set_by_server[i]);
  }
  pm_rest_call call = {.method = "POST", .steps = {name->database, "tables"}, .body = body};
  const paimon_status status = ask(&call, &arena, context, name->catalog, err);
  pm_arena_release(&arena);
  return status;
}

static paimon_status connect_to(const char **path, paimon_context *context, const char *location,
                                paimon_error *err) {
  pm_rest *rest;
  *path = location;
  PM_TRY(pm_rest_connect(&rest, context, location, true, err));
  pm_release(rest);
  return PAIMON_OK;
}

const pm_catalog_kind pm_rest_catalog = {
    .name = "REST",
    .schemes = {"http", "https"},
    .is_service = true,
    .connect = connect_to,
    .list = list,
    .exists = exists,
    .create_database = create_database,
    .drop = drop,
    .open_table = pm_rest_open_table,
    .new_table_options = new_table_options,
    .create_table = create_table,
};
